# The race on data that the general recipe is chosen for, and for --tune on any.
rounds: [0.2, 0.5, 1]

epochs: 300
patience: 100
lr: 0.005
weight-decay: 5e-5
dropout: 0.5
norm: layer
head: true

# The recipe's own model runs first. Near-ties go to the earlier of two.
candidates:
  # Where neighbours are unlike each other, words are learnt by heart unless they are scaled down and kept off the root.
  - when: {sparse: 1, encoded: 0, features: [100, .inf], density: [0, 0.1], homophily: [-.inf, 0.2]}
    gnn: gcn
    layers: 2
    hidden: 64
    norm: none
    feature-norm: row
    lr: 0.02
    dropout: 0.6
    weight-decay: 7e-4
  - {gnn: gcn, layers: 2, hidden: 64, skip: true, dropout: 0.3, weight-decay: 5e-4}
  - {gnn: gat, layers: 2, hidden: 64, heads: 1}
  - {gnn: gcn, layers: 3, hidden: 64, skip: true, lr: 0.01, dropout: 0.3}
  # Features from the edges that help a linear model may still make a GNN overfit.
  - {when: {from-edges: 1, featureless: 0, unset: [graph-features]}, gnn: gcn, layers: 3, hidden: 64, skip: true, lr: 0.01, dropout: 0.3, mask-graph-features: true}
  # Many columns overfit through a skip. Few leave room for the neighbours' labels.
  - {when: {features: [300, .inf], density: [0.1, 1]}, gnn: gcn, layers: 2, hidden: 64, lr: 0.01, dropout: 0.3, input-dropout: 0.3}
  - {when: {features: [0, 299]}, gnn: gcn, layers: 3, hidden: 64, skip: true, lr: 0.02, dropout: 0.2, label-input: true}
  - {gnn: gcn, layers: 5, hidden: 64, norm: none, dropout: 0.2, weight-decay: 1e-3}
  # Where degrees are high, a few hops reach every node. Under layer norm, a deep model may
  # answer alike for all nodes until the first round is over; batch norm keeps them apart.
  - {when: {degree: [0, 12]}, gnn: sage, layers: 12, hidden: 64, residual: true, norm: batch, lr: 0.01, dropout: 0.1}
  - {when: {degree: [0, 12]}, gnn: sage, layers: 12, hidden: 64, residual: true, norm: batch, lr: 0.01, dropout: 0.1, label-input: true}

# Only under --tune: longer or wider, for a few tenths of a point.
further:
  - {when: {sparse: 1, encoded: 0, features: [100, .inf], density: [0, 0.1]}, gnn: gcn, layers: 2, hidden: 64, skip: true,
     feature-norm: row, input-dropout: 0.5, dropout: 0.3, weight-decay: 5e-4, lr: 0.002, epochs: 600, patience: 200}
  - {when: {sparse: 1, encoded: 0, features: [100, .inf], density: [0, 0.1]}, gnn: gcn, layers: 2, hidden: 64, skip: true,
     feature-norm: row, input-dropout: 0.5, dropout: 0.3, weight-decay: 5e-4, label-input: true}
  - {when: {features: [0, 299]}, gnn: gcn, layers: 4, hidden: 64, skip: true, lr: 0.01, dropout: 0.3, label-input: true}
  - {when: {features: [0, 299]}, gnn: gcn, layers: 3, hidden: 128, skip: true, epochs: 500, patience: 150}
  - {when: {features: [300, .inf]}, gnn: gcn, layers: 2, hidden: 128, epochs: 500, patience: 150}
  - {when: {features: [300, .inf], density: [0, 0.0999]}, gnn: gat, layers: 2, hidden: 64, heads: 1, skip: true, epochs: 500, patience: 150}
  - {when: {features: [300, .inf], density: [0.1, 1]}, gnn: gcn, layers: 3, hidden: 64,
     lr: 0.01, dropout: 0.3, input-dropout: 0.3, epochs: 500, patience: 150}
  - {when: {features: [300, .inf], density: [0.1, 1]}, gnn: gcn, layers: 3, hidden: 64, skip: true,
     lr: 0.01, dropout: 0.3, input-dropout: 0.5, epochs: 500, patience: 150}

cases:
  - when: {nodes: [5000, .inf]}
    eval-every: 3
  - when: {nodes: [0, 3000], layers: 5}
    hidden: 256
  # Spectral vectors set nodes in many small clusters, which a tenth of 64 units cannot tell apart. Many edges make width too dear.
  - when: {from-edges: 1, homophily: [0.5, 1], degree: [0, 40], task: node, gnn: gcn, skip: true, mask-graph-features: false}
    hidden: 128
  # Its statistics would include later rows. Under layer norm a deep model learns sooner at a low rate.
  - when: {timed: 1, norm: batch}
    norm: layer
    lr: 0.002
  - when: {task: link}
    weight-decay: 0
  # Its validation ranks every target.
  - when: {task: recommend}
    eval-every: 20

# Each trial beyond these under --tune is one of the above, with some of these drawn anew.
vary:
  gnn: [gcn, sage, gat]
  layers: [2, 3, 4]
  hidden: [64, 128]
  dropout: [0.2, 0.3, 0.5, 0.7]
  input-dropout: [0, 0.2, 0.5]
  lr: [0.002, 0.005, 0.01]
  weight-decay: [0, 5e-5, 5e-4]
  skip: [true, false]
  label-input: [false, false, true]
