"""Time PyG's training epoch on a GPU in one of its forms, and print the median in seconds and its tensors' peak in MiB.

It computes in float32 without TF32. Self loops and normalisation are done once. After warming up it
prints "ready" and waits for its input to close, so that many forms can compile at once and be timed in turn.
"""

import argparse
import statistics
import sys
import time
from typing import Any

import numpy as np
import torch
import torch_geometric.nn as pyg
from peers import Convolution, Network
from torch.nn import functional
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import add_self_loops, remove_self_loops, to_torch_csr_tensor, to_undirected

WARM_UP = 3


class WeightedGCN(pyg.GCNConv):
    """Takes edges and their weights as the one argument that Network passes."""

    def forward(self, x: torch.Tensor, graph: tuple[Any, ...]) -> torch.Tensor:
        return super().forward(x, *graph)


def prepare(edges: torch.Tensor, nodes: int, gnn: str, sparse: bool) -> tuple[Any, Convolution]:
    if gnn == "gat":
        return add_self_loops(edges, num_nodes=nodes)[0], lambda a, b, h: pyg.GATConv(a, b // h, h, add_self_loops=False)
    if gnn == "sage":
        return to_torch_csr_tensor(edges, size=nodes) if sparse else edges, lambda a, b, _: pyg.SAGEConv(a, b)
    edges, weights = gcn_norm(edges, num_nodes=nodes)
    graph = (to_torch_csr_tensor(edges, weights, size=nodes),) if sparse else (edges, weights)
    return graph, lambda a, b, _: WeightedGCN(a, b, normalize=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=["edges", "csr", "edges-compiled", "csr-compiled"])
    for name in ("dataset", "gnn", "norm", "device"):
        parser.add_argument(f"--{name}")
    for name in ("layers", "hidden", "heads", "epochs"):
        parser.add_argument(f"--{name}", type=int)
    for name in ("dropout", "lr"):
        parser.add_argument(f"--{name}", type=float)
    flags = parser.parse_args(namespace=argparse.Namespace(peer="pyg"))
    torch.set_float32_matmul_precision("highest")

    data = np.load(flags.dataset)
    x, y, train = (torch.from_numpy(data[name]).to(flags.device) for name in ("x", "y", "train_idx"))
    listed, _ = remove_self_loops(torch.from_numpy(data["edge_index"]))
    edges = to_undirected(listed, num_nodes=len(y)).flip(0).to(flags.device)  # ordered by target
    graph, convolution = prepare(edges, len(y), flags.gnn, flags.form.startswith("csr"))
    network = Network(convolution, x.shape[1], int(y.max()) + 1, flags).to(flags.device)
    adam = torch.optim.Adam(network.parameters(), lr=flags.lr, fused=True)
    forward, labels = torch.compile(network) if flags.form.endswith("compiled") else network, y[train]

    def epoch() -> float:
        start = time.perf_counter()
        adam.zero_grad()
        loss = functional.cross_entropy(forward([graph] * flags.layers, x)[train], labels)
        loss.backward()
        adam.step()
        loss.item()  # waits for the device
        return time.perf_counter() - start

    for _ in range(WARM_UP):
        epoch()
    torch.cuda.empty_cache()  # for the forms that share the card, and to forget what compiling took
    if flags.device == "cuda":
        torch.cuda.reset_peak_memory_stats()
    print("ready", flush=True)
    sys.stdin.read()
    print("timed", statistics.median(epoch() for _ in range(flags.epochs)), torch.cuda.max_memory_allocated() / 2**20)


if __name__ == "__main__":
    main()
