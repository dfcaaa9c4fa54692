# ogbn-products. Sampling follows OGB's published GraphSAGE baseline, and full
# batches the arxiv recipe. Neither was tuned here.
for: {nodes: 2449029, features: 100, classes: 47}

layers: 3
hidden: 256
dropout: 0.5
lr: 0.01
epochs: 300
eval-every: 10

cases:
  # Someone who gives --layers or --hidden gets full batches unless they ask otherwise.
  - when: {unset: [layers, hidden, fanout]}
    gnn: sage
    fanout: 15,10,5
  - when: {sampled: 1}
    lr: 0.003
    epochs: 20
    eval-every: 5
    # A student's epoch goes over every node, twelve times the teacher's.
    student-lr: 0.005
    student-epochs: 3
  - when: {gnn: gat, sampled: 0}
    lr: 0.005
  - when: {gnn: gat, unset: [hidden]}
    hidden: 128
    heads: 4
