"""Check Kerf's CUDA back end on this host's first GPU, and time it beside PyG and the CPU.

This is the body of dist/gpu-check, and runs beside the programs in that bundle. The exit status
is 0 only if every check ran and passed. Whatever does not fit in --seconds is reported as not done.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import graphs
import numpy as np

HERE = Path(__file__).resolve().parent
GNNS = ("gcn", "sage", "gat")
MODEL = "--layers 3 --hidden 256 --heads 4 --norm batch --dropout 0.5 --lr 0.01"
WANTED_RATIO = 2


class Check:
    def __init__(self, flags: argparse.Namespace) -> None:
        self.deadline = time.monotonic() + flags.seconds
        self.rehearsal = flags.rehearse
        self.epochs = 2 if flags.rehearse else 30
        self.failures: list[str] = []
        self.graph = HERE / "graph.npz"
        # cuBLAS comes with the toolkit or with PyTorch's wheels.
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        wheels = Path(sysconfig.get_path("purelib"), "nvidia").glob("*/lib")
        folders = [HERE, *filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")), toolkit / "lib64", *wheels]
        self.for_kerf = {"KERF_BIN": str(HERE), "LD_LIBRARY_PATH": ":".join(map(str, folders))}

    def run(self, what: str, command: list[str], settings: dict[str, str], limit: float) -> str | None:
        """Return the command's output, or note its failure."""
        limit = min(limit, self.deadline - time.monotonic())
        print(f"{what} ...", file=sys.stderr, flush=True)
        try:
            with subprocess.Popen(
                command, cwd=HERE, env=os.environ | settings, text=True, start_new_session=True,
                stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            ) as process:  # fmt: skip
                try:
                    output, notes = process.communicate(timeout=max(limit, 0))
                finally:
                    if process.poll() is None:
                        os.killpg(process.pid, signal.SIGKILL)
        except subprocess.TimeoutExpired:
            self.failures.append(f"{what}: not done within {max(limit, 0):.0f} s")
        except FileNotFoundError:
            self.failures.append(f"{what}: {command[0]} is not on the PATH")
        else:
            if process.returncode == 0:
                return output
            self.failures.append(f"{what}: exit status {process.returncode}\n{(output + notes)[-2000:]}")
        return None

    def test(self, what: str, pattern: str, under: tuple[str, ...] = ()) -> None:
        if self.run(what, [*under, str(HERE / "cuda.test"), "-test.run", pattern], self.for_kerf, 90) is not None:
            print(f"- {what}: passed", flush=True)

    def kerf(self, gnn: str, device: str) -> tuple[float, float] | None:
        """Return seconds per epoch, and the first epoch's loss."""
        out = HERE / f"{gnn}-{device}"
        epochs, workers = (self.epochs, "--workers 1 --k 1") if device == "cuda" else (min(self.epochs, 5), "")
        words = f"--gnn {gnn} {MODEL} --device {device} {workers} --epochs {epochs} --eval-every {epochs}"
        words += " --recipe none --student none --patience 0"
        command = [str(HERE / "coordinator"), "--dataset", str(self.graph), "--out", str(out), *words.split()]
        if self.run(f"Kerf, {gnn} on {device}", command, self.for_kerf, 60) is None:
            return None
        first = json.loads((out / "metrics.jsonl").read_text().splitlines()[0])
        return json.loads((out / "summary.json").read_text())["teacher"]["epoch_seconds"], first["loss"]

    def pyg(self, gnn: str, form: str) -> float | None:
        words = f"{form} --gnn {gnn} {MODEL} --epochs {self.epochs} --device {'cpu' if self.rehearsal else 'cuda'}"
        command = [sys.executable, str(HERE / "gpu_peer.py"), "--dataset", str(self.graph), *words.split()]
        output = self.run(f"PyG, {gnn} as {form}", command, {}, 90)
        return None if output is None else float(output.split()[-1])

    def benchmark(self) -> None:
        size = graphs.SIZES["arxiv"]
        np.savez(self.graph, **graphs.synthetic(size._replace(nodes=500, edges=3000) if self.rehearsal else size))
        ours = {gnn: (self.kerf(gnn, "cuda"), self.kerf(gnn, "cpu")) for gnn in GNNS}
        # GATConv has no fused product with a sparse matrix. Compiling is slow, so it comes last.
        forms = [(gnn, form) for form in ("edges", "csr", "compiled") for gnn in GNNS if (gnn, form) != ("gat", "csr")]
        theirs = {key: self.pyg(*key) for key in forms}

        print("\n| ms per epoch | Kerf, GPU | Kerf, CPU | PyG, edges | PyG, CSR | PyG, compiled | PyG's best / Kerf |")
        print("| --- " * 7 + "|")
        for gnn, (on_gpu, on_cpu) in ours.items():
            peer = [theirs.get((gnn, form)) for form in ("edges", "csr", "compiled")]
            cells = [f"{1000 * s:.2f}" if s else "-" for s in (on_gpu and on_gpu[0], on_cpu and on_cpu[0], *peer)]
            ratio = min(filter(None, peer)) / on_gpu[0] if on_gpu and any(peer) else None
            print(f"| {gnn} | {' | '.join(cells)} | {f'{ratio:.2f}' if ratio else '-'} |")
            if on_gpu and on_cpu and not abs(on_gpu[1] - on_cpu[1]) <= 1e-4 * on_cpu[1]:
                self.failures.append(f"{gnn}: the first loss is {on_gpu[1]} on the GPU and {on_cpu[1]} on the CPU")
            if ratio and ratio < WANTED_RATIO and not self.rehearsal:
                self.failures.append(f"{gnn}: {ratio:.2f} times PyG's speed, not {WANTED_RATIO}")
        print()


def main() -> None:
    parser = argparse.ArgumentParser(prog="gpu-check", description=__doc__)
    parser.add_argument("--seconds", type=float, default=285, help="the time for everything (default 285)")
    parser.add_argument("--rehearse", action="store_true", help="for the stand-in driver: a tiny graph, and PyG on the CPU")
    check = Check(parser.parse_args())

    if listing := check.run("listing the GPUs", [str(HERE / "worker-cuda")], check.for_kerf, 60):
        print(f"Card: {json.loads(listing)['Cards'][0]['Name']}\n", flush=True)
        check.test("conformance, and loss and gradient against the CPU", ".")
        if not check.rehearsal:
            sanitizer = ("compute-sanitizer", "--tool", "memcheck", "--error-exitcode", "1")
            check.test("compute-sanitizer", "TestConformance/.*/^(97x7x130|700x12x8)$/strict", sanitizer)
        check.benchmark()
    print("\n".join(f"FAILED {failure}" for failure in check.failures) or "Every check passed.")
    sys.exit(bool(check.failures))


if __name__ == "__main__":
    main()
