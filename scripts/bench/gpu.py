"""Check Kerf's CUDA back end on this host's first GPU, and time it beside PyG with TF32.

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
MODEL = "--layers 3 --heads 4 --dropout 0.5 --lr 0.003"
WHOLE, SAMPLED = "--norm batch", "--norm none --fanout 15,10,5 --batch-size 1024"
FORMS = ("edges", "csr", "edges-compiled", "csr-compiled")
# Only the products have shared memory to race for.
SANITISED = {
    "memcheck": "(TestConformance|TestABatch|TestEdgesAreReversed|TestTheBest)/.*/^(97x7x130|700x12x8|100x256x72)$/strict",
    "synccheck": "TestConformance/.*/^(700x12x8|100x256x72)$/strict",
    "racecheck": "TestConformance/^Linear$/^(700x12x8|100x256x72)$/strict",
}


class Work(NamedTuple):
    """A model on a graph, and how many times as fast as PyG's best form Kerf must train it."""

    graph: str
    gnn: str
    way: str
    forms: tuple[str, ...]
    epochs: int
    ratio: float

    def __str__(self) -> str:
        return f"{self.graph}-sized, {'sampled ' if self.way == SAMPLED else ''}{self.gnn.upper()}"


GCN = Work("arxiv", "gcn", WHOLE, FORMS, 200, 2.2)
# GATConv has no fused product with a sparse matrix, and a message for each edge of products would not fit a card.
ON_ARXIV = (GCN, GCN._replace(gnn="sage"), GCN._replace(gnn="gat", forms=("edges", "edges-compiled")))
SAMPLED_ARXIV = Work("arxiv", "sage", SAMPLED, ("sampled",), 8, 2)
SAMPLED_PRODUCTS = SAMPLED_ARXIV._replace(graph="products", epochs=5)
WHOLE_PRODUCTS = Work("products", "gcn", WHOLE, ("csr", "csr-compiled"), 10, 3.5)
EVALUATED_RATIO, MOST_START_SECONDS, MOST_INFERENCE_SECONDS, MOST_FOR_TWO_WORKERS = 2, 15, 1.5, 1.5

Peers = dict[tuple[Work, str], subprocess.Popen[str]]  # by work and form
Timings = dict[tuple[Work, str], dict[str, float]]  # what they print


class Run(NamedTuple):
    """One of Kerf's. An epoch is the mean by the wall clock, from the end of the first to that of the last but one."""

    epoch: float
    start: float  # until the first epoch has ended, less one epoch
    inference: float
    device_mib: float
    first_loss: float


