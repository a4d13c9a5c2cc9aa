"""Judging a finished model file by running it through the device's own code."""

import time
from dataclasses import dataclass

import numpy as np

from converter.importers.source import Source
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile
from edge.vision.runtime import LOGITS, Coverage
from trainer.data.dataset import Dataset
from trainer.evaluation.metrics import Count, Tally, tally_logits

SLACK = 2
"""Photos that may always be lost: on a small validation set, one or two near a boundary fall either way."""


@dataclass(frozen=True)
class Budget:
    overall: float = 0.01
    recall: float = 0.05
    """For any one label."""
    disagreement: float = 0.05
    """Over the training and validation photos together, which are too many for luck."""


@dataclass(frozen=True)
class Comparison:
    """The float model and the int8 file on the same photos."""

    before: Tally
    after: Tally

    @property
    def agreement(self) -> Count:
        return Tally(self.before.task, self.before.found, self.after.found, self.after.scores).overall

    def recall_losses(self) -> list[tuple[str, Count, Count]]:
        """The labels whose recall fell, with it before and after, worst first."""
        after = self.after.recalls
        fallen = [
            (label, was, after[label]) for label, was in self.before.recalls.items() if was.right > after[label].right
        ]
        return sorted(fallen, key=lambda row: row[2].share - row[1].share)


def failures(validation: Comparison, agreement: Count, budget: Budget) -> list[str]:
    found = []
    before, after = validation.before.overall, validation.after.overall
    if _over(before, after, budget.overall):
        found.append(f"accuracy fell from {before} to {after}; the budget is {_points(budget.overall)}")
    for label, before, after in validation.recall_losses():
        if _over(before, after, budget.recall):
            found.append(f"recall of {label} fell from {before} to {after}; the budget is {_points(budget.recall)}")
    if _over(Count(agreement.total, agreement.total), agreement, budget.disagreement):
        found.append(f"only {agreement} of answers match the float model's; {1 - budget.disagreement:.0%} must")
    return found


def _over(before: Count, after: Count, share: float) -> bool:
    return before.right - after.right > max(SLACK, share * before.total + 1e-9)


def _points(share: float) -> str:
    return f"{share * 100:g} point{'s' * (share != 0.01)}"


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
