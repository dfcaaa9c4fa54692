"""The benchmark's rows on recommendations."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import Row, epoch_row, given_data, run_script, train

PEER, GOWALLA = "recommend_peer.py", "gowalla/checkins.csv.gz"
MODEL = "--layers 1 --hidden 128 --embedding-size 32 --dropout 0.2 --lr 0.01 --epochs 12"
# LightGCN's authors report a Recall@20 of 0.182 after so many (github.com/gusye1234/LightGCN-PyTorch).
LIGHTGCN_EPOCHS = 1000


def kerf(pairs: Path, *flags: object) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        return train(Path(scratch), "--task", "recommend", "--edges", pairs, *flags)


def epoch(pairs: Path | None = None) -> Iterator[Row]:
    """The places get columns of noise: without any, the model would be too small to be worth timing."""
    pairs = pairs or given_data(GOWALLA)
    with tempfile.TemporaryDirectory() as scratch:
        nodes = Path(scratch, "places.csv")
        run_script("pyg", PEER, "columns", pairs, nodes)
        ours = kerf(pairs, "--nodes", nodes, "--k", 10, "--baselines=false", *MODEL.split())
        yield epoch_row("Gowalla with 32 columns, recommending by SAGE 1×128: epoch", ours, PEER, pairs, nodes, *MODEL.split())


def whole_command(pairs: Path | None = None) -> Iterator[Row]:
    pairs = pairs or given_data(GOWALLA)
    start = time.perf_counter()
    recall = kerf(pairs)["teacher"]["test"]["recall"]
    ours = time.perf_counter() - start
    each = run_script("pyg", PEER, "lightgcn", pairs)[0]["epoch_seconds"]
    theirs = LIGHTGCN_EPOCHS * each
    against = f"PyG's LightGCN {theirs:.0f} s, extrapolated from a few batches to {LIGHTGCN_EPOCHS} epochs of {each:.3g} s"
    yield f"Gowalla, to a test Recall@20 of {recall:.3f}: whole command", f"{ours:.0f} s", against, theirs / ours
