"""Train on two hosts of one core each and a coordinator without workers, and print an epoch's time and bytes as JSON.

    hosts.py BIN RATE FLAGS...          hosts.py bin 1gbit --dataset arxiv.npz --layers 3 --hidden 256 --epochs 8

Each of the three has a network namespace, and a link of that rate to one switch. All of it ends with the script.
Bytes are counted in a run of three epochs or more, of which only the last is evaluated. Needs iproute2.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HOSTS = ("coordinator", "first", "second")
SERVER = "10.0.0.1:4222"


def lay_cables(rate: str) -> None:
    commands = ["mount -t tmpfs none /run", "ip link add name switch up type bridge"]
    for number, host in enumerate(HOSTS, 1):
        limit = f"root tbf rate {rate} burst 512k latency 50ms"
        commands += [
            f"ip netns add {host}",
            f"ip link add name cable{number} up master switch type veth peer name eth0 netns {host}",
            f"ip -n {host} address add 10.0.0.{number}/24 dev eth0",
            f"ip -n {host} link set eth0 up",
            f"ip -n {host} link set lo up",
            f"tc qdisc add dev cable{number} {limit}",
            f"tc -n {host} qdisc add dev eth0 {limit}",
        ]
    for command in commands:
        subprocess.run(command.split(), check=True)


def sent_bytes() -> list[int]:
    """What the switch has got from each host."""
    lines = (line.split() for line in Path("/proc/net/dev").read_text().splitlines())
    received = {fields[0]: fields[1] for fields in lines}
    return [int(received[f"cable{number}:"]) for number in range(1, len(HOSTS) + 1)]


def train(binaries: Path, flags: list[str], work: Path) -> dict[str, float]:
    def start(host: str, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (work / f"{host}.log").open("w") as log:
            return subprocess.Popen(["ip", "netns", "exec", host, binaries / program, *arguments], stdout=log, stderr=log)

    layout = f"--k 2 --workers 0 --remote-workers 2 --listen {SERVER}".split()
    coordinator = start(HOSTS[0], "coordinator", *flags, *layout, "--out", str(work / "run"))
    for host, core in zip(HOSTS[1:], sorted(os.sched_getaffinity(0))[:2], strict=True):
        start(host, "worker", "--join", f"tls://{SERVER}", "--cores", str(core), "--cache-dir", str(work / host))

    metrics, counted = work / "run/metrics.jsonl", dict[int, list[int]]()
    while coordinator.poll() is None:
        if epochs := metrics.exists() and metrics.read_text().count("\n"):
            counted.setdefault(epochs, sent_bytes())
        time.sleep(0.02)
    if coordinator.returncode:
        sys.exit((work / "coordinator.log").read_text())

    figures = {"epoch_seconds": json.loads((work / "run/summary.json").read_text())["teacher"]["epoch_seconds"]}
    counted.pop(metrics.read_text().count("\n"), None)  # that epoch was evaluated
    if len(counted) > 1:
        first, last = min(counted), max(counted)
        sent = [(after - before) / (last - first) / 1e6 for before, after in zip(counted[first], counted[last], strict=True)]
        figures |= {"coordinator_mb": sent[0], "host_mb": max(sent[1:])}
    return figures


def main() -> None:
    if os.getpid() != 1:
        isolated = "unshare --map-root-user --net --mount-proc --pid --fork --kill-child".split()
        os.execvp(isolated[0], [*isolated, sys.executable, *sys.argv])
    binaries, rate, *flags = sys.argv[1:]
    os.environ["PATH"] += ":/usr/sbin"
    os.environ["KERF_TOKEN"] = secrets.token_hex(16)
    lay_cables(rate)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        print(json.dumps(train(Path(binaries).resolve(), flags, Path(work))))


if __name__ == "__main__":
    main()
