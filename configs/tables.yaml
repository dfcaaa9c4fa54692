# A database (--tables).
for: {tables: 1}

gnn: sage
layers: 2
norm: layer
dropout: 0.2
epochs: 300
patience: 100

cases:
  # Accuracy would reward a model that never answers with a rare class.
  - when: {classes: 2, majority: [0.65, 1]}
    metric: auc
  - when: {classes: [3, .inf], majority: [0.6, 1]}
    metric: f1
  - when: {classes: [3, .inf], minority: [0, 0.15]}
    metric: f1
  - when: {timed: 1}
    layers: 1
