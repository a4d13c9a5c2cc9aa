"""Timing rivals fairly, and printing figures beside their targets."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence


def interleaved(jobs: dict[str, Callable[[], object]], *, rounds: int = 30, repeats: int = 10) -> dict[str, float]:
    """Each job's median milliseconds. They take turns, so that a busy moment slows all of them alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            job()  # Brings its weights back into the cache.
            for _ in range(repeats):
                started = time.perf_counter()
                job()
                times[name].append(time.perf_counter() - started)
    return {name: statistics.median(taken) * 1000 for name, taken in times.items()}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def print_targets(targets: Iterable[tuple[str, object, bool]]) -> None:
    print_table(
        ("Target", "Measured", "Met"),
        ((name, value, "yes" if met else "**no**") for name, value, met in targets),
    )
