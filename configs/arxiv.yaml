# ogbn-arxiv. GCN and SAGE follow OGB's published baselines, and GAT takes the
# same shape. They were not tuned here.
for: {nodes: 169343, features: 128, classes: 40}

layers: 3
hidden: 256
norm: batch
dropout: 0.5
lr: 0.01
epochs: 500
eval-every: 5
student-epochs: 300

cases:
  - when: {gnn: gat}
    lr: 0.005
  - when: {gnn: gat, unset: [hidden]}
    heads: 4
