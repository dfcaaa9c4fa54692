# A database (--tables). It was tuned on the validation rows of motor races, a question site, papers and reviews.
# With times an example hears the rows of all its paths directly, so one layer sees as far as those lead.
for: {tables: 1}

gnn: sage
layers: 1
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
  - when: {unscaled: 1}
    feature-norm: amounts

  # Without times a layer crosses one key, and it takes two to reach the rows that share a parent.
  - {when: {timed: 0, nodes: [0, 200000], unset: [fanout]}, layers: 2}

  # One entity's examples are much alike, and later ones unlike earlier ones, so they are soon learnt by heart.
  - when: {timed: 1}
    input-dropout: 0.2
    weight-decay: 1e-3
  - when: {timed: 1, labels: [50000, .inf]}
    weight-decay: 3e-4
  - when: {from-edges: 1, labels: [0, 999]}
    dropout: 0.5
    input-dropout: 0.5
    weight-decay: 5e-2
    alpha: 1
  - when: {from-edges: 1, labels: [1000, .inf]}
    dropout: 0.1

  # A few epochs of small batches get further than hundreds of the whole graph. With times a row has few sources.
  - {when: {labels: [1000, .inf], layers: 1, timed: 1}, fanout: -1}
  - {when: {labels: [1000, .inf], layers: 2, timed: 1}, fanout: "-1,-1"}
  - {when: {labels: [1000, .inf], layers: 1, timed: 0}, fanout: 32}
  - {when: {labels: [1000, .inf], layers: 2, timed: 0}, fanout: "16,8"}
  - when: {sampled: 1}
    batch-size: 128
    lr: 0.002
    epochs: 40
    patience: 15
    student-lr: 0.005
    student-epochs: 30
  - when: {sampled: 1, labels: [5000, .inf]}
    batch-size: 256
    epochs: 24
    patience: 10
    student-epochs: 15
  - when: {sampled: 1, labels: [5000, .inf], from-edges: 1}
    batch-size: 512
    lr: 0.003
    epochs: 50
    student-epochs: 30
  - when: {sampled: 1, labels: [50000, .inf], from-edges: 0}
    batch-size: 512
    epochs: 12
    patience: 4
    student-epochs: 5
  - when: {sampled: 1, labels: [500000, .inf]}
    batch-size: 2048
    epochs: 8
    patience: 3
    student-epochs: 3
