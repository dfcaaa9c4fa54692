"""Check Kerf's CUDA back end on this host's first GPU, and time it beside PyG and the CPU.

This is the body of dist/gpu-check, and runs beside the programs in that bundle. The exit status
is 0 only if every check ran and passed. Whatever does not fit in --seconds is reported as not done.
"""

import argparse
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from pathlib import Path
from typing import NamedTuple

import graphs
import numpy as np

HERE = Path(__file__).resolve().parent
GNNS = ("gcn", "sage", "gat")
MODEL = "--layers 3 --hidden 256 --heads 4 --norm batch --dropout 0.5 --lr 0.01"
FORMS = ("edges", "csr", "edges-compiled", "csr-compiled")
WANTED_RATIO = 2
# Only the products have shared memory to race for.
SANITISED = {
    "memcheck": "TestConformance/.*/^(97x7x130|700x12x8|100x256x72)$/strict",
    "synccheck": "TestConformance/.*/^(700x12x8|100x256x72)$/strict",
    "racecheck": "TestConformance/^Linear$/^(700x12x8|100x256x72)$/strict",
}

Peers = dict[tuple[str, str], subprocess.Popen[str]]  # by model and form


class Epoch(NamedTuple):
    seconds: float
    device_mib: float
    first_loss: float = 0


