"""Write what PyG computes for small models, for worker/internal/engine/oracle_test.go.

    python scripts/oracle.py worker/internal/engine/testdata

Each case is a safetensors file. It holds the graph, the loss of each of ten Adam
steps, and the logits before and after them. Under each name of the state_dict it
stacks three tensors: the first weights, their gradient, and the last weights. The
"gradient" of a running statistic is the statistic of the first batch.
Where the labels are numbers or tags, `y` only marks the training nodes, and `targets` has them.
A typed graph has `x_TYPE` after the first type, and `edge_index_RELATION` for `edge_index`.
A teacher is the same model with its first weights times TEACHER.
PyG works in float64, and the results are rounded to float32.

    python scripts/oracle.py --sampled-softmax internal/task/testdata

writes instead the loss of recommendations and its gradient, for some outputs and their pairs.
"""

import argparse
import copy
import json
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from kerf.pyg import Spec, build, is_output
from oracle_typed import SCHEMA, TypedModel, TypedSpec, random_relations, typed_inputs
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional
from torch_geometric.utils import coalesce, remove_self_loops, to_undirected

NODES, STEPS, RATE, DECAY, MOMENTUM = 24, 10, 0.01, 5e-4, 0.1
TEACHER, ALPHA, TEMPERATURE, BEND = -1.5, 0.7, 2, 0.8
SCALE = {"knee": 2, "mean": 0.3, "deviation": 1.5}


@dataclass(frozen=True)
class Case:
    name: str
    spec: Spec
    density: float = 1
    directed: bool = False
    weighted: bool = False
    labels: str = ""  # classes, or else "number" or "tags"
    taught: bool = False


def cases() -> Iterator[Case]:
    gcn = Spec("gcn", features=5, classes=3, layers=3, hidden=8, norm="none")
    sage = replace(gcn, architecture="sage")
    kinds = {
        "gcn": gcn,
        "sage": sage,
        "pool": replace(sage, aggregator="pool"),
        "gat": replace(gcn, architecture="gat", heads=2),
        "mlp": replace(gcn, architecture="mlp"),
    }
    for name, spec in kinds.items():
        yield Case(f"{name}-sparse-directed", replace(spec, features=20, layers=2), density=0.1, directed=True)
        yield Case(f"{name}-batch", replace(spec, norm="batch", residual=True))
        yield Case(f"{name}-layer", replace(spec, norm="layer", residual=name != "gcn"))
    yield Case("gcn-weighted", replace(gcn, residual=True), weighted=True)
    yield Case("gcn-weighted-directed", gcn, weighted=True, directed=True)
    yield Case("sage-weighted-directed", sage, weighted=True, directed=True)
    for name in ("gin", "gcnii"):
        spec = replace(gcn, architecture=name, alpha=0.3, theta=1.5)
        yield Case(f"{name}-sparse-directed", replace(spec, features=20, layers=2), density=0.1, directed=True)
        yield Case(f"{name}-weighted-batch", replace(spec, norm="batch", residual=True), weighted=True)
    yield Case("gcn-skip-head", replace(gcn, norm="batch", skip=True, head=True))
    yield Case("gat-skip-head-sparse", replace(kinds["gat"], features=20, norm="layer", skip=True, head=True), density=0.1)
    yield Case("sage-skip", replace(sage, skip=True, residual=True))
    for labels, outputs in (("number", 1), ("tags", 5)):
        spec = replace(sage, classes=outputs, layers=2, norm="layer")
        yield Case(f"sage-{labels}", spec, labels=labels)
        yield Case(f"sage-{labels}-taught", spec, labels=labels, taught=True)
    typed = TypedSpec("sage", features=5, classes=3, layers=3, hidden=8, norm="layer")
    yield Case("typed-sage-weighted", typed, weighted=True)
    yield Case("typed-gcn-batch", replace(typed, architecture="gcn", layers=2, norm="batch", residual=True))
    yield Case("typed-pool", replace(typed, aggregator="pool", layers=2, norm="none"))
    yield Case("typed-gat", replace(typed, architecture="gat", heads=2, layers=2, residual=True))
    yield Case("typed-gin", replace(typed, architecture="gin", layers=2))


