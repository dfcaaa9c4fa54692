"""A typed graph and its model in PyG, for oracle.py. Every layer is a HeteroConv."""

from dataclasses import dataclass

import torch
from kerf.pyg import Spec, normalisation
from torch import Tensor
from torch.nn import Linear, Module, ModuleDict
from torch_geometric.nn import GATConv, GINConv, HeteroConv, SAGEConv
from torch_geometric.utils import coalesce, scatter, to_torch_csr_tensor

# Beside the examples: a type with sparse features, one that only that type hears, and one that reaches no example.
FEATURES, ROWS = (5, 20, 3, 2), (24, 30, 6, 4)
# From and to. Two relations join the same types, and one joins a type to itself.
RELATIONS = ((1, 0), (1, 0), (0, 0), (0, 1), (2, 1), (1, 2), (0, 3))
SCHEMA = {
    "types": [{"name": f"type{index}", "features": width} for index, width in enumerate(FEATURES)],
    "relations": [{"name": f"relation{index}", "from": ends[0], "to": ends[1]} for index, ends in enumerate(RELATIONS)],
}
EDGE_TYPES = [(str(source), str(index), str(target)) for index, (source, target) in enumerate(RELATIONS)]


@dataclass(frozen=True)
class TypedSpec(Spec):
    """That of a model of SCHEMA."""


def random_relations(weighted: bool) -> dict[str, Tensor]:
    """Return the features of the types after the first, and the edges. Each type's last node has none."""
    graph = {f"x_{index}": torch.randn(ROWS[index], FEATURES[index]) for index in range(1, len(ROWS))}
    graph["x_1"] *= torch.rand_like(graph["x_1"]) < 0.2
    for index, (source, target) in enumerate(RELATIONS):
        edges = torch.stack([torch.randint(ROWS[end] - 1, (40,)) for end in (source, target)])
        edges = coalesce(edges[:, (edges[0] != edges[1]) | (source != target)])
        graph[f"edge_index_{index}"] = edges
        if weighted and index % 2 == 0:
            graph[f"edge_weight_{index}"] = torch.rand(edges.shape[1]) * 3 + 0.1
    return graph


def adjacency(graph: dict[str, Tensor], relation: int) -> Tensor:
    """Return a relation's edges. With weights, that is the matrix on which SAGEConv's mean is the weighted mean."""
    edges = graph[f"edge_index_{relation}"]
    if f"edge_weight_{relation}" not in graph:
        return edges
    weights, (source, target) = graph[f"edge_weight_{relation}"].double(), RELATIONS[relation]
    relative = weights / scatter(weights, edges[1], reduce="mean")[edges[1]]
    return to_torch_csr_tensor(edges.flip(0), relative, size=(ROWS[target], ROWS[source]))


def typed_inputs(graph: dict[str, Tensor]) -> tuple[object, ...]:
    features = {str(index): graph[f"x_{index}" if index else "x"].double() for index in range(len(ROWS))}
    return features, {edge_type: adjacency(graph, index) for index, edge_type in enumerate(EDGE_TYPES)}


def message(spec: Spec) -> Module:
    both = (spec.hidden, spec.hidden)
    if spec.architecture == "gat":
        return GATConv(both, spec.hidden // spec.heads, spec.heads, add_self_loops=False, bias=False)
    if spec.architecture == "gin":
        return GINConv(torch.nn.Sequential(Linear(*both), normalisation(spec), torch.nn.ReLU(), Linear(*both, bias=False)))
    pool = spec.aggregator == "pool"
    return SAGEConv(both, spec.hidden, aggr="max" if pool else "mean", project=pool, root_weight=False, bias=False)


class TypedModel(Module):
    """Has only the modules that can reach the examples, under Kerf's names. It has no dropout."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.residual, hidden = spec.residual, spec.hidden
        needed = [{"0"}]  # the types of each state, the input's first
        for _ in range(spec.layers):
            needed.insert(0, needed[0] | {source for source, _, target in EDGE_TYPES if target in needed[0]})
        states = [sorted(types) for types in needed]
        self.inputs = ModuleDict({t: Linear(FEATURES[int(t)], hidden) for t in states[0]})
        self.norms = torch.nn.ModuleList(ModuleDict({t: normalisation(spec) for t in types}) for types in states)
        self.roots = torch.nn.ModuleList(ModuleDict({t: Linear(hidden, hidden) for t in types}) for types in states[1:])
        self.convs = torch.nn.ModuleList(
            ModuleDict({name: message(spec) for _, name, target in EDGE_TYPES if target in types}) for types in states[1:]
        )
        self.head = Linear(hidden, spec.classes)
        self.activation = torch.nn.ELU() if spec.architecture == "gat" else torch.nn.ReLU()

    def forward(self, x: dict[str, Tensor], edges: dict[tuple[str, str, str], Tensor]) -> Tensor:
        h = {t: self.activation(self.norms[0][t](linear(x[t]))) for t, linear in self.inputs.items()}
        for convs, roots, norms in zip(self.convs, self.roots, self.norms[1:], strict=True):
            heard = HeteroConv({EDGE_TYPES[int(name)]: conv for name, conv in convs.items()}, aggr="sum")(h, edges)
            h = {t: self.activation(norms[t](heard[t] + root(h[t]) + self.residual * h[t])) for t, root in roots.items()}
        return self.head(h["0"])

    def biases_before_norms(self) -> list[Tensor]:
        return [linear.bias for linears in (self.inputs, *self.roots) for linear in linears.values()]
