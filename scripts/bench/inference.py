"""The benchmark's rows on predict. Its times are those of the built command."""

import http.client
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import PEER_NAMES, ROOT, Row, graph, output, run_script, train

PREDICT = ROOT / "bin/predict"
TEACHER = "--gnn gcn --layers 3 --hidden 256 --norm batch --dropout 0.5"


def distil(data: Path, run: Path, flags: str) -> Any:
    return train(run, "--dataset", data, *f"--k 10 --compression-rate big --baselines=false {flags}".split())


def predict(model: Path, *flags: object) -> tuple[float, float, float]:
    """Return the medians of the whole command's ms, the ms of its inference, and its peak MiB."""
    runs = []
    for _ in range(5):
        start = time.perf_counter()
        notes = output(PREDICT, "--model", model, "--out", model.with_suffix(".csv"), *flags)
        runs.append((1000 * (time.perf_counter() - start), *map(float, re.findall(r"(?:inference|memory) ([\d.]+)", notes))))
    whole, inference, peak = map(statistics.median, zip(*runs, strict=True))
    return whole, inference, peak


def served_ms(model: Path, data: Path, nodes: int) -> float:
    """Return the median round trip for one node by id, this client's own time included."""
    command = [str(word) for word in (PREDICT, "serve", "--model", model, "--dataset", data, "--listen", "127.0.0.1:0")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            connection, seconds = http.client.HTTPConnection(server.stdout.readline().split("//")[1].strip()), []
            for node in random.Random(0).sample(range(nodes), 1000):
                start = time.perf_counter()
                connection.request("POST", "/predict", json.dumps({"ids": [node]}).encode())
                assert json.load(connection.getresponse())["predictions"]
                seconds.append(time.perf_counter() - start)
        finally:
            server.terminate()
    return 1000 * statistics.median(seconds)


def best_peer(data: Path, run: Path) -> tuple[float, str]:
    script = "inference_peer.py"
    output(ROOT / "bin/coordinator", "export", run, "--format", "onnx", "--model", "teacher", "--out", run / "teacher.onnx")
    seconds = {
        title: run_script(name, script, name, "--dataset", data, *TEACHER.split())[0] for name, title in PEER_NAMES.items()
    }
    seconds["onnxruntime"], _ = run_script("pyg", script, "onnx", data, run / "teacher.onnx")
    return min((1000 * taken, name) for name, taken in seconds.items())


def whole_graph() -> Iterator[Row]:
    data = graph("arxiv.npz")
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        nodes = distil(data, run, f"{TEACHER} --epochs 4 --student-epochs 4")["graph"]["nodes"]
        theirs, peer = best_peer(data, run)
        for role in ("teacher", "student"):
            _, ours, _ = predict(run / f"{role}.safetensors", "--dataset", data)
            work = f"arxiv-sized GCN: the {role}'s inference"
            yield work, f"{ours:.0f} ms", f"{peer}'s teacher {theirs:.0f} ms", theirs / ours
        student = run / "student.safetensors"
        _, _, peak = predict(student, "--part", run / "partitions/part-0.zst")
        yield "the student on one part of ten: peak memory", f"{peak:.0f} MiB", "", 0
        yield "the student in `predict serve`: one node by id", f"{served_ms(student, data, nodes):.2f} ms", "", 0


def cold_start() -> Iterator[Row]:
    data = graph("cora.npz")
    with tempfile.TemporaryDirectory() as scratch:
        distil(data, Path(scratch, "run"), "")
        whole, _, peak = predict(Path(scratch, "run/student.safetensors"), "--dataset", data)
        yield "Cora's student: the whole `predict` command", f"{whole:.0f} ms, {peak:.0f} MiB", "", 0
