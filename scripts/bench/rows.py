"""The benchmark's row on --task edge. The peers are given the graph of rows and the features that Kerf made."""

import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from inference import Row, output
from measure import PEER_NAMES, ROOT

MODEL = "--gnn sage --layers 2 --hidden 128 --norm none --dropout 0.5 --lr 0.01 --epochs 12 --eval-every 1000"


def write_payments(path: Path, count: int) -> None:
    """Merchants have heavy-tailed degrees, and one in twenty has most of the fraud."""
    rng = random.Random(0)
    popularity = [rng.paretovariate(1.5) for _ in range(count // 200)]
    with path.open("w") as table:
        table.write("customer,merchant,time,amount,fraud\n")
        for time, merchant in enumerate(rng.choices(range(len(popularity)), popularity, k=count)):
            fraud = rng.random() < (0.01 if merchant % 20 else 0.3)
            table.write(f"c{rng.randrange(count // 40)},m{merchant},{time},{rng.lognormvariate(3, 1):.2f},{fraud:d}\n")


def epoch(count: int = 300_000) -> Iterator[Row]:
    coordinator, peer = ROOT / "bin/coordinator", ROOT / "scripts/peer"
    with tempfile.TemporaryDirectory() as scratch:
        payments, run, model, graph = (Path(scratch, name) for name in ("payments.csv", "run", "rows.onnx", "rows.npz"))
        write_payments(payments, count)
        flags = "--task edge --label-column fraud --time-column time --label-delay 0 --recipe none --k 10 --student none"
        output(coordinator, "--edges", payments, "--out", run, "--baselines=false", *flags.split(), *MODEL.split())
        ours = json.loads((run / "summary.json").read_text())["teacher"]["epoch_seconds"]
        output(coordinator, "export", run, "--format", "onnx", "--out", model)
        output(peer, "pyg", ROOT / "scripts/bench/rows_graph.py", f"{model}.parquet", run / "predictions.csv", graph)

        def seconds(name: str) -> float:
            printed = output(peer, name, ROOT / "scripts/bench/peers.py", name, "--dataset", graph, *MODEL.split())
            return float(json.loads(printed.splitlines()[-1])["epoch_seconds"])

        theirs, name = min((seconds(name), name) for name in PEER_NAMES)
    work = f"{count:,} dated payments, a label each, SAGE 2×128: epoch"
    yield work, f"{ours:.3g} s", f"{PEER_NAMES[name]} {theirs:.3g} s", theirs / ours
