"""Train the tuned recipe for Amazon Computers in DGL or PyG until it reaches a validation accuracy.

The recipe is that of Luo, Shi and Wu, "Classic GNNs are Strong Baselines", NeurIPS 2024. Every
epoch is evaluated, as there. The output is JSON: the epochs, and the accuracies of the best one.
"""

import argparse
import json
import os
from typing import Any

import numpy as np
import torch
from peers import Convolution, symmetric, with_dgl, with_pyg
from torch import Tensor, nn
from torch.nn import functional

LAYERS, HIDDEN, DROPOUT, LEARNING_RATE, WEIGHT_DECAY, EPOCHS = 2, 64, 0.5, 1e-3, 5e-5, 1000


class Tuned(nn.Module):
    """GAT with one head and layer norm in every layer, then a linear head."""

    def __init__(self, peer: str, convolution: Convolution, features: int, classes: int) -> None:
        super().__init__()
        self.peer = peer
        self.convs = nn.ModuleList(convolution(width, HIDDEN, 1) for width in [features] + [HIDDEN] * (LAYERS - 1))
        self.norms = nn.ModuleList(nn.LayerNorm(HIDDEN) for _ in range(LAYERS))
        self.head = nn.Linear(HIDDEN, classes)

    def forward(self, graph: Any, x: Tensor) -> Tensor:
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = conv(graph, x).flatten(1) if self.peer == "dgl" else conv(x, graph)
            x = functional.dropout(norm(x).relu(), DROPOUT, self.training)
        logits: Tensor = self.head(x)
        return logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["dgl", "pyg"])
    parser.add_argument("dataset")
    parser.add_argument("accuracy", type=float)
    flags = parser.parse_args()
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.manual_seed(0)

    data = np.load(flags.dataset)
    x, y, train, val, test = (torch.from_numpy(data[name]) for name in ("x", "y", "train_idx", "val_idx", "test_idx"))
    x = functional.normalize(x, p=1)
    graph, convolution = (with_dgl if flags.peer == "dgl" else with_pyg)(symmetric(data, len(y)), "gat")
    network = Tuned(flags.peer, convolution, x.shape[1], int(y.max()) + 1)
    adam = torch.optim.Adam(network.parameters(), lr=LEARNING_RATE, weight_decay=WEIGHT_DECAY)

    epochs, best_val, best_test = 0, 0.0, 0.0
    while epochs < EPOCHS and best_val < flags.accuracy:
        epochs += 1
        adam.zero_grad()
        functional.cross_entropy(network.train()(graph, x)[train], y[train]).backward()
        adam.step()
        with torch.no_grad():
            right = (network.eval()(graph, x).argmax(1) == y).float()
        if right[val].mean() > best_val:
            best_val, best_test = right[val].mean().item(), right[test].mean().item()
    print(json.dumps({"epochs": epochs, "val_accuracy": best_val, "test_accuracy": best_test}))


if __name__ == "__main__":
    main()
