"""The benchmark's row on --task edge. The peers are given the graph of rows and the features that Kerf made."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Row, epoch_row, output, run_script, train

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
    with tempfile.TemporaryDirectory() as scratch:
        payments, run, model, graph = (Path(scratch, name) for name in ("payments.csv", "run", "rows.onnx", "rows.npz"))
        write_payments(payments, count)
        flags = "--task edge --label-column fraud --time-column time --label-delay 0 --recipe none --k 10 --student none"
        ours = train(run, "--edges", payments, "--baselines=false", *flags.split(), *MODEL.split())
        output(ROOT / "bin/coordinator", "export", run, "--format", "onnx", "--out", model)
        run_script("pyg", "rows_graph.py", f"{model}.parquet", run / "predictions.csv", graph)
        work = f"{count:,} dated payments, a label each, SAGE 2×128: epoch"
        yield epoch_row(work, ours, "peers.py", "--dataset", graph, *MODEL.split())
