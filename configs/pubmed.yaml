# Pubmed, with the public split of 20 labels a class.
# Its features were not at hand, so these follow Cora's and are not tuned.
for: {nodes: 19717, features: 500, labels-per-class: [0, 40]}

hidden: 128
feature-norm: row
dropout: 0.5
input-dropout: 0.5
lr: 0.01
weight-decay: 5e-4
epochs: 200
alpha: 1

cases:
  - when: {gnn: sage}
    hidden: 64
  - when: {gnn: gat}
    hidden: 64
    attn-dropout: 0.5
    lr: 0.005
    epochs: 300
