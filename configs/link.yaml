# Embeddings learnt from the edges alone (--task link), on any data. Weight decay
# is left at 0: it shrinks the embeddings until their products say nothing.

hidden: 128
dropout: 0.6
lr: 0.01
epochs: 200

cases:
  - when: {sparse: 0, encoded: 0, featureless: 0}
    feature-norm: standard
  - when: {features: [100, .inf], sparse: 1, encoded: 0}
    feature-norm: row
  - when: {unscaled: 1, sparse: 1}
    feature-norm: amounts
  - when: {unscaled: 1, encoded: 1}
    feature-norm: amounts
  - when: {long-tailed: [1, .inf]}
    feature-norm: quantile
  # Without an offset the loss cannot rank pairs by their degrees.
  - when: {from-edges: 1}
    link-offset: 4
  - when: {nodes: [100000, .inf], sampled: 0}
    eval-every: 5
  - when: {nodes: [100000, .inf], sampled: 1}
    epochs: 10