def random_graph(case: Case) -> dict[str, Tensor]:
    """The last node has no edges, and a label of -1 keeps a node out of training."""
    edges, _ = remove_self_loops(torch.randint(NODES - 1, (2, 2 * NODES)))
    edges, weights = (coalesce if case.directed else to_undirected)(edges, torch.rand(edges.shape[1]) * 3 + 0.1)
    shape = (NODES, case.spec.features)
    graph = {
        "x": torch.randn(shape) * (torch.rand(shape) < case.density),
        "y": torch.randint(-1, case.spec.classes, (NODES,)),
        "edge_index": edges,
    }
    if case.labels:
        amounts, tags = 3 * torch.randn(NODES, 1) ** 3, torch.rand(NODES, case.spec.classes) < 0.3
        graph |= {"y": torch.randint(-1, 2, (NODES,)).clamp(max=0), "targets": amounts if case.labels == "number" else tags}
    if isinstance(case.spec, TypedSpec):
        del graph["edge_index"]
        return graph | random_relations(case.weighted)
    return graph | {"edge_weight": weights} if case.weighted else graph


def random_model(spec: Spec) -> torch.nn.Module:
    """Every tensor is moved off its usual start, so that each one matters."""
    model = TypedModel(spec) if isinstance(spec, TypedSpec) else build(spec)
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point() and not name.endswith("eps"):
            tensor += 0.4 * torch.rand_like(tensor) - 0.2
    if isinstance(model, TypedModel):
        for bias in model.biases_before_norms() if spec.norm == "batch" else []:
            bias.requires_grad_(False).zero_()
        return model.double()
    for skip in model.lins:  # Kerf trains no second bias
        skip.bias.requires_grad_(False).zero_()
    if spec.norm == "batch":
        for name, bias in model.convs.named_parameters():
            layer, local = name.split(".", 1)
            ends_hidden_layer = local in ("bias", "lin_l.bias", "nn.3.bias") and not is_output(spec, int(layer))
            if ends_hidden_layer or local == "nn.0.bias":  # batch norm cancels these
                bias.requires_grad_(False).zero_()
    return model.double()


def snapshot(model: torch.nn.Module) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in model.state_dict().items()}


def gradients(model: torch.nn.Module, first: dict[str, Tensor]) -> dict[str, Tensor]:
    found = {name: first[name] + (now - first[name]) / MOMENTUM for name, now in model.named_buffers()}
    for name, weight in model.named_parameters():
        found[name] = torch.zeros_like(weight) if weight.grad is None else weight.grad.clone()
    return found


def loss(case: Case, graph: dict[str, Tensor], outputs: Tensor, taught: Tensor) -> Tensor:
    if not case.labels:
        return functional.cross_entropy(outputs, graph["y"], ignore_index=-1)
    own, targets = outputs[graph["y"] == 0], graph["targets"][graph["y"] == 0].double()
    if case.labels == "number":
        scaled = (torch.asinh(targets / SCALE["knee"]) - SCALE["mean"]) / SCALE["deviation"]
        hard, soft = functional.huber_loss(own, scaled, delta=BEND), functional.huber_loss(outputs, taught, delta=BEND)
    else:
        hard = functional.binary_cross_entropy_with_logits(own, targets, reduction="sum") / len(own)
        teacher, student = (torch.distributions.Bernoulli(logits=logits / TEMPERATURE) for logits in (taught, outputs))
        soft = TEMPERATURE**2 * torch.distributions.kl_divergence(teacher, student).sum() / NODES
    return (1 - ALPHA) * hard + ALPHA * soft if case.taught else hard


def teacher_of(model: torch.nn.Module) -> torch.nn.Module:
    teacher = copy.deepcopy(model).requires_grad_(False).eval()
    for weight in teacher.parameters():
        weight *= TEACHER
    return teacher


def inputs_of(case: Case, graph: dict[str, Tensor]) -> tuple[object, ...]:
    if isinstance(case.spec, TypedSpec):
        return typed_inputs(graph)
    return graph["x"].double(), graph["edge_index"], graph["edge_weight"].double() if case.weighted else None


