"""The benchmark's rows on --tables. The peers are given the typed graph and the features that Kerf made."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import PEER_NAMES, ROOT, Row, epoch_row, given_data, output, train

MODEL = "--gnn sage --layers 1 --hidden 64 --norm layer --dropout 0.2 --lr 0.01 --eval-every 1000"
ONLY_THE_TEACHER = "--recipe none --student none --baselines=false"
WAYS = {
    "whole graph": ("--epochs 10", list(PEER_NAMES)),
    "batches of 512": ("--epochs 3 --fanout=-1 --batch-size 512", ["dgl"]),
}


def epochs() -> Iterator[Row]:
    tables, task = given_data("stack-travel/tables"), given_data("stack-travel/tasks/user_engagement.csv.gz")
    data = ["--tables", tables, "--tables", task, "--target", "user_engagement.contribution"]
    with tempfile.TemporaryDirectory() as scratch:
        parts = Path(scratch, "parts")
        output(ROOT / "bin/coordinator", "partition", *data, "--k", 10, "--out", parts)
        output("go", "-C", ROOT, "run", "./scripts/bench/typed", parts, scratch)
        for way, (flags, peers) in WAYS.items():
            words = f"{MODEL} {flags}".split()
            ours = train(Path(scratch, way), "--partitions", parts, *ONLY_THE_TEACHER.split(), *words)
            work = f"stack-travel's tables, SAGE 1×64, {way}: epoch"
            yield epoch_row(work, ours, "tables_peer.py", "--dataset", scratch, *words, peers=peers)