class Check:
    def __init__(self, flags: argparse.Namespace) -> None:
        self.deadline = time.monotonic() + flags.seconds
        self.rehearsal = flags.rehearse
        self.epochs = 2 if flags.rehearse else 100
        self.failures: list[str] = []
        self.started: list[subprocess.Popen[str]] = []
        self.graph = HERE / "graph.npz"
        # cuBLAS comes with the toolkit or with PyTorch's wheels.
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        wheels = Path(sysconfig.get_path("purelib"), "nvidia").glob("*/lib")
        folders = [HERE, *filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")), toolkit / "lib64", *wheels]
        self.for_kerf = {"KERF_BIN": str(HERE), "LD_LIBRARY_PATH": ":".join(map(str, folders))}

    def start(self, command: list[str], settings: dict[str, str]) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            command, cwd=HERE, env=os.environ | settings, text=True, start_new_session=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        self.started.append(process)
        return process

    def end_all(self) -> None:
        for process in self.started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)

    def finish(self, what: str, process: subprocess.Popen[str]) -> str | None:
        """Return the process's output, or note its failure."""
        print(f"{what} ...", file=sys.stderr, flush=True)
        try:
            output, _ = process.communicate(timeout=max(self.deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            self.failures.append(f"{what}: not done in time")
            return None
        if process.returncode != 0 or "no tests to run" in output:
            self.failures.append(f"{what}: exit status {process.returncode}\n{output[-2000:]}")
            return None
        return output

    def test(self) -> None:
        program = [str(HERE / "cuda.test"), "-test.run"]
        commands = {
            "conformance": [*program, "."],
            "loss and gradient against the CPU": [str(HERE / "worker.test")],
        }
        if shutil.which("compute-sanitizer"):
            for tool, tests in SANITISED.items():
                sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
                commands[f"compute-sanitizer's {tool}"] = [*sanitizer, *program, tests]
        elif not self.rehearsal:
            self.failures.append("compute-sanitizer is not on the PATH")
        for what, process in {what: self.start(command, self.for_kerf) for what, command in commands.items()}.items():
            if self.finish(what, process) is not None:
                print(f"- {what}: passed", flush=True)

    def kerf(self, gnn: str, device: str) -> Epoch | None:
        out = HERE / f"{gnn}-{device}"
        epochs, workers = (self.epochs, "--workers 1 --k 1") if device == "cuda" else (min(self.epochs, 5), "")
        words = f"--gnn {gnn} {MODEL} --device {device} {workers} --epochs {epochs} --eval-every {epochs}"
        words += " --recipe none --student none --baselines=false --patience 0"
        command = [str(HERE / "coordinator"), "--dataset", str(self.graph), "--out", str(out), *words.split()]
        if self.finish(f"Kerf, {gnn} on {device}", self.start(command, self.for_kerf)) is None:
            return None
        first = json.loads((out / "metrics.jsonl").read_text().splitlines()[0])
        summary = json.loads((out / "summary.json").read_text())
        return Epoch(summary["teacher"]["epoch_seconds"], summary["workers"][0].get("peak_device_mib", 0), first["loss"])

    def start_pyg(self) -> Peers:
        """Start every form at once, as compiling is slow."""

        def start(gnn: str, form: str) -> subprocess.Popen[str]:
            words = f"{form} --gnn {gnn} {MODEL} --epochs {min(self.epochs, 30)} --device {'cpu' if self.rehearsal else 'cuda'}"
            return self.start([sys.executable, str(HERE / "gpu_peer.py"), "--dataset", str(self.graph), *words.split()], {})

        size = graphs.SIZES["arxiv"]
        np.savez(self.graph, **graphs.synthetic(size._replace(nodes=500, edges=3000) if self.rehearsal else size))
        # GATConv has no fused product with a sparse matrix.
        return {(gnn, form): start(gnn, form) for gnn in GNNS for form in FORMS if gnn != "gat" or "csr" not in form}

    def time_pyg(self, peers: Peers) -> dict[tuple[str, str], Epoch]:
        """Wait until all forms are idle, then time them in turn."""
        said = {key: list(itertools.takewhile("ready\n".__ne__, process.stdout or ())) for key, process in peers.items()}
        epochs = {}
        for key, process in peers.items():
            if output := self.finish("PyG, {} as {}".format(*key), process):
                epochs[key] = Epoch(*map(float, output.rpartition("timed ")[2].split()[:2]))
            else:
                print(*said[key][-5:], file=sys.stderr)
        return epochs

    def benchmark(self, peers: Peers) -> None:
        theirs = self.time_pyg(peers)
        ours = {gnn: (self.kerf(gnn, "cuda"), self.kerf(gnn, "cpu")) for gnn in GNNS}

        heads = ["Kerf, GPU", "Kerf, CPU", *(f"PyG, {form}" for form in FORMS), "PyG's best / Kerf"]
        print(f"\n| ms per epoch (MiB on the GPU) | {' | '.join(heads)} |\n" + "| --- " * (1 + len(heads)) + "|")
        for gnn, (on_gpu, on_cpu) in ours.items():
            peer = [theirs.get((gnn, form)) for form in FORMS]
            ratio = min(filter(None, peer)).seconds / on_gpu.seconds if on_gpu and any(peer) else None
            print(f"| {gnn} | {' | '.join(map(cell, (on_gpu, on_cpu, *peer)))} | {f'{ratio:.2f}' if ratio else '-'} |")
            if on_gpu and on_cpu and not abs(on_gpu.first_loss - on_cpu.first_loss) <= 1e-4 * on_cpu.first_loss:
                self.failures.append(f"{gnn}: the first loss is {on_gpu.first_loss} on the GPU, not {on_cpu.first_loss}")
            if ratio and ratio < WANTED_RATIO and not self.rehearsal:
                self.failures.append(f"{gnn}: {ratio:.2f} times PyG's speed, not {WANTED_RATIO}")
        print()


def cell(epoch: Epoch | None) -> str:
    return f"{1000 * epoch.seconds:.2f}" + (f" ({epoch.device_mib:.0f})" if epoch.device_mib else "") if epoch else "-"


def main() -> None:
    parser = argparse.ArgumentParser(prog="gpu-check", description=__doc__)
    parser.add_argument("--seconds", type=float, default=285, help="the time for everything (default 285)")
    parser.add_argument("--rehearse", action="store_true", help="for the stand-in driver: a tiny graph, and PyG on the CPU")
    check = Check(parser.parse_args())

    # The timer ends whatever a blocking read waits for.
    timer = threading.Timer(check.deadline - time.monotonic(), check.end_all)
    timer.start()
    try:
        if listing := check.finish("listing the GPUs", check.start([str(HERE / "worker-cuda")], check.for_kerf)):
            print(f"Card: {json.loads(listing)['Cards'][0]['Name']}\n", flush=True)
            peers = check.start_pyg()
            check.test()
            check.benchmark(peers)
    finally:
        timer.cancel()
        check.end_all()
    print("\n".join(f"FAILED {failure}" for failure in check.failures) or "Every check passed.")
    sys.exit(bool(check.failures))


if __name__ == "__main__":
    main()
