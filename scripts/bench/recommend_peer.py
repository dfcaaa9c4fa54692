"""Time a recommender in DGL or PyG, and print seconds per epoch as JSON.

    recommend_peer.py dgl|pyg PAIRS NODES [flags]   Kerf's learned term, with the flags that Kerf has
    recommend_peer.py lightgcn PAIRS                PyG's LightGCN, from a few of an epoch's batches
    recommend_peer.py columns PAIRS NODES           write random columns for the targets

PAIRS has the columns source, target and split, under any names and with ids that count from 0.
"""

import argparse
import json
import math
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from peers import symmetric, with_dgl, with_pyg
from torch import Tensor, nn
from torch.nn import functional

COLUMNS, NEGATIVES = 32, 32
LIGHTGCN_WIDTH, LIGHTGCN_LAYERS, LIGHTGCN_BATCH, TIMED_BATCHES = 64, 3, 2048, 6


def median_seconds(step: Callable[[], None], steps: int) -> float:
    seconds = []
    for _ in range(steps):
        start = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def products(peer: str, z: Tensor, ends: Tensor) -> Tensor:
    """DGL has a fused kernel for the products along some edges."""
    if peer == "pyg":
        return (z.index_select(0, ends[0]) * z.index_select(0, ends[1])).sum(1)
    import dgl

    fused: Tensor = dgl.ops.u_dot_v(dgl.graph(tuple(ends), num_nodes=len(z)), z, z)
    return fused.flatten()


def learned_term(flags: argparse.Namespace, pairs: Tensor, sources: int, nodes: int) -> float:
    """As in Kerf, a ninth of the training pairs validates, and a third of the rest makes the loss."""
    pairs = pairs[:, torch.randperm(pairs.shape[1])[: pairs.shape[1] * 8 // 9]]
    wanted, messages = pairs.tensor_split([pairs.shape[1] // 3], dim=1)
    wanted = wanted[:, wanted[0].argsort()]
    seeds, seed_of_pair = wanted[0].unique(return_inverse=True)
    columns = torch.from_numpy(pd.read_csv(flags.nodes, index_col=0).to_numpy(np.float32))
    x = torch.cat([torch.zeros(sources, COLUMNS), columns])
    x = torch.cat([x, (x == 0).float()], 1)  # Kerf marks each missing value
    edges = symmetric({"edge_index": messages.numpy()}, nodes)
    graph, convolution = (with_dgl if flags.mode == "dgl" else with_pyg)(edges, "sage")
    conv, head = convolution(x.shape[1], flags.hidden, 1), nn.Linear(flags.hidden, flags.embedding_size)
    adam = torch.optim.Adam([*conv.parameters(), *head.parameters()], lr=flags.lr)

    def step() -> None:
        adam.zero_grad()
        hidden = conv(graph, x) if flags.mode == "dgl" else conv(x, graph)
        z = head(functional.dropout(hidden.relu(), flags.dropout))
        drawn = torch.stack([seeds.repeat_interleave(NEGATIVES), torch.randint(sources, nodes, (len(seeds) * NEGATIVES,))])
        log_sums = products(flags.mode, z, drawn).view(-1, NEGATIVES).logsumexp(1)
        functional.softplus(log_sums[seed_of_pair] - products(flags.mode, z, wanted)).mean().backward()
        adam.step()

    return median_seconds(step, flags.epochs)


def lightgcn(pairs: Tensor, sources: int, nodes: int) -> float:
    """The settings of He et al., "LightGCN", SIGIR 2020, on a sparse adjacency that is normalised once."""
    import scipy.sparse
    from torch_geometric.nn import LightGCN
    from torch_sparse import SparseTensor

    edges: Any = symmetric({"edge_index": pairs.numpy()}, nodes)
    scale = scipy.sparse.diags(edges.sum(1).A1.clip(1) ** -0.5)
    graph = SparseTensor.from_scipy((scale @ edges @ scale).tocsr().astype(np.float32))
    model = LightGCN(nodes, LIGHTGCN_WIDTH, LIGHTGCN_LAYERS, normalize=False)
    adam = torch.optim.Adam(model.parameters(), lr=1e-3)

    def step() -> None:
        wanted = pairs[:, torch.randint(pairs.shape[1], (LIGHTGCN_BATCH,))]
        ends = torch.cat([wanted, torch.stack([wanted[0], torch.randint(sources, nodes, (LIGHTGCN_BATCH,))])], 1)
        adam.zero_grad()
        model.recommendation_loss(*model(graph, ends).chunk(2), node_id=ends.unique()).backward()
        adam.step()

    return median_seconds(step, TIMED_BATCHES) * math.ceil(pairs.shape[1] / LIGHTGCN_BATCH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=["dgl", "pyg", "lightgcn", "columns"])
    parser.add_argument("pairs")
    parser.add_argument("nodes", nargs="?")
    parser.add_argument("--layers", type=int, choices=[1])
    for name in ("hidden", "embedding-size", "epochs"):
        parser.add_argument(f"--{name}", type=int)
    for name in ("dropout", "lr"):
        parser.add_argument(f"--{name}", type=float)
    flags = parser.parse_args()
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.manual_seed(0)

    table = pd.read_csv(flags.pairs)
    sources, targets = (int(table[name].max()) + 1 for name in table.columns[:2])
    pairs = torch.from_numpy(table[table["split"] == "train"].iloc[:, :2].to_numpy().T + np.array([[0], [sources]]))
    seconds = 0.0
    if flags.mode == "columns":
        columns = pd.DataFrame(torch.randn(targets, COLUMNS).numpy()).add_prefix("x")
        columns.to_csv(flags.nodes, index_label=table.columns[1], float_format="%.4f")
    elif flags.mode == "lightgcn":
        seconds = lightgcn(pairs, sources, sources + targets)
    else:
        seconds = learned_term(flags, pairs, sources, sources + targets)
    print(json.dumps({"epoch_seconds": seconds}))


if __name__ == "__main__":
    main()
