"""How much memory Dibs's processes hold as a rehearsal goes on. Only Linux tells."""

import mmap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from config.rehearsal.processes import Process
from config.rehearsal.stage import Stage

# Over fewer updates, a leak cannot be told from a process that is warming up.
TELLING_UPDATES = 100_000
MOST_GROWTH = 1.1


class Sample(NamedTuple):
    updates: int
    # Resident megabytes, by process id. Mapped files are left out: the kernel takes their pages
    # back when it likes, which could hide a leak.
    server: dict[int, float]
    workers: dict[int, float]


def sample(stage: Stage) -> Sample:
    return Sample(len(stage.sandbox.acknowledged), _sizes([stage.server]), _sizes(stage.workers))


def growth(samples: Sequence[Sample]) -> Iterator[str]:
    """Of each process, from its first sample to its last."""
    lives: dict[str, list[tuple[int, float]]] = {}
    for each in samples:
        for role, sizes in (("server", each.server), ("worker", each.workers)):
            for pid, size in sizes.items():
                lives.setdefault(f"{role} process {pid}", []).append((each.updates, size))
    for name, life in lives.items():
        (since, early), (until, late) = life[0], life[-1]
        if until - since >= TELLING_UPDATES and late > early * MOST_GROWTH:
            yield f"{name} grew from {early:.0f} to {late:.0f} MB over {until - since:,} updates"


def _sizes(leaders: Sequence[Process]) -> dict[int, float]:
    groups, sizes = {leader.pid for leader in leaders}, {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            # See proc_pid_stat(5). The name before these fields may hold anything.
            fields = (path / "stat").read_bytes().rpartition(b")")[2].split()
            if int(fields[2]) in groups:
                _, resident, of_files, *_ = map(int, (path / "statm").read_bytes().split())
                sizes[int(path.name)] = (resident - of_files) * mmap.PAGESIZE / 2**20
    return sizes
