"""The benchmark's row on the time to an accuracy: Kerf with no recipe given, beside a peer with the tuned one."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import PEER_NAMES, Row, graph, run_script, train


def peer_to(accuracy: float, name: str, data: Path) -> tuple[float, str]:
    """Return the seconds until the peer has that validation accuracy or its recipe ends, and how it then stands."""
    found, seconds = run_script(name, "tuned_peer.py", name, data, accuracy)
    short = "" if found["val_accuracy"] >= accuracy else ", and never gets there"
    return seconds, f"{PEER_NAMES[name]} {seconds:.0f} s, test {found['test_accuracy']:.1%}{short}"


def time_to_accuracy() -> Iterator[Row]:
    data = graph("computers.npz")
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        teacher = train(Path(scratch), "--dataset", data)["teacher"]
        seconds = time.perf_counter() - start
    theirs, against = min(peer_to(teacher["val_accuracy"], name, data) for name in PEER_NAMES)
    work = f"Amazon Computers, to {teacher['val_accuracy']:.1%} on validation: whole command, with race and student"
    yield work, f"{seconds:.0f} s, test {teacher['test_accuracy']:.1%}", against, theirs / seconds
