"""Timing each stage that a picture goes through on a device, on the machine that this runs on."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edge.cameras.camera import MAX_PHOTO_SIDE
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.daemon.payloads import MessageStamp, encode_payloads
from edge.delegates import open_engine
from edge.delegates.engine import Delegate
from edge.outbox.entries import OutboxEntry
from edge.outbox.outbox import Outbox
from edge.system.parallel import count_cores
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile
from edge.vision.overlay import OVERLAY_SIDE, draw_heatmaps
from edge.vision.photo import Pixels, Size, encode_jpeg, read_photo
from edge.vision.quality import measure_quality
from edge.vision.resize import shrink

MAX_TIME_RATIO = 0.85
"""More threads are advised only if they cut the time to this share or less, since they also make heat."""
_THREAD_COUNTS = (1, 2, 3, 4, 6, 8)
_OUTBOX_BYTES = 5 * 10**6

Jobs = dict[str, Callable[[], object]]


@dataclass(frozen=True)
class Timings:
    """The result of `leafedge bench`."""

    model: str
    kernels: str
    photo: Size
    stages: dict[str, float]
    """Each stage's median milliseconds, with inference on one thread."""
    threads: dict[int, float]
    """The median milliseconds of inference, by the number of threads."""
    best_threads: int


def time_interleaved(jobs: Jobs, *, rounds: int = 30, repeats: int = 10) -> dict[str, float]:
    """Return each job's median milliseconds. The jobs take turns, so that a busy moment slows all of them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            job()  # Brings its weights back into the cache.
            for _ in range(repeats):
                started = time.perf_counter()
                job()
                seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(samples) * 1000 for name, samples in seconds.items()}


def time_stages(model: ModelFile, photo: Path | None, *, delegate: Delegate, folder: Path, rounds: int) -> Timings:
    """Time each stage on `photo`, or on a drawn 1080p leaf. The outbox is in a scratch folder inside `folder`."""
    pixels = read_photo(photo) if photo else draw_leaf(np.random.default_rng(0), DISEASES[:1], size=(1920, 1080)).pixels
    with ExitStack() as stack:
        engine = stack.enter_context(closing(open_engine(model, delegate, 1)))
        scratch = stack.enter_context(TemporaryDirectory(prefix=".leafedge-bench-", dir=folder))
        outbox = stack.enter_context(closing(Outbox(Path(scratch), budget=_OUTBOX_BYTES)))
        jobs = _make_stage_jobs(engine.diagnoser, outbox, photo or encode_jpeg(pixels), pixels)
        stages = time_interleaved(jobs, rounds=rounds, repeats=3)
        kernels = engine.kernels
    threads = {1: stages["inference"]} if kernels == "edgetpu" else _time_thread_counts(model, rounds)
    height, width = pixels.shape[:2]
    return Timings(model.card.name, kernels, (width, height), stages, threads, _choose_threads(threads))


def _make_stage_jobs(diagnoser: Diagnoser, outbox: Outbox, file: Path | bytes, pixels: Pixels) -> Jobs:
    """Make a job for each stage. The inputs of each are prepared here, so that only the stage itself is timed."""
    framing = diagnoser.card.framing
    network_input, _ = framing.place(pixels)
    inference = diagnoser.model.infer(pixels)
    diagnosis = diagnoser.diagnose(pixels)
    heatmaps = {} if diagnosis.heatmap is None else {diagnosis.suspect: diagnosis.heatmap}
    clean = shrink(pixels, MAX_PHOTO_SIDE)
    overlay_sized = shrink(clean, OVERLAY_SIDE)
    payloads = encode_payloads(diagnosis, pixels, "0-0", MessageStamp("bench", time.time(), "unverified", False))
    return {
        "decode": partial(read_photo, file, at_least=max(framing.size)),
        "resize": partial(framing.place, pixels, out=network_input),
        "inference": diagnoser.runtime.run,
        "checks": lambda: diagnoser.build_diagnosis(inference._replace(quality=measure_quality(network_input))),
        "overlay": lambda: draw_heatmaps(shrink(clean, OVERLAY_SIDE), heatmaps, diagnosis.heatmap_extent),
        "encode": lambda: (encode_jpeg(shrink(pixels, MAX_PHOTO_SIDE)), encode_jpeg(overlay_sized)),
        "store": partial(outbox.write, lambda state: OutboxEntry(state).with_picture(payloads)),
    }


def _time_thread_counts(model: ModelFile, rounds: int) -> dict[int, float]:
    """Time inference with each number of threads. They do not take turns, as idle threads spin and slow the others."""
    counts = [count for count in _THREAD_COUNTS if count < count_cores()] + [count_cores()]
    milliseconds = {}
    for count in counts:
        diagnoser = open_engine(model, "cpu", count).diagnoser
        milliseconds[count] = time_interleaved({"inference": diagnoser.runtime.run}, rounds=rounds)["inference"]
    return milliseconds


def _choose_threads(milliseconds: dict[int, float]) -> int:
    best = 1
    for count, taken in milliseconds.items():
        if taken <= MAX_TIME_RATIO * milliseconds[best]:
            best = count
    return best
