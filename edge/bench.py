"""Timing each stage of a picture's way through a device, on the machine that this runs on."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace

from edge.cameras.camera import FRAME_SIDE
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.daemon.payloads import encode_payloads
from edge.delegates import open_engine
from edge.delegates.engine import Delegate
from edge.outbox.entries import DeviceState, NewestDiagnosis, OutboxEntry, QueuedMessage
from edge.outbox.outbox import Outbox
from edge.system.parallel import cores
from edge.vision.model_file import ModelFile
from edge.vision.overlay import OVERLAY_SIDE, paint
from edge.vision.photo import Size, encode_jpeg, read_photo
from edge.vision.quality import measure_quality
from edge.vision.resize import resize, shrink

_WORTH_A_THREAD = 0.85
"""More threads are advised only if they cut the time to this share: they also make heat."""
_BUDGET = 5 * 10**6


@dataclass(frozen=True)
class Timings:
    model: str
    kernels: str
    photo: Size
    stages: dict[str, float]
    """Median milliseconds, with inference on one thread."""
    threads: dict[int, float]
    """The same for inference, by the number of threads."""
    best_threads: int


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


def time_stages(model: ModelFile, photo: Path | None, *, delegate: Delegate, folder: Path, rounds: int) -> Timings:
    """With no `photo`, a 1080p leaf is drawn. What is stored goes to a scratch folder inside `folder`."""
    pixels = read_photo(photo) if photo else draw_leaf(np.random.default_rng(0), DISEASES[:1], size=(1920, 1080)).pixels
    file, size = photo or encode_jpeg(pixels), model.card.input_size
    with ExitStack() as stack:
        engine = stack.enter_context(closing(open_engine(model, delegate, 1)))
        scratch = stack.enter_context(TemporaryDirectory(prefix=".leafedge-bench-", dir=folder))
        outbox = stack.enter_context(closing(Outbox(Path(scratch), budget=_BUDGET)))
        diagnoser = engine.diagnoser
        image, clean = resize(pixels, size), shrink(pixels, FRAME_SIDE)
        look, diagnosis = diagnoser.network.look(image), diagnoser.diagnose(pixels)
        payloads = encode_payloads(diagnosis, pixels, "0-0", {})

        def overlay() -> object:
            grids = {} if diagnosis.heatmap is None else {diagnosis.suspect: diagnosis.heatmap}
            return paint(shrink(clean, OVERLAY_SIDE), grids, diagnosis.heatmap_extent)

        def entry(notes: DeviceState) -> OutboxEntry:
            name = notes.id(notes.diagnoses + 1)
            messages = (
                QueuedMessage("diagnosis", name, payloads.diagnosis),
                QueuedMessage("photo", name, payloads.photo),
            )
            newest = NewestDiagnosis(name, payloads.diagnosis, payloads.image)
            return OutboxEntry(replace(notes, diagnoses=notes.diagnoses + 1), messages, newest)

        marked = shrink(clean, OVERLAY_SIDE)
        jobs: dict[str, Callable[[], object]] = {
            "decode": partial(read_photo, file, at_least=max(size)),
            "resize": partial(resize, pixels, size),
            "inference": diagnoser.runtime.run,
            "checks": lambda: diagnoser.conclude(look._replace(quality=measure_quality(image)), pixels),
            "overlay": overlay,
            "encode": lambda: (encode_jpeg(shrink(pixels, FRAME_SIDE)), encode_jpeg(marked)),
            "store": partial(outbox.write, entry),
        }
        stages, kernels = interleaved(jobs, rounds=rounds, repeats=3), engine.kernels
    threads = _by_threads(model, rounds) if kernels != "edgetpu" else {1: stages["inference"]}
    best = 1
    for count, taken in threads.items():
        best = count if taken <= _WORTH_A_THREAD * threads[best] else best
    return Timings(model.card.name, kernels, (pixels.shape[1], pixels.shape[0]), stages, threads, best)


def _by_threads(model: ModelFile, rounds: int) -> dict[int, float]:
    """One after another: idle threads spin for a while, and would slow their rivals."""
    taken = {}
    for count in sorted({1, 2, 3, 4, 6, 8, cores()} & set(range(1, cores() + 1))):
        run = open_engine(model, "cpu", count).diagnoser.runtime.run
        taken[count] = interleaved({"": run}, rounds=rounds)[""]
    return taken
