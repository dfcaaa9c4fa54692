"""Train Kerf's model of a typed graph in DGL or PyG, and print what peers.py prints.

--dataset is the folder that scripts/bench/typed wrote. The model calls each library's sparse product itself, which
spares it the heterogeneous wrappers and lets it do what Kerf does: it has only the states that reach the examples, the
edges' weights are normalised once, each relation's product runs on the side with fewer rows, and features that are
mostly zero are multiplied as a sparse matrix. Only DGL samples.
"""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import torch
from peers import Batch, objective, parse_flags, print_costs, timed_epochs
from torch import Tensor, nn
from torch.nn import functional

TRAIN = 1  # among the splits
Ends = tuple[int, int]  # a relation's type of source and of target
Product = Callable[[Tensor], Tensor]  # of a sparse matrix with its argument
SPARSE_BELOW = 0.05  # the share of features that are not zero


class Hop(NamedTuple):
    targets: Sequence[int]  # how many, by type
    mean: Callable[[int, Tensor], Tensor]  # over a relation


class Network(nn.Module):
    def __init__(self, features: Sequence[int], relations: Sequence[Ends], outputs: int, flags: argparse.Namespace) -> None:
        super().__init__()
        self.relations, self.dropout, hidden = relations, flags.dropout, flags.hidden
        self.needed = [{0}]  # the types of each state, the input's first
        for _ in range(flags.layers):
            self.needed.insert(0, self.needed[0] | {source for source, target in relations if target in self.needed[0]})

        def by_layer(layers: int, each: Sequence[object], module: Callable[[], nn.Module]) -> nn.ModuleList:
            return nn.ModuleList(nn.ModuleList(module() for _ in each) for _ in range(layers))

        self.inputs = nn.ModuleList(nn.Linear(width, hidden) for width in features)
        self.norms = by_layer(flags.layers + 1, features, partial(nn.LayerNorm, hidden))
        self.roots = by_layer(flags.layers, features, partial(nn.Linear, hidden, hidden))
        self.convs = by_layer(flags.layers, relations, partial(nn.Linear, hidden, hidden, bias=False))
        self.head = nn.Linear(hidden, outputs)

    def activate(self, state: int, node_type: int, h: Tensor) -> Tensor:
        return functional.dropout(self.norms[state][node_type](h).relu_(), self.dropout, self.training)

    def embed(self, node_type: int, x: Tensor | Product) -> Tensor:
        linear = self.inputs[node_type]
        return linear(x) if isinstance(x, Tensor) else x(linear.weight.T.contiguous()) + linear.bias

    def forward(self, hops: Sequence[Hop], x: Sequence[Tensor | Product]) -> Tensor:
        h = {t: self.activate(0, t, self.embed(t, x[t])) for t in self.needed[0]}
        for layer, hop in enumerate(hops):
            sums = {t: self.roots[layer][t](first_rows(h[t], hop.targets[t])) for t in self.needed[layer + 1]}
            for relation, (source, target) in enumerate(self.relations):
                conv = self.convs[layer][relation]
                if target in sums and len(h[source]) < hop.targets[target]:
                    sums[target] += hop.mean(relation, conv(h[source]))
                elif target in sums:
                    sums[target] += conv(hop.mean(relation, h[source]))
            h = {t: self.activate(layer + 1, t, total) for t, total in sums.items()}
        return self.head(h[0])


def first_rows(x: Tensor, count: int) -> Tensor:
    """A slice of all rows would cost a copy of the gradient."""
    return x if len(x) == count else x[:count]


def read_means(folder: Path, relation: int, sources: int) -> Any:
    """Return the sparse matrix that takes a relation's weighted mean."""
    weights = np.fromfile(folder / f"weights_{relation}", np.float32)
    columns, offsets = (np.fromfile(folder / f"{name}_{relation}", np.int32) for name in ("sources", "offsets"))
    edges = scipy.sparse.csr_matrix((weights, columns, offsets), shape=(len(offsets) - 1, sources))
    return (scipy.sparse.diags(1 / edges.sum(1).A1.clip(1e-30)) @ edges).astype(np.float32).tocoo()


