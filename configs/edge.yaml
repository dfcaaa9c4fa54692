# A label for each row of the edges (--task edge). A row's features sum up its ends' histories already, so one
# layer sees two hops. On the validation rows of dated ratings and of simulated card payments a second gained nothing.

gnn: sage
layers: 1
head: true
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

  # Only SAGE keeps a row's own columns apart from those of other rows without a skip.
  - when: {gnn: gcn}
    skip: true
  - when: {gnn: gat}
    skip: true
  - when: {gnn: gin}
    skip: true

  # Twenty epochs of small batches get further than 150 of the whole table. A row has few sources, so all are taken.
  - when: {nodes: [10000, .inf], unset: [layers, fanout]}
    fanout: -1
  - when: {sampled: 1}
    batch-size: 512
    lr: 0.005
    epochs: 30
    patience: 10
    student-lr: 0.01
    student-epochs: 15
  - when: {sampled: 1, nodes: [200000, .inf]}
    batch-size: 2048
    epochs: 15
    patience: 4
    student-epochs: 5
