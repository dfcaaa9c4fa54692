# The learned part of recommendations (--task recommend), on any data. A source reads the mean of its targets'
# columns beside its own, and a target that of its sources'.

gnn: sage
layers: 1
head: true
hidden: 128
embedding-size: 32
dropout: 0.2
lr: 0.01
epochs: 200
eval-every: 20
patience: 60

cases:
  - when: {sparse: 0, encoded: 0, featureless: 0}
    feature-norm: standard
  - when: {unscaled: 1, sparse: 1}
    feature-norm: amounts
  - when: {unscaled: 1, encoded: 1}
    feature-norm: amounts
  # Degrees alone have little to teach.
  - when: {featureless: 1, features: 1}
    hidden: 32
    embedding-size: 8
    epochs: 20
  - when: {nodes: [10000, .inf], sampled: 1}
    epochs: 10
    eval-every: 2
