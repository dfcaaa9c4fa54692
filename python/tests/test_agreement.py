"""The trainer, predict, the exported ONNX bytes in onnxruntime, and PyG agree, for every architecture.

Logits are compared on the training graph and on unseen ones. The trainer keeps no logits, so it is compared by its
answers and their confidence.
"""

from pathlib import Path
from typing import Any

import kerf
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from kerf import pyg
from torch_geometric.data import Data
from torch_geometric.utils import coalesce, remove_self_loops, to_undirected

Arrays = dict[str, np.ndarray]
TOLERANCE = 1e-4
CASES: dict[str, dict[str, Any]] = {
    "gcn": {"gnn": "gcn", "feature_norm": "row"},
    "gcn-batch": {"gnn": "gcn", "layers": 3, "norm": "batch", "residual": True, "feature_norm": "standard", "directed": True},
    "gcn-weighted": {"gnn": "gcn", "weight_column": "edge_weight", "directed": True},
    "sage": {"gnn": "sage", "layers": 3, "norm": "layer", "residual": True},
    "sage-weighted": {"gnn": "sage", "weight_column": "edge_weight", "directed": True},
    "pool": {"gnn": "sage", "aggregator": "pool", "norm": "batch"},
    "gat": {"gnn": "gat", "heads": 4, "layers": 3, "residual": True},
    "skip-head": {"gnn": "gat", "heads": 2, "layers": 3, "norm": "layer", "skip": True, "head": True},
    "gin": {"gnn": "gin", "norm": "batch"},
    "gcnii": {"gnn": "gcnii", "layers": 4, "norm": "layer"},
    "quantile": {"gnn": "gcn", "feature_norm": "quantile"},
    "labels": {"gnn": "sage", "label_input": True, "skip": True},
    "mlp": {"gnn": "gcn", "student": "mlp", "student_epochs": 30},
    "number": {"gnn": "sage", "norm": "layer"},
    "tags": {"gnn": "sage", "norm": "layer"},
}


def random_graph(nodes: int, case: str) -> Arrays:
    """The features hint at one of four classes, and the last has a long tail. Every third node is for training."""
    random, place = np.random.default_rng(nodes), np.arange(nodes)
    classes = place % 4
    x = random.normal(size=(nodes, 12)) + np.eye(4, 12)[classes]
    x[:, -1] = np.exp(1.5 * x[:, -1])
    edges = np.unique(random.integers(0, nodes, (2, 2 * nodes)), axis=1)
    labels = {
        "number": np.exp(classes + random.normal(size=nodes)),
        "tags": np.eye(4)[classes] + np.eye(4)[(classes + 1) % 4] * (place % 5 == 0)[:, None],
    }
    graph = {"x": x.astype(np.float32), "edge_index": edges, "y": labels.get(case, classes)}
    graph |= {f"{split}_mask": place % 3 == i for i, split in enumerate(("train", "val", "test"))}
    if "weight_column" in CASES[case]:
        graph["edge_weight"] = random.uniform(0.1, 3, edges.shape[1]).astype(np.float32)
    return graph


def as_keywords(graph: Arrays) -> dict[str, Any]:
    """Only a table of edges can have weights."""
    if "edge_weight" not in graph:
        return {"dataset": Data(**{name: torch.from_numpy(array) for name, array in graph.items()})}
    sources, targets = graph["edge_index"]
    return {
        "nodes": pd.DataFrame({"id": range(len(graph["x"])), "x": list(graph["x"]), "label": graph["y"]}),
        "edges": pd.DataFrame({"source": sources, "target": targets, "edge_weight": graph["edge_weight"]}),
    }


def figures(table: pd.DataFrame) -> np.ndarray:
    """Return the numbers beside each answer. Those of amounts are logarithms, so that their errors are relative."""
    if "low" in table:
        return np.arcsinh(table[["prediction", "low", "high"]].to_numpy())
    return table.filter(regex="^(confidence$|p_)").to_numpy()


