"""Write the graphs of the benchmark as the plain .npz that Kerf and the peers both read.

    graphs.py arxiv OUT.npz             a synthetic graph of that size
    graphs.py arxiv-number OUT.npz      the same with a number as each label; arxiv-tags has tags
    graphs.py arxiv OUT                 the same as an OGB folder of gzipped CSV
    graphs.py arxiv OUT.parquet         the same as a folder with nodes.parquet and edges.parquet
    graphs.py SOURCE OUT.npz            Planetoid's Cora from its folder, or a gnn-benchmark .npz

Synthetic graphs have heavy-tailed degrees, nested communities and shuffled ids. They
serve for time and memory; their accuracy says nothing about the real ones.
"""

import pickle
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Graph = dict[str, Any]


class Size(NamedTuple):
    nodes: int
    edges: int
    features: int
    classes: int
    train: float
    validation: float


SIZES = {
    "arxiv": Size(169_343, 1_166_243, 128, 40, 0.537, 0.176),
    "arxiv10": Size(1_693_430, 11_662_430, 128, 40, 0.537, 0.176),
    "products": Size(2_449_029, 61_859_140, 100, 47, 0.08, 0.016),
    "products4": Size(9_796_116, 247_436_560, 100, 47, 0.08, 0.016),
}
EDGES_AT_ONCE = 1 << 26
SORTED_AT_ONCE = 1 << 18


def split(order: np.ndarray, train: float, validation: float) -> Graph:
    pieces = np.split(order, [int(len(order) * train), int(len(order) * (train + validation))])
    return {f"{name}_idx": np.sort(ids) for name, ids in zip(("train", "val", "test"), pieces, strict=True)}


def search(position: np.ndarray, points: np.ndarray) -> np.ndarray:
    """position.searchsorted(points). In order, each search finds in the cache what the last one read."""
    found = np.empty(len(points), np.int32)
    for first in range(0, len(points), SORTED_AT_ONCE):
        order = first + points[first : first + SORTED_AT_ONCE].argsort()
        found[order] = position.searchsorted(points[order])
    return found


def ring_edges(rng: np.random.Generator, position: np.ndarray, count: int) -> np.ndarray:
    n = len(position)
    sources = rng.integers(0, n, count)
    reach = rng.choice([300 / n, 0.01, 1.0], count, p=[0.45, 0.37, 0.18])
    targets = search(position, (position[sources] + rng.laplace(0, reach)) % 1.0).clip(0, n - 1)
    return np.stack([sources, targets]).astype(np.int32)[:, sources != targets]


def synthetic(size: Size) -> Graph:
    """Nodes lie on a ring, classes are arcs of it, and an edge reaches near, far or anywhere."""
    rng, n = np.random.default_rng(0), size.nodes
    popularity = np.minimum(rng.pareto(1.6, n) + 1, 4 * n**0.5)
    position = popularity.cumsum() / popularity.sum()
    counts = [min(EDGES_AT_ONCE, size.edges - first) for first in range(0, size.edges, EDGES_AT_ONCE)]
    edges = np.hstack([ring_edges(rng, position, count) for count in counts])

    arcs = rng.dirichlet(np.full(size.classes, 0.8)).cumsum()
    labels = arcs.searchsorted(np.arange(n) / n).clip(0, size.classes - 1)
    strays = rng.random(n) < 0.06
    labels[strays] = rng.integers(0, size.classes, strays.sum())
    centres = rng.normal(0, 0.02, (size.classes, size.features)).astype(np.float32)
    features = 0.11 * rng.standard_normal((n, size.features), dtype=np.float32) + centres[labels]

    ids = rng.permutation(n)
    rows = ids.argsort()
    features = features[rows]
    graph = {"edge_index": ids[np.ascontiguousarray(edges)], "x": features, "y": labels[rows]}
    return graph | split(rng.permutation(n), size.train, size.validation)


