weight-decay: 5e-4
