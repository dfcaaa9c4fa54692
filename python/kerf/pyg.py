"""The PyTorch Geometric module that a Kerf model file loads into.

    model, about = load("runs/cora/teacher.safetensors")
    logits = model(scale(x, about["scaling"]), edge_index)

For a number, `amounts(logits, about["amount"])` gives the answers in the label's units.
For tags, `tags(logits, about)` gives their probabilities, and which reach their thresholds.

The file stands alone, so it may be copied into a project that has no Kerf.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor
from torch_geometric.nn import GATConv, GCN2Conv, GCNConv, GINConv, SAGEConv
from torch_geometric.utils import scatter, to_torch_csr_tensor


@dataclass(frozen=True)
class Spec:
    """The "spec" entry of a model file's description."""

    architecture: str
    features: int
    classes: int
    layers: int
    hidden: int
    norm: str
    heads: int = 1
    aggregator: str = "mean"
    residual: bool = False
    skip: bool = False
    head: bool = False
    labels: int = 0  # input columns after the features, for the labels of training nodes
    alpha: float = 0.1
    theta: float = 0.5


def normalisation(spec: Spec) -> torch.nn.Module:
    return {"none": torch.nn.Identity, "batch": torch.nn.BatchNorm1d, "layer": torch.nn.LayerNorm}[spec.norm](spec.hidden)


def is_output(spec: Spec, index: int) -> bool:
    return index == spec.layers - 1 and not spec.head


def widths(spec: Spec, index: int) -> tuple[int, int]:
    return spec.features + spec.labels if index == 0 else spec.hidden, spec.classes if is_output(spec, index) else spec.hidden


