# The race for a number, on a graph that is not large. It was tuned on the validation nodes of a map of counties.
for: {number: 1}
rounds: [0.2, 0.5, 1]

gnn: sage
layers: 3
hidden: 64
norm: layer
residual: true
epochs: 500
patience: 150

# The recipe's own model runs first, and reads no labels. Near-ties go to the earlier of two.
candidates:
  # What the columns leave unexplained is often shared by neighbours.
  - {label-input: true}
  # Dropout blurs an amount that the columns nearly determine.
  - {layers: 2, head: true, dropout: 0, lr: 0.005}
  - {gnn: gcn, skip: true, head: true, dropout: 0.2, weight-decay: 5e-5}

cases:
  - when: {nodes: [5000, .inf]}
    eval-every: 3

vary:
  gnn: [gcn, sage, gat]
  layers: [2, 3, 4, 5]
  hidden: [64, 128]
  dropout: [0, 0.2, 0.5]
  lr: [0.002, 0.005, 0.01]
  weight-decay: [0, 5e-5, 5e-4]
  label-input: [true, false]
