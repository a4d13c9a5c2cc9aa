"""Judging a finished model file by running it through the device's own code."""

import time
from dataclasses import dataclass

import numpy as np

from converter.gate import Budget, Comparison, failures
from converter.source import Source
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile
from edge.vision.runtime import LOGITS, Coverage
from trainer.data.dataset import Dataset
from trainer.metrics import Count, tally_logits

_TIMED_RUNS = 50
_INPUT_CAST = ("QUANTIZE",)
"""The one operator that XNNPACK may leave out: it turns the uint8 picture into int8."""


@dataclass(frozen=True)
class Verification:
    validation: Comparison
    agreement: Count
    """With the float model, over training and validation photos."""
    declined: Count
    """Validation photos that the device would not answer. Accuracy is counted before that."""
    coverage: Coverage
    milliseconds: float
    failures: list[str]


def verify(file: ModelFile, source: Source, training: Dataset, budget: Budget) -> Verification:
    """Raises ModelError if LiteRT cannot load the file."""
    diagnoser = Diagnoser(ModelFile.from_bytes(file.to_bytes()))
    validation = compare(diagnoser, source, source.val)
    counts = (validation.agreement, compare(diagnoser, source, training).agreement)
    agreement = Count(sum(count.right for count in counts), sum(count.total for count in counts))
    coverage = diagnoser.runtime.coverage()
    found = failures(validation, agreement, budget)
    if coverage.partitions != 1 or coverage.left_out not in ((), _INPUT_CAST):
        left_out = ", ".join(sorted(set(coverage.left_out)))
        found.append(f"XNNPACK runs it in {coverage.partitions} parts, and leaves out {left_out}")
    statuses = [diagnoser.diagnose(photo).status for photo in source.val.photos] if file.familiarity else []
    declined = Count(sum(status not in ("healthy", "diseased") for status in statuses), len(statuses))
    return Verification(validation, agreement, declined, coverage, _milliseconds(diagnoser), found)


def compare(diagnoser: Diagnoser, source: Source, photos: Dataset) -> Comparison:
    logits = np.stack([diagnoser.infer(photo)[LOGITS] for photo in photos.photos])
    before = tally_logits(source.logits(photos), photos.targets, source.task)
    return Comparison(before, tally_logits(logits, photos.targets, diagnoser.card.task))


def _milliseconds(diagnoser: Diagnoser) -> float:
    times = []
    for _ in range(_TIMED_RUNS):
        started = time.perf_counter()
        diagnoser.runtime.run()
        times.append(time.perf_counter() - started)
    return float(np.median(times)) * 1000
