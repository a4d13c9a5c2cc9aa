"""Spreading a job over the cores in flat memory. Decoders, OpenCV and LiteRT all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def cores() -> int:
    """The cores that this process may use, up to the 16 that a thread pool can keep busy."""
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 16)


def prefetch_map(
    job: Callable[[_Item], _Result], items: Iterable[_Item], *, workers: int | None = None, chunk: int = 1
) -> Iterator[_Result]:
    """`map` on several threads, in order, and never more than a few results ahead of the reader.

    Handing over costs about as much as a small photo, so give quick jobs a `chunk` of several items at once.
    """
    workers = workers or cores()
    remaining = iter(items)
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque[Future[list[_Result]]] = deque()
        while some := list(islice(remaining, chunk)):
            waiting.append(pool.submit(list, map(job, some)))
            if len(waiting) > 2 * workers:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