def read_features(folder: Path, node_type: int, width: int) -> Any:
    """Return a tensor, or SciPy's compressed rows."""
    x = np.fromfile(folder / f"x_{node_type}", np.float32).reshape(-1, width)
    return scipy.sparse.csr_matrix(x) if np.count_nonzero(x) < SPARSE_BELOW * x.size else torch.tensor(x)


def pyg_product(matrix: Any) -> Product:
    from torch_geometric.utils import spmm
    from torch_sparse import SparseTensor

    return partial(spmm, SparseTensor.from_scipy(matrix))


def dgl_product(matrix: Any) -> Product:
    import dgl

    graph = dgl.bipartite_from_scipy(matrix.T, "column", "value", "row", eweight_name="value", idtype=torch.int32)
    return lambda weight: dgl.ops.u_mul_e_sum(graph, weight, graph.edata["value"][:, None])


def select(x: Any, rows: Tensor) -> Tensor | Product:
    return x.index_select(0, rows) if isinstance(x, Tensor) else dgl_product(x[rows.numpy()])


def with_pyg(means: Sequence[Any], rows: Sequence[int]) -> Hop:
    products = [pyg_product(matrix) for matrix in means]
    return Hop(rows, lambda relation, h: products[relation](h))


def dgl_graph(means: Sequence[Any], relations: Sequence[Ends], rows: Sequence[int]) -> Any:
    import dgl

    edges = {(str(a), str(index), str(b)): (means[index].col, means[index].row) for index, (a, b) in enumerate(relations)}
    graph = dgl.heterograph(edges, {str(t): count for t, count in enumerate(rows)}, idtype=torch.int32)
    for index, matrix in enumerate(means):
        graph.edges[str(index)].data["weight"] = torch.from_numpy(matrix.data)[:, None]
    graph.create_formats_()
    return graph


def with_dgl(graph: Any, types: int) -> Hop:
    import dgl

    def mean(relation: int, h: Tensor) -> Tensor:
        edges = graph[str(relation)]
        return dgl.ops.u_mul_e_sum(edges, h, edges.edata["weight"])

    return Hop([graph.num_dst_nodes(str(t)) for t in range(types)], mean)


def sampled(graph: Any, x: list[Any], y: Tensor, seeds: Tensor, flags: argparse.Namespace) -> Callable[[], Iterable[Batch]]:
    import dgl

    graph = graph.long()  # with 32-bit ids, the fused sampler of DGL 2.3 makes blocks that abort its product
    sampler = dgl.dataloading.NeighborSampler([int(count) for count in reversed(flags.fanout.split(","))])
    loader = dgl.dataloading.DataLoader(graph, {"0": seeds}, sampler, batch_size=flags.batch_size, shuffle=True)

    def batches() -> Iterable[Batch]:
        for inputs, outputs, blocks in loader:
            features = [select(matrix, inputs[str(t)]) for t, matrix in enumerate(x)]
            yield [with_dgl(block, len(x)) for block in blocks], features, slice(None), y[outputs["0"]]

    return batches


def main() -> None:
    flags = parse_flags()
    folder = Path(flags.dataset)
    schema = json.loads((folder / "schema.json").read_text())
    widths, relations = [t["features"] for t in schema["types"]], [(r["from"], r["to"]) for r in schema["relations"]]
    x = [read_features(folder, t, width) for t, width in enumerate(widths)]
    y = torch.from_numpy(np.fromfile(folder / "labels", np.int32)).long()
    train = torch.from_numpy(np.flatnonzero(np.fromfile(folder / "splits", np.uint8) == TRAIN))
    rows = [matrix.shape[0] for matrix in x]
    means = [read_means(folder, index, rows[source]) for index, (source, _) in enumerate(relations)]
    if flags.fanout:
        batches = sampled(dgl_graph(means, relations, rows), x, y, train, flags)
    else:
        hop = with_dgl(dgl_graph(means, relations, rows), len(x)) if flags.peer == "dgl" else with_pyg(means, rows)
        product = dgl_product if flags.peer == "dgl" else pyg_product
        inputs = [matrix if isinstance(matrix, Tensor) else product(matrix) for matrix in x]
        whole: list[Batch] = [([hop] * flags.layers, inputs, train, y[train])]
        batches = whole.copy
    outputs, loss = objective(y)
    print_costs(list(timed_epochs(Network(widths, relations, outputs, flags), batches, loss, flags)))


if __name__ == "__main__":
    main()
