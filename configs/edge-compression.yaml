# The set-up of the published study of compressing GNNs for edge devices: a
# teacher and a student for each part, and no edges between parts.
# Use it with --recipe edge-compression, and vary --k, --gnn and --compression-rate.
mode: isolated
layers: 2
hidden: features
dropout: 0.25
epochs: 100
student-dropout: 0.25
student-epochs: 100
student-lr: 0.01
