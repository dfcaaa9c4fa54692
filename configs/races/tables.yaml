# The race on a database. Every candidate takes the rest of its settings from the recipe.
for: {tables: 1}
rounds: [0.25, 0.5]

# The recipe's own model runs first. Near-ties go to the earlier of two.
candidates:
  # Spectral vectors may only tell the training rows apart.
  - {when: {from-edges: 1, unset: [graph-features]}, mask-graph-features: true, dropout: 0.2, input-dropout: 0, weight-decay: 0}
  # Dropout blurs a label that a few features determine.
  - {when: {nodes: [0, 200000], timed: 1}, dropout: 0, input-dropout: 0, weight-decay: 0}
  # A second layer lets a row's parents qualify it before it is averaged.
  - {when: {nodes: [0, 200000], timed: 1}, layers: 2}
  - {when: {nodes: [0, 200000], timed: 0}, layers: 1}
  # The recipe's own again, for --tune to vary.
  - {}

vary:
  gnn: [sage, sage, gat]
  layers: [1, 2]
  hidden: [32, 64, 128]
  dropout: [0, 0.2, 0.5]
  input-dropout: [0, 0.2, 0.4]
  lr: [0.001, 0.002, 0.005]
  weight-decay: [0, 1e-4, 1e-3, 1e-2]
