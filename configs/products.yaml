# ogbn-products, full batch. These follow the arxiv recipe, and were not tuned here.
for: {nodes: 2449029, features: 100, classes: 47}

layers: 3
hidden: 256
dropout: 0.5
lr: 0.01
epochs: 300
eval-every: 10

cases:
  - when: {gnn: gat}
    lr: 0.005
  - when: {gnn: gat, unset: [hidden]}
    hidden: 128
    heads: 4