def relabelled(graph: Graph, label_type: str) -> Graph:
    """A number is the class with noise. Tags are the class and two more at random."""
    rng, classes = np.random.default_rng(1), graph["y"]
    if label_type == "number":
        return graph | {"y": (classes / classes.std() + rng.normal(0, 0.3, len(classes))).astype(np.float32)}
    tags = np.zeros((len(classes), classes.max() + 1), np.float32)
    for column in (classes, *rng.integers(0, tags.shape[1], (2, len(classes)))):
        tags[np.arange(len(classes)), column] = 1
    return graph | {"y": tags}


def cora(folder: Path) -> Graph:
    import scipy.sparse  # here, because the GPU check imports this file on hosts without it

    tx, ty, allx, ally, neighbours = (
        pickle.loads((folder / f"ind.cora.{name}").read_bytes(), encoding="latin1")
        for name in ("tx", "ty", "allx", "ally", "graph")
    )
    test = np.loadtxt(folder / "ind.cora.test.index", dtype=int)
    rows = np.concatenate([np.arange(len(ally)), test]).argsort()
    return {
        "edge_index": np.array([(node, other) for node, others in neighbours.items() for other in others]).T,
        "x": scipy.sparse.vstack([allx, tx]).toarray()[rows],
        "y": np.vstack([ally, ty]).argmax(1)[rows],
        "train_idx": np.arange(140),
        "val_idx": np.arange(140, 640),
        "test_idx": np.sort(test),
    }


def gnn_benchmark(path: Path) -> Graph:
    import scipy.sparse

    arrays = np.load(path)
    edges, features = (
        scipy.sparse.csr_matrix(tuple(arrays[f"{name}_{key}"] for key in ("data", "indices", "indptr")), arrays[f"{name}_shape"])
        for name in ("adj", "attr")
    )
    labels = arrays["labels"].astype(np.int64)
    graph = {"edge_index": np.stack(edges.nonzero()).astype(np.int64), "x": features.astype(np.float32).toarray(), "y": labels}
    return graph | split(np.random.default_rng(0).permutation(len(labels)), 0.6, 0.2)


def write_ogb(graph: Graph, folder: Path) -> None:
    import pandas as pd

    for name, rows in {
        "raw/edge": graph["edge_index"].T,
        "raw/node-feat": graph["x"],
        "raw/node-label": graph["y"],
        "raw/num-node-list": [len(graph["y"])],
        "raw/num-edge-list": [graph["edge_index"].shape[1]],
        "split/time/train": graph["train_idx"],
        "split/time/valid": graph["val_idx"],
        "split/time/test": graph["test_idx"],
    }.items():
        path = folder / f"{name}.csv.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        compression = {"method": "gzip", "compresslevel": 1}
        pd.DataFrame(rows).to_csv(path, header=False, index=False, float_format="%.6f", compression=compression)


def write_parquet(graph: Graph, folder: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder.mkdir()
    sources, targets = graph.pop("edge_index")
    pq.write_table(pa.table({"source": sources, "target": targets}), folder / "edges.parquet")
    del sources, targets
    splits = np.full(len(graph["y"]), "train")
    splits[graph["val_idx"]], splits[graph["test_idx"]] = "val", "test"
    nodes = {"id": np.arange(len(splits)), "label": graph["y"], "split": splits}
    features = {f"x{index}": column for index, column in enumerate(graph["x"].T)}
    pq.write_table(pa.table(nodes | features), folder / "nodes.parquet")


def main() -> None:
    source, out = sys.argv[1], Path(sys.argv[2])
    draft = out.with_name("draft-" + out.name)
    size, _, label_type = source.partition("-")
    if size in SIZES and label_type:
        np.savez(draft, **relabelled(synthetic(SIZES[size]), label_type))
    elif source not in SIZES:
        np.savez_compressed(draft, **(gnn_benchmark if source.endswith(".npz") else cora)(Path(source)))
    elif out.suffix == ".npz":
        np.savez(draft, **synthetic(SIZES[source]))
    elif out.suffix == ".parquet":
        write_parquet(synthetic(SIZES[source]), draft)
    else:
        write_ogb(synthetic(SIZES[source]), draft)
    draft.rename(out)


if __name__ == "__main__":
    main()
