# The rule for data that no other recipe is made for. It was tuned on the
# validation nodes of citation, co-purchase, co-author, social and web graphs.
# Someone who gives --layers or --hidden gets the model as they spell it out.

cases:
  # Accuracy would reward a model that never answers with a rare class.
  - when: {classes: 2, majority: [0.65, 1]}
    metric: auc
  - when: {classes: [3, .inf], majority: [0.6, 1]}
    metric: f1
  - when: {classes: [3, .inf], minority: [0, 0.15]}
    metric: f1

  # A ready-made dense matrix may mix units. A table's columns are scaled already.
  - when: {sparse: 0, encoded: 0, featureless: 0}
    feature-norm: standard
  - when: {nodes: [100000, .inf]}
    eval-every: 5

  # With few labels, a plain GCN under strong regularisation is hard to beat,
  # and the student learns best from the teacher alone.
  - when: {labels-per-class: [0, 50]}
    weight-decay: 5e-4
    alpha: 1
  - when: {labels-per-class: [0, 50], features: [100, .inf], unset: [layers, hidden]}
    input-dropout: 0.5
  - when: {labels-per-class: [0, 50], features: [100, .inf], sparse: 1, encoded: 0}
    feature-norm: row
  # Rows that share many of their words all point one way. Until that is taken out, a model
  # answers with the commonest class for dozens of epochs, and a narrow one may never recover.
  - when: {labels-per-class: [50.001, .inf], features: [100, .inf], sparse: 1, density: [0.1, 1]}
    feature-norm: centre
  # Amounts among one-hot columns, or in a list or matrix beside a table's columns.
  - when: {unscaled: 1, sparse: 1}
    feature-norm: amounts
  - when: {unscaled: 1, encoded: 1}
    feature-norm: amounts
  - when: {long-tailed: [1, .inf]}
    feature-norm: quantile
  - when: {labels-per-class: [0, 50], homophily: [-.inf, 0.2], unset: [layers, hidden]}
    gnn: sage

  # With many, SAGE does as well where neighbours are alike and far better
  # where they are not, because it keeps a node's own features apart.
  - when: {labels-per-class: [50.001, .inf], unset: [layers, hidden]}
    gnn: sage
    norm: layer
  - when: {labels-per-class: [50.001, .inf], unset: [layers, hidden, epochs]}
    epochs: 300
    patience: 100
  - when: {labels-per-class: [50.001, .inf], features: [100, 1000], unset: [layers, hidden]}
    hidden: 128
  # Bags of words overfit at the input; a few dense features need depth instead.
  - when: {labels-per-class: [50.001, .inf], features: [100, .inf], density: [0, 0.1], unset: [layers, hidden]}
    input-dropout: 0.5
  - when: {labels-per-class: [50.001, .inf], sparse: 0, from-edges: 0, featureless: 0, unset: [layers, hidden]}
    layers: 3
    residual: true

  - when: {gnn: gat}
    lr: 0.005

  # A student of a few units learns slowly, and has no room for the teacher's doubts.
  - when: {labels-per-class: [50.001, .inf], classes: [2, 50], nodes: [0, 100000], norm: layer, number: 0, tags: 0}
    student-epochs: 400
    student-lr: 0.05
    temperature: 1
  # The same holds for the race's model for words among unlike neighbours, which has no norm.
  - when: {labels-per-class: [50.001, .inf], feature-norm: row, norm: none, head: true}
    student-epochs: 400
    student-lr: 0.05
    temperature: 1
    alpha: 1
  # At that rate a deep one never leaves chance under layer norm. Under batch norm it does.
  - when: {depth: [8, .inf]}
    student-lr: 0.01
  - when: {depth: [8, .inf], labels-per-class: [50.001, .inf], nodes: [0, 100000], norm: batch, number: 0, tags: 0}
    student-epochs: 400
    student-lr: 0.05
    temperature: 1
  # An early epoch that wins on few validation nodes is luck. A student that has seen their features does not overfit them.
  - when: {labels-per-class: [50.001, .inf], number: 0, tags: 0, student: gnn, inductive: false, timed: 0, task: node}
    student-burn-in: 0.75
  # With more words than labels, a student learns the labels by heart, and its teacher only slowly.
  # Such a teacher is unsure, so its answers are sharpened: the student then gives the same class more often.
  - when: {student-burn-in: 0.75, nodes: [0, 3000], features: [1000, .inf]}
    student-epochs: 1000
    student-lr: 0.01
    temperature: 0.1
    alpha: 1
