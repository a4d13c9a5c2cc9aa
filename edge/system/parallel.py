"""Running a job on several threads in bounded memory. Decoders, OpenCV and LiteRT all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

MAX_WORKERS = 16
"""A thread pool cannot keep more cores than this busy."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def count_cores() -> int:
    """Count the cores that this process may use, up to MAX_WORKERS."""
    if hasattr(os, "sched_getaffinity"):  # macOS has none.
        return min(len(os.sched_getaffinity(0)), MAX_WORKERS)
    return min(os.cpu_count() or 1, MAX_WORKERS)


def prefetch_map(
    job: Callable[[_Item], _Result], items: Iterable[_Item], *, workers: int | None = None, chunk: int = 1
) -> Iterator[_Result]:
    """Apply `job` to each item on several threads, and yield the results in order, computing only a few ahead.

    Passing work to a thread costs about as much as decoding a small photo, so give quick jobs a `chunk` of several
    items at once.
    """
    workers = workers or count_cores()
    remaining = iter(items)
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque[Future[list[_Result]]] = deque()
        while batch := list(islice(remaining, chunk)):
            waiting.append(pool.submit(list, map(job, batch)))
            if len(waiting) > 2 * workers:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
