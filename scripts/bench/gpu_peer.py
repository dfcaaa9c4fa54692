"""Time PyG's training epoch on a GPU in one of its forms, and print the medians in seconds and its tensors' peak in MiB as JSON.

It multiplies with TF32 and uses fused Adam. Self loops and normalisation are done once, and batches are drawn on the card.
After warming up it prints "ready" and waits for its input to close, so that many forms can compile at once and be timed in turn.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
import torch_geometric.nn as pyg
from peers import Convolution, Network
from torch import Tensor
from torch.nn import functional
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import add_self_loops, remove_self_loops, to_torch_csr_tensor, to_undirected

Work = Callable[[], Tensor]  # reading its result waits for the device


class Data(NamedTuple):
    x: Tensor
    y: Tensor
    train: Tensor
    validation: Tensor
    edges: Tensor  # ordered by target


class WeightedGCN(pyg.GCNConv):
    """Takes edges and their weights as the one argument that Network passes."""

    def forward(self, x: Tensor, graph: tuple[Any, ...]) -> Tensor:
        return super().forward(x, *graph)


class Block(NamedTuple):
    """Each target's own row among the sources, and a fixed number of its neighbours' rows with their weights."""

    own: Tensor
    neighbours: Tensor
    weights: Tensor


class SampledSAGE(pyg.SAGEConv):
    def forward(self, x: Tensor, block: Block) -> Tensor:
        mean = functional.embedding_bag(block.neighbours, x, mode="sum", per_sample_weights=block.weights)
        return self.lin_l(mean) + self.lin_r(x[block.own])


def prepare(edges: Tensor, nodes: int, gnn: str, sparse: bool) -> tuple[Any, Convolution]:
    if gnn == "gat":
        return add_self_loops(edges, num_nodes=nodes)[0], lambda a, b, h: pyg.GATConv(a, b // h, h, add_self_loops=False)
    if gnn == "sage":
        return to_torch_csr_tensor(edges, size=nodes) if sparse else edges, lambda a, b, _: pyg.SAGEConv(a, b)
    edges, weights = gcn_norm(edges, num_nodes=nodes)
    graph = (to_torch_csr_tensor(edges, weights, size=nodes),) if sparse else (edges, weights)
    return graph, lambda a, b, _: WeightedGCN(a, b, normalize=False)


def trainer(convolution: Convolution, data: Data, flags: argparse.Namespace) -> tuple[Network, Callable[[Tensor], Tensor]]:
    """Return a model, and the function that takes a step down a loss."""
    network = Network(convolution, data.x.shape[1], int(data.y.max()) + 1, flags).to(flags.device)
    adam = torch.optim.Adam(network.parameters(), lr=flags.lr, fused=True)

    def descend(loss: Tensor) -> Tensor:
        adam.zero_grad()
        loss.backward()
        adam.step()
        return loss

    return network, descend


def whole(data: Data, flags: argparse.Namespace) -> dict[str, Work]:
    graph, convolution = prepare(data.edges, len(data.y), flags.gnn, flags.form.startswith("csr"))
    network, descend = trainer(convolution, data, flags)
    forward = torch.compile(network) if flags.form.endswith("compiled") else network
    graphs, labels, answers = [graph] * flags.layers, data.y[data.train], data.y[data.validation]

    def epoch() -> Tensor:
        network.train()
        return descend(functional.cross_entropy(forward(graphs, data.x)[data.train], labels))

    def evaluated() -> Tensor:
        epoch()
        network.eval()
        with torch.no_grad():
            logits = forward(graphs, data.x)[data.validation]
            return functional.cross_entropy(logits, answers) + (logits.argmax(1) == answers).sum()

    return {"epoch": epoch, "evaluated": evaluated} if flags.evaluated else {"epoch": epoch}


def sampled(data: Data, flags: argparse.Namespace) -> dict[str, Work]:
    """Where a node has more neighbours than the fan-out, they are drawn with replacement, which is cheaper than Kerf's way."""
    network, descend = trainer(lambda a, b, _: SampledSAGE(a, b), data, flags)
    degrees = torch.bincount(data.edges[1], minlength=len(data.y))
    starts, sources = degrees.cumsum(0) - degrees, data.edges[0].int()

    def widen(targets: Tensor, fanout: int) -> tuple[Tensor, Block]:
        count, slots = degrees[targets].unsqueeze(1), torch.arange(fanout, device=flags.device)
        at_random = (count * torch.rand(len(targets), fanout, device=flags.device)).long()
        places = starts[targets].unsqueeze(1) + torch.where(count > fanout, at_random, slots)
        filled = slots < count
        neighbours = torch.where(filled, sources[places.clamp(max=len(sources) - 1)], targets.unsqueeze(1))
        rows, renumbered = torch.unique(torch.cat([targets, neighbours.flatten()]), return_inverse=True)
        own, drawn = renumbered.split([len(targets), neighbours.numel()])
        return rows, Block(own, drawn.view(-1, fanout), filled / count.clamp(1, fanout))

    def epoch() -> Tensor:
        for seeds in data.train[torch.randperm(len(data.train), device=flags.device)].split(flags.batch_size):
            rows, blocks = seeds, []
            for fanout in flags.fanout.split(","):
                rows, block = widen(rows, int(fanout))
                blocks.append(block)
            loss = descend(functional.cross_entropy(network(blocks[::-1], data.x[rows]), data.y[seeds]))
        return loss

    return {"epoch": epoch}


def load(flags: argparse.Namespace) -> Data:
    arrays = np.load(flags.dataset)
    x, y, train, validation, listed = (
        torch.from_numpy(arrays[name]).to(flags.device) for name in ("x", "y", "train_idx", "val_idx", "edge_index")
    )
    return Data(x, y, train, validation, to_undirected(remove_self_loops(listed)[0], num_nodes=len(y)).flip(0))


def median_seconds(work: Work, times: int) -> float:
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        work().item()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=["edges", "csr", "edges-compiled", "csr-compiled", "sampled"])
    for name in ("dataset", "gnn", "norm", "fanout", "device"):
        parser.add_argument(f"--{name}")
    for name in ("layers", "hidden", "heads", "epochs", "batch-size"):
        parser.add_argument(f"--{name}", type=int)
    for name in ("dropout", "lr"):
        parser.add_argument(f"--{name}", type=float)
    parser.add_argument("--evaluated", action="store_true", help="also time an epoch with its evaluation")
    flags = parser.parse_args(namespace=argparse.Namespace(peer="pyg", skip=False, head=False))
    torch.set_float32_matmul_precision("high")

    works = (sampled if flags.form == "sampled" else whole)(load(flags), flags)
    for work in works.values():
        median_seconds(work, min(flags.epochs, 3))
    torch.cuda.empty_cache()  # for the forms that share the card, and to forget what compiling took
    if flags.device == "cuda":
        torch.cuda.reset_peak_memory_stats()
    print("ready", flush=True)
    sys.stdin.read()
    figures = {name: median_seconds(work, flags.epochs) for name, work in works.items()}
    print("timed", json.dumps(figures | {"device_mib": torch.cuda.max_memory_allocated() / 2**20}))


if __name__ == "__main__":
    main()
