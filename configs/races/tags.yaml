# The race for tags, on a graph that is not large. It was tuned on the validation nodes of a protein and a social graph.
for: {tags: 1}
rounds: [0.2, 0.5, 1]

gnn: sage
layers: 2
hidden: 128
norm: layer
head: true
epochs: 300
patience: 90
eval-every: 3

# The recipe's own model runs first, and reads no labels. Near-ties go to the earlier of two.
candidates:
  # Rare tags are learnt by heart unless the model is held back.
  - {dropout: 0.6, weight-decay: 1e-3, residual: true, label-input: true}
  - {input-dropout: 0.5, weight-decay: 2e-3, head: false, residual: false}

vary:
  gnn: [gcn, sage, gat]
  layers: [1, 2, 3]
  hidden: [64, 128, 256]
  dropout: [0.3, 0.5, 0.7]
  input-dropout: [0, 0.2, 0.5]
  lr: [0.003, 0.01]
  weight-decay: [0, 1e-4, 1e-3]
  label-input: [true, false]
