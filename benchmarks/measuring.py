"""Times a `leafedge` command, counts results against their targets, and prints them as Markdown tables."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from trainer.evaluation.metrics import Proportion

LEAFEDGE = str(Path(sys.executable).with_name("leafedge"))
Target = tuple[str, object, bool]
"""A requirement in words, the measured value, and whether the value meets it."""


class Cost(NamedTuple):
    """The wall time of a job, and its peak memory if that was measured."""

    seconds: float
    peak_mb: float | None = None

    def __str__(self) -> str:
        if self.peak_mb is None:
            return f"{self.seconds:.1f} s"
        return f"{self.seconds:.1f} s, {self.peak_mb:,.0f} MB"


def time_command(*arguments: object, cores: int | None = None) -> Cost:
    """Run `leafedge ARGUMENTS` as a process on that many cores, or on all of them."""
    allowed_cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    # GNU time measures the memory, because a direct child of this large process would inherit its peak.
    command = ["/usr/bin/time", "-f", "%M", "taskset", "-c", allowed_cores, LEAFEDGE, *map(str, arguments)]
    started = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - started
    assert result.returncode == 0, result.stderr
    peak_kb = int(result.stderr.split()[-1])
    return Cost(seconds, peak_kb / 1000)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, ready to paste into the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def print_targets(targets: Iterable[Target]) -> None:
    rows = [(name, value, "yes" if met else "**no**") for name, value, met in targets]
    print_table(("Target", "Measured", "Met"), rows)


def count_true(values: Iterable[bool]) -> Proportion:
    listed = list(values)
    return Proportion(sum(listed), len(listed))


def at_most(name: str, count: Proportion, limit: float) -> Target:
    return f"{name}: at most {limit:.1%}", count, count.share <= limit


def at_least(name: str, count: Proportion, limit: float) -> Target:
    return f"{name}: at least {limit:.0%}", count, count.share >= limit