class Check:
    def __init__(self, flags: argparse.Namespace) -> None:
        self.deadline = time.monotonic() + flags.seconds
        self.rehearsal = flags.rehearse
        self.failures: list[str] = []
        self.started: list[subprocess.Popen[str]] = []
        # Two workers are to share a card, also on a host that has several.
        os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
        # cuBLAS comes with the toolkit or with PyTorch's wheels.
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        wheels = Path(sysconfig.get_path("purelib"), "nvidia").glob("*/lib")
        folders = [HERE, *filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")), toolkit / "lib64", *wheels]
        self.for_kerf = {"KERF_BIN": str(HERE), "LD_LIBRARY_PATH": ":".join(map(str, folders))}

    def start(self, command: list[str], settings: dict[str, str]) -> subprocess.Popen[str]:
        if time.monotonic() > self.deadline:  # the timer has fired, and would not end it
            command = ["false"]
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
        if process.returncode != 0 and time.monotonic() > self.deadline:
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

    def write_graph(self, name: str) -> None:
        size = graphs.SIZES[name]
        if self.rehearsal:
            size = size._replace(nodes=300, edges=1200, validation=0.2)
        np.savez(HERE / name, **graphs.synthetic(size))

    def flags(self, work: Work, epochs: int) -> list[str]:
        hidden, epochs = (16, 3) if self.rehearsal else (256, epochs)
        words = f"--gnn {work.gnn} {MODEL} {work.way} --hidden {hidden} --epochs {epochs}"
        return ["--dataset", str(HERE / f"{work.graph}.npz"), *words.split()]

    def kerf(self, work: Work, place: str = "--device cuda --workers 1 --k 1", evaluated: bool = False) -> Run | None:
        out = HERE / f"run-{len(self.started)}"
        words = f"{place} --eval-every {1 if evaluated else work.epochs}"
        words += " --recipe none --student none --baselines=false --patience 0"
        command = [str(HERE / "coordinator"), *self.flags(work, work.epochs), "--out", str(out), *words.split()]
        began, ends = time.perf_counter(), list[float]()
        process = self.start(command, self.for_kerf)
        watcher = threading.Thread(target=note_lines, args=(out / "metrics.jsonl", process, ends))
        watcher.start()
        output = self.finish(f"Kerf, {work}, {place}", process)
        if output is None:
            return None
        watcher.join()
        epoch = (ends[-2] - ends[0]) / (len(ends) - 2)
        first = json.loads((out / "metrics.jsonl").read_text().splitlines()[0])
        summary = json.loads((out / "summary.json").read_text())
        shutil.rmtree(out)
        device_mib = summary["workers"][0].get("peak_device_mib", 0)
        return Run(epoch, ends[0] - began - epoch, summary["teacher"]["inference_seconds"], device_mib, first["loss"])

    def start_pyg(self, *works: Work) -> Peers:
        """Start every form at once, as compiling is slow."""

        def start(work: Work, form: str) -> subprocess.Popen[str]:
            more = ["--device", "cpu" if self.rehearsal else "cuda", *(["--evaluated"] if work in ON_ARXIV else [])]
            flags = self.flags(work, min(work.epochs, 30))
            return self.start([sys.executable, str(HERE / "gpu_peer.py"), form, *flags, *more], {})

        return {(work, form): start(work, form) for work in works for form in work.forms if not self.rehearsal or "-" not in form}

    def time_pyg(self, peers: Peers) -> Timings:
        """Wait until all forms are idle, then time them in turn."""
        said = {key: list(itertools.takewhile("ready\n".__ne__, process.stdout or ())) for key, process in peers.items()}
        timings = {}
        for key, process in peers.items():
            if output := self.finish("PyG, {} as {}".format(*key), process):
                timings[key] = json.loads(output.rpartition("timed ")[2].splitlines()[0])
            else:
                print(*said[key][-5:], file=sys.stderr)
        return timings

    def row(self, what: str, ours: str, theirs: str, wanted: str, holds: bool) -> None:
        print(f"| {what} | {ours} | {theirs} | {wanted} | {'yes' if holds else 'NO'} |", flush=True)
        if not holds and not self.rehearsal:
            self.failures.append(f"{what}: {ours}; it must be {wanted}")

    def race(self, work: Work, timings: Timings, evaluated: bool = False) -> Run | None:
        """Time Kerf beside PyG's best form."""
        figure, least = ("evaluated", EVALUATED_RATIO) if evaluated else ("epoch", work.ratio)
        run, forms = self.kerf(work, evaluated=evaluated), {form: timed for (of, form), timed in timings.items() if of == work}
        if run and forms:
            form = min(forms, key=lambda name: forms[name][figure])
            seconds, ratio = forms[form][figure], forms[form][figure] / max(run.epoch, 1e-9)
            ours = f"{cell(run.epoch, run.device_mib)}, {ratio:.2f} times as fast"
            theirs = f"{cell(seconds, forms[form]['device_mib'])}, {form}"
            self.row(f"{work}: epoch{' with evaluation' if evaluated else ''}", ours, theirs, f"{least} times", ratio >= least)
        return run

    def at_most(self, what: str, figure: float, most: float, unit: str) -> None:
        self.row(what, f"{figure:.2f} {unit}", "", f"at most {most} {unit}", figure <= most)

    def on_arxiv(self, peers: Peers) -> None:
        timings = self.time_pyg(peers)
        print("\n| work | Kerf | PyG's best | must be | is |\n" + "| --- " * 5 + "|")
        for work in ON_ARXIV:
            run, on_cpu = self.race(work, timings), self.kerf(work._replace(epochs=3), "--device cpu")
            self.race(work, timings, evaluated=True)
            shared = self.kerf(work, "--device cuda --workers 2 --k 2") if work == GCN else None
            for name, other in {"the CPU": on_cpu, "two workers": shared}.items():
                if run and other and not abs(run.first_loss - other.first_loss) <= 1e-4 * other.first_loss:
                    self.failures.append(f"{work}: the first loss is {run.first_loss}, but {other.first_loss} on {name}")
            if run and shared:
                slowdown = shared.epoch / max(run.epoch, 1e-9)
                self.at_most(f"{work}: two workers on one card", slowdown, MOST_FOR_TWO_WORKERS, "times as long")
        self.race(SAMPLED_ARXIV, timings)

    def on_products(self) -> None:
        for work in (SAMPLED_PRODUCTS, WHOLE_PRODUCTS):
            timings: Timings = {}
            for form in work.forms:  # one at a time, or they might not fit the card
                for timed in self.time_pyg(self.start_pyg(work._replace(forms=(form,)))).values():
                    timings[work, form] = timed
            if run := self.race(work, timings):
                self.at_most(f"{work}: from the .npz to the first epoch", run.start, MOST_START_SECONDS, "s")
                if work.way == SAMPLED:
                    self.at_most(f"{work}: inference over all nodes", run.inference, MOST_INFERENCE_SECONDS, "s")

    def run(self) -> None:
        self.write_graph("arxiv")
        peers = self.start_pyg(*ON_ARXIV, SAMPLED_ARXIV)
        writer = threading.Thread(target=self.write_graph, args=("products",))
        writer.start()
        self.test()
        writer.join()
        self.on_arxiv(peers)
        self.on_products()
        print()


def note_lines(path: Path, process: subprocess.Popen[str], times: list[float]) -> None:
    """Append the time at which each line of a file appears, until its writer has ended."""
    ended = False
    while not ended:
        time.sleep(0.002)
        ended = process.returncode is not None
        lines = path.read_bytes().count(b"\n") if path.exists() else 0
        times += [time.perf_counter()] * (lines - len(times))


def cell(seconds: float, device_mib: float) -> str:
    return f"{1000 * seconds:.2f} ms ({device_mib:.0f} MiB)"


def main() -> None:
    parser = argparse.ArgumentParser(prog="gpu-check", description=__doc__)
    parser.add_argument("--seconds", type=float, default=580, help="the time for everything (default 580)")
    parser.add_argument("--rehearse", action="store_true", help="for the stand-in driver: tiny graphs, and PyG on the CPU")
    check = Check(parser.parse_args())

    # The timer ends whatever a blocking read waits for.
    timer = threading.Timer(check.deadline - time.monotonic(), check.end_all)
    timer.start()
    try:
        if listing := check.finish("listing the GPUs", check.start([str(HERE / "worker-cuda")], check.for_kerf)):
            print(f"Card: {json.loads(listing)['Cards'][0]['Name']}\n", flush=True)
            check.run()
    finally:
        timer.cancel()
        check.end_all()
    print("\n".join(f"FAILED {failure}" for failure in check.failures) or "Every check passed.")
    sys.exit(bool(check.failures))


if __name__ == "__main__":
    main()
