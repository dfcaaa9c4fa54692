"""The benchmark's rows on recommendations."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from inference import Row, output
from measure import PEER_NAMES, ROOT, MissingData

MODEL = "--layers 1 --hidden 128 --embedding-size 32 --dropout 0.2 --lr 0.01 --epochs 12"
# LightGCN's authors report a Recall@20 of 0.182 after so many (github.com/gusye1234/LightGCN-PyTorch).
LIGHTGCN_EPOCHS = 1000


def gowalla() -> Path:
    path = Path(os.environ.get("KERF_DATA_DIR", ""), "gowalla/checkins.csv.gz")
    if not path.exists():
        raise MissingData("set KERF_DATA_DIR to a folder with gowalla/checkins.csv.gz")
    return path


def kerf(pairs: Path, *flags: object) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        output(ROOT / "bin/coordinator", "--task", "recommend", "--edges", pairs, "--out", scratch, *flags)
        return json.loads(Path(scratch, "summary.json").read_text())


def peer(name: str, *words: object) -> Any:
    command = [ROOT / "scripts/peer", name, ROOT / "scripts/bench/recommend_peer.py", *words]
    return json.loads(subprocess.check_output([str(word) for word in command]).splitlines()[-1])


def epoch(pairs: Path | None = None) -> Iterator[Row]:
    """The places get columns of noise: without any, the model would be too small to be worth timing."""
    pairs = pairs or gowalla()
    with tempfile.TemporaryDirectory() as scratch:
        nodes = Path(scratch, "places.csv")
        peer("pyg", "columns", pairs, nodes)
        ours = kerf(pairs, "--nodes", nodes, "--k", 10, "--baselines=false", *MODEL.split())["teacher"]["epoch_seconds"]
        theirs, name = min((peer(name, name, pairs, nodes, *MODEL.split())["epoch_seconds"], name) for name in PEER_NAMES)
    work = "Gowalla with 32 columns, recommending by SAGE 1×128: epoch"
    yield work, f"{ours:.3g} s", f"{PEER_NAMES[name]} {theirs:.3g} s", theirs / ours


def whole_command(pairs: Path | None = None) -> Iterator[Row]:
    pairs = pairs or gowalla()
    start = time.perf_counter()
    recall = kerf(pairs)["teacher"]["test"]["recall"]
    ours = time.perf_counter() - start
    each = peer("pyg", "lightgcn", pairs)["epoch_seconds"]
    theirs = LIGHTGCN_EPOCHS * each
    against = f"PyG's LightGCN {theirs:.0f} s, extrapolated from a few batches to {LIGHTGCN_EPOCHS} epochs of {each:.3g} s"
    yield f"Gowalla, to a test Recall@20 of {recall:.3f}: whole command", f"{ours:.0f} s", against, theirs / ours
