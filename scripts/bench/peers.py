"""Train a model of classes, a number or tags in DGL or PyG, and print seconds per epoch and peak memory as JSON.

The flags mean what they mean to Kerf. An epoch is forward, loss, backward and Adam's step,
without evaluation. Only DGL samples, and only SAGE.
"""

import argparse
import json
import os
import resource
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

Convolution = Callable[[int, int, int], nn.Module]  # from the two widths and the heads
Loss = Callable[[Tensor, Tensor], Tensor]  # from outputs and labels
Batch = tuple[Sequence[Any], Any, Any, Tensor]  # a graph per layer, features, the rows of the loss, their labels


def with_dgl(edges: Any, gnn: str) -> tuple[Any, Convolution]:
    import dgl

    graph = dgl.from_scipy(edges, idtype=torch.int32)
    graph = graph if gnn == "sage" else graph.add_self_loop()
    graph.create_formats_()
    return graph, dgl_layer(gnn)


def dgl_layer(gnn: str) -> Convolution:
    import dgl

    return {
        "gcn": lambda a, b, _: dgl.nn.GraphConv(a, b),
        "sage": lambda a, b, _: dgl.nn.SAGEConv(a, b, "mean"),
        "gat": lambda a, b, heads: dgl.nn.GATConv(a, b // heads, heads),
    }[gnn]


def with_pyg(edges: Any, gnn: str) -> tuple[Any, Convolution]:
    """Loops and normalisation are done once, and the adjacency is sparse: PyG's fastest form on a CPU."""
    import scipy.sparse
    import torch_geometric.nn as pyg
    from torch_sparse import SparseTensor

    if gnn == "sage":
        return SparseTensor.from_scipy(edges, has_value=False), lambda a, b, _: pyg.SAGEConv(a, b)
    edges = edges + scipy.sparse.eye(edges.shape[0], format="csr")
    if gnn == "gat":
        index = torch.from_numpy(np.stack(edges.nonzero())).long()
        return index, lambda a, b, heads: pyg.GATConv(a, b // heads, heads, add_self_loops=False)
    scale = scipy.sparse.diags(edges.sum(1).A1 ** -0.5)
    graph = SparseTensor.from_scipy((scale @ edges @ scale).tocsr().astype(np.float32))
    return graph, lambda a, b, _: pyg.GCNConv(a, b, normalize=False)


class Network(nn.Module):
    def __init__(self, convolution: Convolution, features: int, classes: int, flags: argparse.Namespace) -> None:
        super().__init__()
        self.flags, hidden = flags, flags.layers if flags.head else flags.layers - 1
        widths = [features] + [flags.hidden] * hidden + ([] if flags.head else [classes])
        self.convs = nn.ModuleList(map(convolution, widths, widths[1:], [flags.heads] * hidden + [1]))
        self.skips = nn.ModuleList(map(nn.Linear, widths, widths[1:]) if flags.skip else [])
        self.head = nn.Linear(flags.hidden, classes) if flags.head else nn.Identity()
        self.norms = nn.ModuleList(
            (nn.BatchNorm1d if flags.norm == "batch" else nn.Identity)(flags.hidden) for _ in range(hidden)
        )

    def forward(self, graphs: Sequence[Any], x: Tensor) -> Tensor:
        activate = functional.elu if self.flags.gnn == "gat" else functional.relu
        for layer, (conv, graph) in enumerate(zip(self.convs, graphs, strict=True)):
            h = conv(graph, x).flatten(1) if self.flags.peer == "dgl" else conv(x, graph)
            x = h + self.skips[layer](x) if self.flags.skip else h
            if layer < len(self.norms):
                x = functional.dropout(activate(self.norms[layer](x)), self.flags.dropout, self.training)
        outputs: Tensor = self.head(x)
        return outputs


def sampled(data: Any, x: Tensor, y: Tensor, flags: argparse.Namespace) -> Callable[[], Iterable[Batch]]:
    import dgl

    graph = dgl.to_bidirected(dgl.graph(tuple(torch.from_numpy(data["edge_index"])), num_nodes=len(y))).formats("csc")
    sampler = dgl.dataloading.NeighborSampler([int(count) for count in reversed(flags.fanout.split(","))])
    seeds = torch.from_numpy(data["train_idx"])
    loader = dgl.dataloading.DataLoader(graph, seeds, sampler, batch_size=flags.batch_size, shuffle=True)
    return lambda: ((blocks, x[inputs], slice(None), y[outputs]) for inputs, outputs, blocks in loader)


def symmetric(data: Any, nodes: int) -> Any:
    import scipy.sparse  # here, because the GPU check imports this file on hosts without it

    sources, targets = data["edge_index"]
    listed = scipy.sparse.csr_matrix((sources != targets, (sources, targets)), shape=(nodes, nodes))
    edges = (listed + listed.T).astype(np.float32)
    edges.eliminate_zeros()
    return edges


def as_listed(data: Any, nodes: int, peer: str) -> Any:
    """Directed edges, with a row for each source in DGL and for each target in PyG."""
    import scipy.sparse

    sources, targets = data["edge_index"]
    edges = scipy.sparse.csr_matrix((np.ones(len(sources), np.float32), (sources, targets)), shape=(nodes, nodes))
    return edges if peer == "dgl" else edges.T.tocsr()


def objective(y: Tensor) -> tuple[int, Loss]:
    """Return the outputs and the loss that Kerf has for such labels."""
    if y.ndim == 2:
        return y.shape[1], lambda logits, tags: functional.binary_cross_entropy_with_logits(logits, tags) * y.shape[1]
    if y.is_floating_point():
        return 1, lambda outputs, numbers: functional.huber_loss(outputs[:, 0], numbers, delta=3)
    return int(y.max()) + 1, functional.cross_entropy


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["dgl", "pyg"])
    for name in ("dataset", "gnn", "norm", "fanout"):
        parser.add_argument(f"--{name}")
    for name in ("layers", "hidden", "heads", "epochs", "eval-every", "batch-size"):
        parser.add_argument(f"--{name}", type=int, default=1)
    for name in ("dropout", "lr"):
        parser.add_argument(f"--{name}", type=float)
    for name in ("skip", "head"):
        parser.add_argument(f"--{name}", action="store_true")
    return parser.parse_args()


def timed_epochs(
    network: nn.Module, batches: Callable[[], Iterable[Batch]], loss: Loss, flags: argparse.Namespace
) -> Iterator[float]:
    """Train on all the cores that are allowed, and yield the seconds of each epoch."""
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    adam = torch.optim.Adam(network.parameters(), lr=flags.lr)
    for _ in range(flags.epochs):
        start = time.perf_counter()
        for graphs, features, rows, labels in batches():
            adam.zero_grad()
            loss(network.train()(graphs, features)[rows], labels).backward()
            adam.step()
        yield time.perf_counter() - start


def print_costs(seconds: Sequence[float]) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"epoch_seconds": statistics.median(seconds[1:] or seconds), "peak_mib": peak}))


def main() -> None:
    flags = parse_flags()
    data = np.load(flags.dataset)
    x, y, train = (torch.from_numpy(data[name]) for name in ("x", "y", "train_idx"))
    if flags.fanout:
        convolution, batches = dgl_layer("sage"), sampled(data, x, y, flags)
    else:
        edges = as_listed(data, len(y), flags.peer) if "directed" in data else symmetric(data, len(y))
        graph, convolution = (with_dgl if flags.peer == "dgl" else with_pyg)(edges, flags.gnn)
        whole: list[Batch] = [([graph] * flags.layers, x, train, y[train])]
        batches = whole.copy
    outputs, loss = objective(y)
    network = Network(convolution, x.shape[1], outputs, flags)
    seconds = []
    for epoch, taken in enumerate(timed_epochs(network, batches, loss, flags), 1):
        seconds.append(taken)
        if epoch % flags.eval_every == 0 and not flags.fanout:
            with torch.no_grad():
                (network.eval()(whole[0][0], x).argmax(1) == y).sum().item()
    print_costs(seconds)


if __name__ == "__main__":
    main()
