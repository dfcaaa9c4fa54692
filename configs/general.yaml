cases:
  - when: {majority: [0.7, 1], classes: 2}
    metric: auc
  - when: {majority: [0.6, 1], classes: [3, .inf]}
    metric: f1
