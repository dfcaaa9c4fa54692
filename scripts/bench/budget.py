"""Runs under --memory-budget, each beside the same run with memory to spare."""

import mmap
import os
import tempfile
import time
from collections.abc import Callable, Iterator

from measure import Row, kerf

MIB = 1 << 20


def disk_rates() -> tuple[float, float]:
    """Bytes a second, read and written in long runs and past the page cache, where scratch files go."""
    block, blocks = mmap.mmap(-1, 8 * MIB), 128  # direct transfers need aligned memory
    block.write(os.urandom(len(block)))
    with tempfile.NamedTemporaryFile() as file:
        descriptor = os.open(file.name, os.O_RDWR | os.O_DIRECT)

        def rate(transfer: Callable[[int, list[mmap.mmap], int], int]) -> float:
            start = time.perf_counter()
            moved = sum(transfer(descriptor, [block], index * len(block)) for index in range(blocks))
            os.fsync(descriptor)
            return moved / (time.perf_counter() - start)

        writing = rate(os.pwritev)
        reading = rate(os.preadv)
        os.close(descriptor)
    return reading, writing


def within(work: str, data: str, flags: str, budget: str) -> Iterator[Row]:
    flags += " --recipe none"
    limited = f"{flags} --memory-budget {budget}"
    free, tight, watched = kerf(data, flags), kerf(data, limited), kerf(data, limited, True)
    work = f"{work}, in {budget}"
    yield f"{work}: peak memory, file to predictions", f"{watched.peak_mib:.0f} MiB", "", 0
    for name, field in (("whole command", "wall_seconds"), ("epoch", "epoch_seconds")):
        ours, spare = getattr(tight, field), getattr(free, field)
        yield f"{work}: {name}", f"{ours:.3g} s", f"{ours / spare:.2f} times {spare:.3g} s with memory to spare", 0
    yield f"{work}: the last epoch's loss", f"{tight.last_loss:.6f}", f"{free.last_loss:.6f}", 0
    reading, writing = disk_rates()
    seconds = tight.read_bytes / reading + tight.written_bytes / writing
    yield (
        f"{work}: read and written in an epoch",
        f"{tight.read_bytes / 1e9:.3g} GB, {tight.written_bytes / 1e9:.3g} GB",
        f"{seconds:.3g} s at the disk's {reading / 1e9:.2g} and {writing / 1e9:.2g} GB/s",
        0,
    )


def many_workers(flags: str) -> Iterator[Row]:
    many, one = (kerf("arxiv.npz", f"{flags} --workers {workers}", True, parts=16) for workers in (16, 1))
    yield "arxiv-sized GCN on 16 workers: peak memory", f"{many.peak_mib:.0f} MiB", f"one worker {one.peak_mib:.0f} MiB", 0
