"""The benchmark's row on the time to an accuracy: Kerf with no recipe given, beside a peer with the tuned one."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from inference import Row, output
from measure import PEER_NAMES, ROOT, graph


def peer_to(accuracy: float, name: str, data: Path) -> tuple[float, str]:
    """Return the seconds until the peer has that validation accuracy or its recipe ends, and how it then stands."""
    launcher = ROOT / "scripts/peer"
    output(launcher, name, "-c", "")  # installs it, outside the time
    start = time.perf_counter()
    text = subprocess.check_output([launcher, name, ROOT / "scripts/bench/tuned_peer.py", name, data, str(accuracy)])
    seconds, found = time.perf_counter() - start, json.loads(text.splitlines()[-1])
    short = "" if found["val_accuracy"] >= accuracy else ", and never gets there"
    return seconds, f"{PEER_NAMES[name]} {seconds:.0f} s, test {found['test_accuracy']:.1%}{short}"


def time_to_accuracy() -> Iterator[Row]:
    data = graph("computers.npz")
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        output(ROOT / "bin/coordinator", "--dataset", data, "--out", scratch)
        seconds, teacher = time.perf_counter() - start, json.loads(Path(scratch, "summary.json").read_text())["teacher"]
    theirs, against = min(peer_to(teacher["val_accuracy"], name, data) for name in PEER_NAMES)
    work = f"Amazon Computers, to {teacher['val_accuracy']:.1%} on validation: whole command, with race and student"
    yield work, f"{seconds:.0f} s, test {teacher['test_accuracy']:.1%}", against, theirs / seconds