def train(case: Case) -> dict[str, Tensor]:
    graph, model = random_graph(case), random_model(case.spec)
    inputs = inputs_of(case, graph)
    optimiser = torch.optim.Adam(model.parameters(), lr=RATE, weight_decay=DECAY)
    states, losses, logits = [snapshot(model)], [], [model.eval()(*inputs)]
    taught = teacher_of(model)(*inputs)
    for step in range(STEPS):
        optimiser.zero_grad()
        losses.append(loss(case, graph, model.train()(*inputs), taught))
        losses[-1].backward()
        if step == 0:
            states.append(gradients(model, states[0]))
        optimiser.step()
    states.append(snapshot(model))
    logits.append(model.eval()(*inputs))
    stacked = {name: torch.stack([state[name] for state in states]) for name in states[0]}
    return graph | stacked | {"losses": torch.stack(losses), "logits": torch.stack(logits)}


def well_conditioned(case: Case) -> dict[str, Tensor]:
    """Draw again when a gradient cancels its weight's decay: Adam would magnify float32's rounding of it."""
    while True:
        tensors = train(case)
        pulls = torch.cat([(t[1] + DECAY * t[0]).flatten() for name, t in tensors.items() if "." in name])
        if pulls[pulls != 0].abs().min() > 1e-7:
            return tensors


def drawn(seed: int, step: int, node: int, place: int, choices: int) -> int:
    """Kerf's negative sample, by the arithmetic of internal/keyed."""
    pairing, key = 6, seed
    for counter in (0, pairing, step, node):
        key = (key + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
        key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        key = (key ^ key >> 27) * 0x94D049BB133111EB % 2**64
        key ^= key >> 31
    bits = ((key >> 32) + place * 0x9E3779B1) % 2**32
    bits = (bits ^ bits >> 16) * 0x7FEB352D % 2**32
    return (bits ^ bits >> 15) * 0x846CA68B % 2**32 * choices >> 32


def sampled_softmax() -> dict[str, object]:
    """Each pair is a cross-entropy among its target and its source's negative samples. One source's products are large."""
    torch.manual_seed(0)
    seed, step, negatives = 5, 3, 32
    targets, candidates = [[4, 7, 8], [], [5], [4, 11]], [4, 5, 7, 8, 9, 10, 11]
    outputs = torch.randn(12, 3).double()
    outputs[3] *= 16
    outputs.requires_grad_()
    rows = []
    for source, own in enumerate(targets):
        samples = [candidates[drawn(seed, step, source, place, len(candidates))] for place in range(negatives)]
        rows += [outputs[[target, *samples]] @ outputs[source] for target in own]
    loss = torch.nn.functional.cross_entropy(torch.stack(rows), torch.zeros(len(rows), dtype=torch.long))
    (gradient,) = torch.autograd.grad(loss, outputs)
    given = {"seed": seed, "step": step, "targets": targets, "candidates": candidates, "outputs": outputs.tolist()}
    return given | {"loss": loss.item(), "gradient": gradient.tolist()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sampled-softmax", action="store_true")
    flags = parser.parse_args()
    folder = flags.folder
    if flags.sampled_softmax:
        (folder / "sampled-softmax.json").write_text(json.dumps(sampled_softmax()) + "\n")
        return
    warnings.filterwarnings("ignore", "Sparse")
    for seed, case in enumerate(cases()):
        torch.manual_seed(seed)
        tensors = {name: tensor.detach().float().contiguous() for name, tensor in well_conditioned(case).items()}
        spec = asdict(case.spec) | ({"schema": SCHEMA} if isinstance(case.spec, TypedSpec) else {})
        about = {"spec": spec, "directed": case.directed, "rate": RATE, "decay": DECAY}
        if case.labels:
            task = {"labelType": case.labels, "scale": SCALE, "bend": BEND, "alpha": ALPHA, "temperature": TEMPERATURE}
            about |= {"task": task, "teacher": TEACHER * case.taught}
        save_file(tensors, folder / f"{case.name}.safetensors", {"case": json.dumps(about)})


if __name__ == "__main__":
    main()