def convolution(spec: Spec, index: int) -> torch.nn.Module:
    width, out = widths(spec, index)
    if spec.architecture == "gcn":
        return GCNConv(width, out)
    if spec.architecture == "sage":
        pool = spec.aggregator == "pool"
        return SAGEConv(width, out, aggr="max" if pool else "mean", project=pool)
    if spec.architecture == "gat":
        heads = 1 if is_output(spec, index) else spec.heads
        return GATConv(width, out // heads, heads)
    if spec.architecture == "gin":
        first, second = torch.nn.Linear(width, spec.hidden), torch.nn.Linear(spec.hidden, out)
        return GINConv(torch.nn.Sequential(first, normalisation(spec), torch.nn.ReLU(), second))
    return torch.nn.Linear(width, out)


def weighted_mean(edge_index: Tensor, edge_weight: Tensor, nodes: int) -> Tensor:
    """Return the adjacency on which SAGEConv's mean is the weighted mean."""
    targets = edge_index[1]
    relative = edge_weight / scatter(edge_weight, targets, dim_size=nodes, reduce="mean")[targets]
    return to_torch_csr_tensor(edge_index.flip(0), relative, size=nodes)


class Model(torch.nn.Module):
    """Convolutions with a norm and an activation between them. It has no dropout."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.convs = torch.nn.ModuleList(convolution(spec, index) for index in range(spec.layers))
        self.norms = torch.nn.ModuleList(normalisation(spec) for index in range(spec.layers) if not is_output(spec, index))
        self.lins = torch.nn.ModuleList(torch.nn.Linear(*widths(spec, index)) for index in range(spec.layers) if spec.skip)
        self.head = torch.nn.Linear(spec.hidden, spec.classes) if spec.head else torch.nn.Identity()
        self.activation = torch.nn.ELU() if spec.architecture == "gat" else torch.nn.ReLU()

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        """edge_index lists (source, target) columns without self loops or repeats."""
        graph = self.graph_arguments(len(x), edge_index, edge_weight)
        for index, conv in enumerate(self.convs):
            h = conv(x, *graph) + (self.lins[index](x) if self.lins else 0)
            if is_output(self.spec, index):
                return h
            x = self.activation(self.norms[index](h + x if self.spec.residual and index > 0 else h))
        return self.head(x)

    def graph_arguments(self, nodes: int, edge_index: Tensor, edge_weight: Tensor | None) -> list[Tensor]:
        if self.spec.architecture == "mlp":
            return []
        if edge_weight is not None and self.spec.architecture == "gcn":
            return [edge_index, edge_weight]
        if edge_weight is not None and self.spec.architecture == "sage" and self.spec.aggregator == "mean":
            return [weighted_mean(edge_index, edge_weight, nodes)]
        if edge_weight is not None and self.spec.architecture == "gin":
            return [to_torch_csr_tensor(edge_index.flip(0), edge_weight, size=nodes)]
        return [edge_index]


class GCNII(torch.nn.Module):
    """GCN2Conv layers between two linear ones, called as Model is."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.residual = spec.residual
        self.input = torch.nn.Linear(spec.features + spec.labels, spec.hidden)
        self.head = torch.nn.Linear(spec.hidden, spec.classes)
        self.convs = torch.nn.ModuleList(GCN2Conv(spec.hidden, spec.alpha, spec.theta, i + 1) for i in range(spec.layers))
        self.norms = torch.nn.ModuleList(normalisation(spec) for _ in range(spec.layers))
        self.lins = torch.nn.ModuleList(torch.nn.Linear(spec.hidden, spec.hidden) for _ in range(spec.layers) if spec.skip)

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        x = initial = self.input(x).relu()
        for index, conv in enumerate(self.convs):
            h = conv(x, initial, edge_index, edge_weight) + (self.lins[index](x) if self.lins else 0)
            x = self.norms[index](h + x if self.residual else h).relu()
        return self.head(x)


def build(spec: Spec) -> torch.nn.Module:
    return GCNII(spec) if spec.architecture == "gcnii" else Model(spec)


def load(path: str | Path) -> tuple[torch.nn.Module, dict[str, Any]]:
    """Return the model, ready to predict, and the file's description."""
    with safe_open(path, "pt") as file:
        about = json.loads(file.metadata()["kerf.model"])
    if "schema" in about["spec"]:
        raise ValueError(f"{path} is a model of several tables, whose input is a graph that Kerf makes of them; use `predict`")
    model = build(Spec(**about["spec"]))
    tensors = load_file(path)
    for name in [name for name, tensor in tensors.items() if tensor.dtype == torch.int8]:
        tensors[name] = tensors[name] * tensors.pop(f"{name}_scale")[:, None]
    model.load_state_dict(tensors)
    return model.eval(), about


def scale(x: Tensor, scaling: dict[str, Any]) -> Tensor:
    """Normalise features as training did."""
    x = x.clone()
    for curve in scaling.get("curves", []):
        knots, values, feature = x.new_tensor(curve["from"]), x.new_tensor(curve["to"]), curve["feature"]
        shares = ((x[:, feature, None] - knots[:-1]) / knots.diff()).clamp(0, 1)
        x[:, feature] = values[0] + shares @ values.diff()
    if scaling.get("rows"):
        x = torch.nn.functional.normalize(x, p=1)
    return (x - x.new_tensor(scaling.get("mean", 0))) * x.new_tensor(scaling.get("scale", 1))


def load_scaling(path: str | Path) -> torch.nn.Module:
    """Return the model with `scale` before it, and the file's description as its `about`."""
    model, about = load(path)
    model.about = about
    model.register_forward_pre_hook(scale_first_input, with_kwargs=True)
    return model


def scale_first_input(
    model: torch.nn.Module, inputs: tuple[Any, ...], named: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    def scaled(x: Tensor) -> Tensor:
        features = model.about["spec"]["features"]  # labels may follow them
        return torch.cat([scale(x[:, :features], model.about["scaling"]), x[:, features:]], 1)

    if not inputs:
        return inputs, named | {"x": scaled(named["x"])}
    return (scaled(inputs[0]), *inputs[1:]), named


def amounts(outputs: Tensor, fit: dict[str, Any]) -> tuple[Tensor, Tensor, Tensor]:
    """Return the amounts that a model's outputs stand for, and the two ends of their 90% intervals."""

    def amount(margin: float, gain: float) -> Tensor:
        value = (outputs[:, 0].double() + margin) * fit["deviation"] + fit["mean"]
        return (gain * (fit["knee"] * value.sinh() if "knee" in fit else value)).clamp(fit["least"], fit["most"])

    answer, (below, above) = amount(0, fit["gain"]), fit.get("margins", (torch.nan, torch.nan))
    return answer, amount(below, 1).minimum(answer), amount(above, 1).maximum(answer)


def tags(logits: Tensor, about: dict[str, Any]) -> tuple[Tensor, Tensor]:
    """Return each tag's calibrated probability, and whether the node is said to have it."""
    probabilities = (logits / about.get("temperature", 1)).sigmoid()
    return probabilities, probabilities >= logits.new_tensor(about["thresholds"])
