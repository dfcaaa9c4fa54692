# Cora, with the public split of 20 labels a class.
for: {nodes: 2708, features: 1433, labels-per-class: [0, 40]}

hidden: 128
feature-norm: row
dropout: 0.6
input-dropout: 0.6
lr: 0.01
weight-decay: 5e-4
epochs: 200
alpha: 1

cases:
  - when: {gnn: gcn}
    dropout: 0.5
    input-dropout: 0.8
  - when: {gnn: sage}
    hidden: 64
  - when: {gnn: gat}
    hidden: 64
    attn-dropout: 0.6
    lr: 0.005
    epochs: 300
