"""Run Kerf or a peer once, and measure it from outside."""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
GRAPHS = ROOT / ".cache" / "graphs"
ONLY_A_TEACHER = "--student none --baselines=false"
AS_THE_PEERS = "--input-dropout 0 --attn-dropout 0 --weight-decay 0 --feature-norm none --residual=false --patience 0"
PEER_NAMES = {"dgl": "DGL", "pyg": "PyG"}
REAL = {"cora.npz": "planetoid", "physics.npz": "npz/coauthor_physics.npz", "computers.npz": "npz/amazon_computers.npz"}

Row = tuple[str, str, str, float]  # the work, Kerf's figure, what it is held against, how many times better Kerf is


class MissingData(Exception):
    pass


@dataclass
class Measured:
    name: str
    epoch_seconds: float
    wall_seconds: float
    peak_mib: float = 0  # Kerf: the PSS of all its processes together; a peer: its RSS
    largest_worker_mib: float = 0
    startup_seconds: float = 0  # until the first epoch begins
    last_loss: float = 0
    read_bytes: float = 0  # of scratch files, in an epoch
    written_bytes: float = 0


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True, stderr=subprocess.STDOUT)


def train(run: Path, *words: object) -> Any:
    """Return the summary of a run with these flags."""
    output(ROOT / "bin/coordinator", "--out", run, *words)
    return json.loads((run / "summary.json").read_text())


@functools.cache
def launcher(peer: str) -> list[object]:
    """Return the command that runs Python with a peer, which is by then installed, so that no time includes that."""
    command: list[object] = [ROOT / "scripts/peer", peer]
    output(*command, "-c", "")
    return command


def run_script(peer: str, script: str, *words: object) -> tuple[Any, float]:
    """Run one of this folder's scripts with a peer. Return the JSON of its last line, if it prints any, and its seconds."""
    command = [str(word) for word in (*launcher(peer), ROOT / "scripts/bench" / script, *words)]
    start = time.perf_counter()
    lines = subprocess.check_output(command).splitlines()
    return json.loads(lines[-1]) if lines else None, time.perf_counter() - start


def epoch_row(work: str, summary: Any, script: str, *words: object, peers: Iterable[str] = PEER_NAMES) -> Row:
    """Hold a run's epoch against that of the fastest peer, whose name is the script's first argument."""
    ours = summary["teacher"]["epoch_seconds"]
    theirs, name = min((run_script(name, script, name, *words)[0]["epoch_seconds"], name) for name in peers)
    return work, f"{ours:.3g} s", f"{PEER_NAMES[name]} {theirs:.3g} s", theirs / ours


def given_data(name: str) -> Path:
    path = Path(os.environ.get("KERF_DATA_DIR", ""), name)
    if not path.exists():
        raise MissingData(f"set KERF_DATA_DIR to a folder with {name}")
    return path


def graph(name: str) -> Path:
    path = GRAPHS / name
    if not path.exists():
        source = given_data(REAL[name]) if name in REAL else path.stem
        GRAPHS.mkdir(parents=True, exist_ok=True)
        run_script("pyg", "graphs.py", source, path)
    return path


@functools.cache
def peer(name: str, data: str, flags: str) -> Measured:
    found, seconds = run_script(name, "peers.py", name, "--dataset", graph(data), *flags.split())
    return Measured(PEER_NAMES[name], found["epoch_seconds"], seconds, found["peak_mib"])


def family_pss(pid: int) -> list[float]:
    """The PSS in MiB of a process, then of its descendants. Reading it slows them."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    except OSError:  # it has just ended
        return [0]
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
    return [own] + [size for child in children for size in family_pss(child)]


@functools.cache
def kerf(data: str, flags: str, watch_memory: bool = False, parts: int = 10) -> Measured:
    """Kerf's real path: ten parts, a worker process per core, exact mode. Only the teacher is trained."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        run, metrics = Path(scratch, "run"), Path(scratch, "run/metrics.jsonl")
        command = [str(ROOT / "bin/coordinator"), "--dataset", str(graph(data)), "--out", str(run)]
        command += f"--k {parts} {ONLY_A_TEACHER} {AS_THE_PEERS} {flags}".split()
        result, first_epoch_ended, start = Measured("Kerf", 0, 0), 0.0, time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        while process.poll() is None:
            if not first_epoch_ended and metrics.exists() and metrics.stat().st_size:
                first_epoch_ended = time.perf_counter() - start
            if watch_memory:
                sizes = family_pss(process.pid)
                result.peak_mib = max(result.peak_mib, sum(sizes))
                result.largest_worker_mib = max([result.largest_worker_mib, *sizes[1:]])
            time.sleep(0.02)
        result.wall_seconds = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{log.read()}")
        summary = json.loads((run / "summary.json").read_text())
        epochs = [json.loads(line) for line in metrics.read_text().splitlines()]
        result.epoch_seconds, result.last_loss = summary["teacher"]["epoch_seconds"], epochs[-1]["loss"]
        result.startup_seconds = first_epoch_ended - epochs[0]["seconds"]
        result.read_bytes = sum(worker.get("scratch_read_bytes", 0) for worker in summary["workers"]) / len(epochs)
        result.written_bytes = sum(worker.get("scratch_written_bytes", 0) for worker in summary["workers"]) / len(epochs)
        return result


def on_two_hosts(data: str, flags: str, rate: str) -> dict[str, float]:
    """The figures of hosts.py."""
    if subprocess.run(["unshare", "--map-root-user", "--net", "true"], check=False).returncode:
        raise MissingData("this system allows no network namespaces")
    command = [sys.executable, str(ROOT / "scripts/bench/hosts.py"), str(ROOT / "bin"), rate, "--dataset", str(graph(data))]
    command += f"{ONLY_A_TEACHER} {AS_THE_PEERS} {flags}".split()
    figures: dict[str, float] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return figures
