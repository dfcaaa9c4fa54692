"""Print a table of Kerf beside the faster of DGL and PyG, measured one after the other.

Name rows to run only those. The large ones run only when named, and need 24 GiB.
The rows on real graphs need KERF_DATA_DIR.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import budget
import inference
import recommend
import rows
import tables
import tuned
from measure import Measured, MissingData, Row, kerf, on_two_hosts, peer

TRAINING = "--dropout 0.5 --lr 0.01"


def deep(gnn: str, epochs: int = 6) -> str:
    return f"--gnn {gnn} --layers 3 --hidden 256 --heads 4 --norm batch {TRAINING} --epochs {epochs} --eval-every 1000"


def shallow(gnn: str, hidden: int, epochs: int = 20, eval_every: int = 1000) -> str:
    return f"--gnn {gnn} --layers 2 --hidden {hidden} --norm none {TRAINING} --epochs {epochs} --eval-every {eval_every}"


SAMPLED = f"--gnn sage --layers 3 --hidden 256 --norm none {TRAINING} --fanout 15,10,5 --batch-size 1024 --epochs 1"


def compare(work: str, field: str, ours: Measured, *others: Measured) -> Row:
    unit = "{:.0f} MiB" if field.endswith("mib") else "{:.3g} s"
    mine, best = getattr(ours, field), min(others, key=lambda other: getattr(other, field))
    theirs = getattr(best, field)
    return work, unit.format(mine), f"{best.name} {unit.format(theirs)}", theirs / mine


def race(work: str, data: str, flags: str, field: str = "epoch_seconds") -> Iterator[Row]:
    yield compare(work, field, kerf(data, flags), peer("dgl", data, flags), peer("pyg", data, flags))


def skips() -> Iterator[Row]:
    for gnn in ("gcn", "gat"):
        work = f"arxiv-sized, {gnn.upper()} 3×256, batch norm, skips and a head: epoch"
        yield from race(work, "arxiv.npz", f"{deep(gnn, epochs=4)} --skip --head")


def memory() -> Iterator[Row]:
    flags = deep("gcn")
    dgl = peer("dgl", "arxiv.npz", flags)
    yield compare("arxiv-sized GCN: peak memory, all processes", "peak_mib", kerf("arxiv.npz", flags, True), dgl)
    largest = kerf("arxiv.npz", f"{flags} --workers 10", True).largest_worker_mib
    yield (
        "the same on 10 workers: the largest worker",
        f"{largest:.0f} MiB",
        f"DGL {dgl.peak_mib:.0f} MiB",
        dgl.peak_mib / largest,
    )


def scaling() -> Iterator[Row]:
    two, one = (kerf("arxiv.npz", f"{deep('gcn')} {cores}") for cores in ("--workers 2 --cores 0,1", "--workers 1 --cores 0"))
    one.name = "one worker"
    yield compare("arxiv-sized GCN: epoch on two workers", "epoch_seconds", two, one)


def hosts() -> Iterator[Row]:
    for model, flags, gigabits in (
        ("GCN", deep("gcn"), (10, 1)),
        ("SAGE", deep("sage"), (10, 1)),
        ("GAT", deep("gat", epochs=4), (10,)),
        ("sampled SAGE", SAMPLED, (10,)),
    ):
        alone = kerf("arxiv.npz", f"{flags} --workers 1 --cores 0").epoch_seconds
        for rate in gigabits:
            two = on_two_hosts("arxiv.npz", flags, f"{rate}gbit")
            ours = f"{two['epoch_seconds']:.3g} s"
            if "host_mb" in two:
                ours += f"; a host sends {two['host_mb']:.0f} MB, the coordinator {two['coordinator_mb']:.1f}"
            work = f"arxiv-sized {model}: epoch on two hosts of one core, {rate} Gbit/s"
            yield work, ours, f"one core {alone:.3g} s", alone / two["epoch_seconds"]


def startup() -> Iterator[Row]:
    for data, name in (("arxiv.npz", ".npz"), ("arxiv", "OGB's CSV")):
        seconds = kerf(data, deep("gcn", epochs=2)).startup_seconds
        yield f"arxiv-sized GCN: start to first epoch, from {name}", f"{seconds:.2g} s", "", 0


def growth() -> Iterator[Row]:
    for field, name, watch in (("epoch_seconds", "epoch", False), ("peak_mib", "peak memory", True)):
        large, small = kerf("arxiv10.npz", deep("gcn", epochs=3), watch), kerf("arxiv.npz", deep("gcn"), watch)
        work, ours, _, ratio = compare(f"ten times the nodes and edges: {name}", field, large, small)
        yield work, ours, f"{1 / ratio:.1f} times the arxiv-sized", 0


def sampled(size: str) -> Iterator[Row]:
    data, work = f"{size}.npz", f"{size}-sized, sampled SAGE 3×256"
    ours, dgl = kerf(data, SAMPLED), peer("dgl", data, SAMPLED)
    yield compare(f"{work}: epoch", "epoch_seconds", ours, dgl)
    yield compare(f"{work}: peak memory, file to predictions", "peak_mib", kerf(data, SAMPLED, True), dgl)


def budgets() -> Iterator[Row]:
    yield from budget.within("arxiv-sized GCN", "arxiv.npz", deep("gcn"), "256MiB")
    yield from budget.within("products-sized, sampled SAGE", "products.npz", SAMPLED, "1GiB")
    yield from budget.many_workers(deep("gcn"))


ROWS: dict[str, Callable[[], Iterator[Row]]] = {
    "gcn": partial(race, "arxiv-sized, GCN 3×256, batch norm: epoch", "arxiv.npz", deep("gcn")),
    "sage": partial(race, "arxiv-sized, SAGE 3×256, batch norm: epoch", "arxiv.npz", deep("sage")),
    "gat": partial(race, "arxiv-sized, GAT 3×256, 4 heads, batch norm: epoch", "arxiv.npz", deep("gat", epochs=4)),
    "skip": skips,
    "number": partial(race, "arxiv-sized, a number, GCN 3×256, batch norm: epoch", "arxiv-number.npz", deep("gcn")),
    "tags": partial(race, "arxiv-sized, 40 tags, GCN 3×256, batch norm: epoch", "arxiv-tags.npz", deep("gcn")),
    "physics": partial(race, "Coauthor Physics, GCN 2×64: epoch", "physics.npz", shallow("gcn", 64, epochs=10)),
    "computers": partial(race, "Amazon Computers, SAGE 2×128: epoch", "computers.npz", shallow("sage", 128)),
    "cora": partial(
        race, "Cora, GCN 2×64, 200 evaluated epochs: whole command", "cora.npz", shallow("gcn", 64, 200, 1), "wall_seconds"
    ),
    "memory": memory,
    "scaling": scaling,
    "hosts": hosts,
    "startup": startup,
    "cold-start": inference.cold_start,
    "sampled": partial(sampled, "arxiv"),
}
LARGE_ROWS: dict[str, Callable[[], Iterator[Row]]] = {
    "growth": growth,
    "products": partial(sampled, "products"),
    "budget": budgets,
    "inference": inference.whole_graph,
    "tuned": tuned.time_to_accuracy,
    "edge": rows.epoch,
    "tables": tables.epochs,
    "recommend": recommend.epoch,
    "gowalla": recommend.whole_command,
}


def main() -> None:
    every = ROWS | LARGE_ROWS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=f"{' '.join(ROWS)}; large: {' '.join(LARGE_ROWS)}")
    names = parser.parse_args().rows
    if unknown := set(names) - set(every):
        parser.error(f"no such row: {' '.join(unknown)}")
    print("| work | Kerf | against | ratio |\n| --- | --- | --- | --- |")
    for name in names:
        try:
            for work, ours, against, ratio in every[name]():
                print(f"| {work} | {ours} | {against} | {f'{ratio:.1f}×' if ratio else ''} |", flush=True)
        except MissingData as missing:
            print(f"| {name} | skipped: {missing} | | |")


if __name__ == "__main__":
    main()
