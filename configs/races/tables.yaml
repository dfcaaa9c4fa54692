for: {tables: 1}
rounds: [0.2, 0.5, 1]
candidates:
  - {dropout: 0.5}
