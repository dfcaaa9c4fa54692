"""Run Kerf or a peer once, and measure it from outside."""

import functools
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GRAPHS = ROOT / ".cache" / "graphs"
PEER_NAMES = {"dgl": "DGL", "pyg": "PyG"}
REAL = {"cora.npz": "planetoid", "physics.npz": "npz/coauthor_physics.npz", "computers.npz": "npz/amazon_computers.npz"}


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


def graph(name: str) -> Path:
    path = GRAPHS / name
    if not path.exists():
        if name in REAL and "KERF_DATA_DIR" not in os.environ:
            raise MissingData(f"set KERF_DATA_DIR to a folder with {REAL[name]}")
        source = Path(os.environ["KERF_DATA_DIR"], REAL[name]) if name in REAL else path.stem
        GRAPHS.mkdir(parents=True, exist_ok=True)
        subprocess.run([ROOT / "scripts/peer", "pyg", ROOT / "scripts/bench/graphs.py", source, path], check=True)
    return path


@functools.cache
def peer(name: str, data: str, flags: str) -> Measured:
    launcher = [str(ROOT / "scripts/peer"), name]
    subprocess.run([*launcher, "-c", ""], check=True)  # installs it, outside the time
    command = [*launcher, str(ROOT / "scripts/bench/peers.py"), name, "--dataset", str(graph(data)), *flags.split()]
    start = time.perf_counter()
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])
    return Measured(PEER_NAMES[name], found["epoch_seconds"], time.perf_counter() - start, found["peak_mib"])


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
def kerf(data: str, flags: str, watch_memory: bool = False) -> Measured:
    """Kerf's real path: ten parts, a worker process per core, exact mode. Only the teacher is trained."""
    as_the_peers = "--input-dropout 0 --attn-dropout 0 --weight-decay 0 --feature-norm none --residual=false --patience 0"
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        run, metrics = Path(scratch, "run"), Path(scratch, "run/metrics.jsonl")
        command = [str(ROOT / "bin/coordinator"), "--dataset", str(graph(data)), "--out", str(run)]
        command += f"--k 10 --student none --baselines=false {as_the_peers} {flags}".split()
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
        result.epoch_seconds = json.loads((run / "summary.json").read_text())["teacher"]["epoch_seconds"]
        result.startup_seconds = first_epoch_ended - json.loads(metrics.read_text().splitlines()[0])["seconds"]
        return result