def inputs_of(graph: Arrays, about: dict[str, Any]) -> dict[str, torch.Tensor]:
    """Return the inputs of the ONNX graph, by name."""
    x, edges = torch.from_numpy(graph["x"]), torch.from_numpy(graph["edge_index"])
    edges, weights = remove_self_loops(edges, torch.from_numpy(graph["edge_weight"]) if "edge_weight" in graph else None)
    edges, weights = (coalesce if about.get("directed") else to_undirected)(edges, weights, num_nodes=len(x))
    inputs = {"x": x, "edge_index": edges} | ({} if weights is None else {"edge_weight": weights})
    if about["spec"].get("labels"):
        one_hot = graph["y"].astype(str)[:, None] == np.array(about["classes"])
        inputs["labels"] = torch.from_numpy(one_hot & graph["train_mask"][:, None]).float()
    return inputs


def by_pyg(module: torch.nn.Module, inputs: dict[str, torch.Tensor]) -> np.ndarray:
    x = torch.cat([inputs[name] for name in ("x", "labels") if name in inputs], 1)
    logits, about = module(x, inputs["edge_index"], inputs.get("edge_weight")).detach(), module.about
    if about.get("label_type") == "number":
        return np.hstack([torch.stack(pyg.amounts(logits, about["amount"]), 1).asinh(), logits])
    if about.get("label_type") == "tags":
        return np.hstack([pyg.tags(logits, about)[0], logits])
    return logits.numpy()


def predict_and_compare(run: kerf.Run, graph: Arrays, tolerance: float = TOLERANCE) -> pd.DataFrame:
    table = run.predict(**as_keywords(graph), logits=True, allow_drift=True, quiet=True)
    module = run.to_pyg()
    inputs, ours = inputs_of(graph, module.about), table.filter(like="logit_").to_numpy()
    session = onnxruntime.InferenceSession(run.folder / "model.onnx")
    by_onnx = np.hstack(session.run(None, {name: tensor.numpy() for name, tensor in inputs.items()}))
    if module.about.get("label_type") == "number":
        by_onnx[:, :3] = np.arcsinh(by_onnx[:, :3])
    if "label_type" in module.about:
        ours = np.hstack([figures(table), ours])
    # predict hides a training node's own label.
    compared = ~graph["train_mask"] if "labels" in inputs else slice(None)
    np.testing.assert_allclose(by_onnx[compared], ours[compared], rtol=0, atol=tolerance, equal_nan=False)
    np.testing.assert_allclose(by_pyg(module, inputs)[compared], ours[compared], rtol=0, atol=tolerance, equal_nan=False)
    return table


def exported(case: str, graph: Arrays, folder: Path) -> kerf.Run:
    flags = {"k": 4, "hidden": 32, "epochs": 30, "student": "none", "baselines": False} | CASES[case]
    run = kerf.fit(**as_keywords(graph), out=folder / "run", quiet=True, **flags)
    run.export(format="onnx", out=run.folder / "model.onnx", quiet=True)
    return run


@pytest.mark.parametrize("case", CASES)
def test_all_four_agree(case: str, tmp_path: Path) -> None:
    graph = random_graph(600, case)
    run = exported(case, graph, tmp_path)
    table = predict_and_compare(run, graph)
    trained = run.predictions.rename(columns={run.model_file().stem: "prediction"})
    np.testing.assert_allclose(figures(trained), figures(table), rtol=0, atol=TOLERANCE)
    if case != "number":
        assert trained.prediction.equals(table.prediction)
    for nodes in (1, 3, 1000):
        predict_and_compare(run, random_graph(nodes, case))


def test_pyg_refuses_a_model_of_several_tables() -> None:
    stored = Path(__file__).parent / "typed/teacher.safetensors"  # scripts/python-test puts it there
    with pytest.raises(ValueError, match="several tables"):
        pyg.load(stored)


def test_huge_attention_scores_do_not_overflow(tmp_path: Path) -> None:
    graph = random_graph(600, "gat")
    run = exported("gat", graph, tmp_path)
    predict_and_compare(run, graph | {"x": 300 * graph["x"].clip(-3, 3)}, tolerance=300 * 10 * TOLERANCE)
