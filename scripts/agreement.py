"""Check that the trainer, predict, onnxruntime and PyG agree, for every architecture.

    scripts/peer pyg scripts/agreement.py GRAPH.npz [CASE...]

Each model is trained on GRAPH, a plain .npz, and its logits are compared on that
graph and on random ones of 1, 3 and 1,000 nodes. The trainer keeps no logits, so
it is compared by its answers and their confidence. Run `make build` first.
The cases `number` and `tags` make such labels of GRAPH's classes, and compare the answers too.
"""

import argparse
import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import torch
from kerf import pyg
from torch_geometric.utils import coalesce, remove_self_loops, to_undirected

BIN = Path(__file__).resolve().parents[1] / "bin"
TOLERANCE = 1e-4
CASES = {
    "gcn": "--gnn gcn --student none",
    "gcn-batch": "--gnn gcn --layers 3 --norm batch --residual --feature-norm standard --directed --student none",
    "sage": "--gnn sage --layers 3 --norm layer --residual --student none",
    "pool": "--gnn sage --aggregator pool --norm batch --student none",
    "gat": "--gnn gat --heads 4 --layers 3 --residual --student none",
    "skip-head": "--gnn gat --heads 2 --layers 3 --norm layer --skip --head --student none",
    "gin": "--gnn gin --norm batch --student none",
    "gcnii": "--gnn gcnii --layers 4 --norm layer --student none",
    "quantile": "--gnn gcn --feature-norm quantile --student none",
    "labels": "--gnn sage --label-input --skip --student none",
    "mlp": "--gnn gcn --student mlp --student-epochs 30",
    "number": "--gnn sage --norm layer --student none",
    "tags": "--gnn sage --norm layer --student none",
}


def run(program: str, *words: object) -> str:
    done = subprocess.run([BIN / program, *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def random_graph(like: np.ndarray, nodes: int, path: Path) -> Path:
    """Each node mixes the features of two of those given."""
    rng = np.random.default_rng(nodes)
    x = like[rng.integers(0, len(like), (nodes, 2))].mean(1, dtype=np.float32)
    np.savez(path, x=x, edge_index=rng.integers(0, nodes, (2, 2 * nodes)))
    return path


def relabelled(graph: Path, name: str, path: Path) -> Path:
    """A number has a long tail, and a node's tags are its class and, for every third node, the next."""
    arrays = dict(np.load(graph))
    classes, rng = arrays["y"].clip(0), np.random.default_rng(0)
    one_hot = np.eye(classes.max() + 1, dtype=np.float32)
    tags = one_hot[classes] + one_hot[(classes + 1) % len(one_hot)] * (np.arange(len(classes)) % 3 == 0)[:, None]
    np.savez(path, **arrays | {"y": tags if name == "tags" else np.exp(classes % 5 + rng.normal(size=len(classes)))})
    return path


def training_nodes(graph: Path) -> np.ndarray:
    """Mark those of a random graph: every third."""
    return np.arange(len(np.load(graph)["x"])) % 3 == 0


def labelled(graph: Path) -> Path:
    """Return a random graph with the class 0 for its training nodes."""
    path, trains = graph.with_suffix(".labelled.npz"), training_nodes(graph)
    np.savez(path, **np.load(graph), y=np.where(trains, 0, -1), train_mask=trains)
    return path


def figures(table: pd.DataFrame) -> np.ndarray:
    """Return the numbers beside each answer. Those of amounts are logarithms, so that their errors are relative."""
    if "low" in table:
        return np.arcsinh(table[["prediction", "low", "high"]].to_numpy())
    return table.filter(regex="^(confidence$|p_)").to_numpy()


def differences(model: Path, exported: Path, graph: Path, trains: np.ndarray) -> tuple[pd.DataFrame, float, float]:
    """Return predict's table, and how far onnxruntime's logits and PyG's are from it. trains marks the training nodes."""
    table = pd.read_csv(io.StringIO(run("predict", "--model", model, "--dataset", graph, "--logits")))
    ours = table.filter(like="logit_").to_numpy()
    module, about = pyg.load(model)
    arrays = np.load(graph)
    x, (edges, _) = torch.from_numpy(arrays["x"]).float(), remove_self_loops(torch.from_numpy(arrays["edge_index"]).long())
    edges = (coalesce if about.get("directed") else to_undirected)(edges, num_nodes=len(x))
    inputs, scaled = {"x": x.numpy(), "edge_index": edges.numpy()}, pyg.scale(x, about["scaling"])
    compared = np.full(len(x), True)
    if about["spec"].get("labels"):
        one_hot = arrays["y"].astype(str)[:, None] == np.array(about["classes"])
        inputs["labels"] = (one_hot & trains[:, None]).astype(np.float32)
        scaled = torch.cat([scaled, torch.from_numpy(inputs["labels"])], 1)
        compared = ~trains  # predict hides a training node's own label
    by_onnx = np.hstack(onnxruntime.InferenceSession(exported).run(None, inputs))
    logits = module(scaled, edges).detach()
    by_pyg = logits.numpy()
    if about.get("label_type") == "number":
        by_onnx[:, :3] = np.arcsinh(by_onnx[:, :3])
        by_pyg = np.hstack([torch.stack(pyg.amounts(logits, about["amount"]), 1).asinh(), logits])
    elif about.get("label_type") == "tags":
        by_pyg = np.hstack([pyg.tags(logits, about)[0], logits])
    if "label_type" in about:
        ours = np.hstack([figures(table), ours])
    return table, np.abs(by_onnx - ours)[compared].max(initial=0), np.abs(by_pyg - ours)[compared].max(initial=0)


def check(name: str, graph: Path, unseen: list[Path], folder: Path) -> bool:
    role = "student" if name == "mlp" else "teacher"
    if name in ("number", "tags"):
        graph = relabelled(graph, name, folder.with_suffix(".npz"))
    if name == "labels":
        unseen = [labelled(path) for path in unseen]
    model, exported = folder / f"{role}.safetensors", folder / "model.onnx"
    run("coordinator", "--dataset", graph, "--out", folder, *f"--k 4 --hidden 32 --epochs 30 {CASES[name]}".split())
    run("coordinator", "export", folder, "--format", "onnx", "--out", exported)
    trained = pd.read_csv(folder / "predictions.csv").rename(columns={role: "prediction"})
    table, *on_graph = differences(model, exported, graph, (trained.split == "train").to_numpy())
    answers = 0 if name == "number" else (trained.prediction.fillna("") != table.prediction.fillna("")).sum()
    found = [
        np.abs(figures(trained) - figures(table)).max(),
        *on_graph,
        *np.max([differences(model, exported, path, training_nodes(path))[1:] for path in unseen], axis=0),
    ]
    print(f"| {name} | {answers} | {' | '.join(f'{value:.0e}' for value in found)} |", flush=True)
    return answers == 0 and all(value <= TOLERANCE for value in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graph", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=" ".join(CASES))
    flags = parser.parse_args()
    print("| against predict | trainer: answers | confidence | onnxruntime | PyG | unseen: onnxruntime | unseen: PyG |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        x = np.load(flags.graph)["x"]
        unseen = [random_graph(x, nodes, Path(scratch, f"{nodes}.npz")) for nodes in (1, 3, 1000)]
        failed = [name for name in flags.cases if not check(name, flags.graph, unseen, Path(scratch, name))]
    if failed:
        sys.exit(f"these differ by more than {TOLERANCE}: {' '.join(failed)}")


if __name__ == "__main__":
    main()
