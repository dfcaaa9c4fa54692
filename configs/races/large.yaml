# On a large graph the losers together get fewer epochs than the winner.
for: {size: [100000, .inf]}
rounds: [0.1, 0.25]

epochs: 300
patience: 100
lr: 0.01
dropout: 0.3
norm: layer
head: true

candidates:
  - {gnn: gcn, layers: 3, hidden: 64, skip: true}
  - {gnn: sage, layers: 5, hidden: 64, residual: true, dropout: 0.1}
  # What the columns leave unexplained of an amount is often shared by neighbours.
  - {when: {number: 1}, gnn: sage, layers: 3, hidden: 64, residual: true, label-input: true}

cases:
  # On a grid or a road map the answer may lie many hops away. Half the width pays for twice the depth.
  - when: {layers: 5, degree: [0, 12], timed: 0, number: 0, task: node}
    layers: 10
    hidden: 32
    norm: batch
  # Its validation ranks every target.
  - when: {task: recommend}
    eval-every: 20

vary:
  gnn: [gcn, sage, gat]
  layers: [2, 3, 4]
  hidden: [64, 128, 256]
  dropout: [0.1, 0.3, 0.5]
  lr: [0.003, 0.01]
  skip: [true, false]
