"""The gate: comparing an int8 file, run through the device's own code, with the float model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from converter.importers.source import Source
from edge.vision.card import MeasuredAccuracy
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile
from edge.vision.runtime import LOGITS, Coverage
from trainer.data.dataset import Dataset
from trainer.evaluation.metrics import Proportion, Tally, tally_logits

_ALWAYS_ALLOWED_LOST_PHOTOS = 2
"""On a small validation set, one or two photos near a boundary fall either way."""
_TIMED_RUNS = 50
_INPUT_CAST = ("QUANTIZE",)
"""The one operator that XNNPACK may leave out: it turns the uint8 picture into int8."""


@dataclass(frozen=True)
class LossBudget:
    """How much the int8 file may lose against the float model, as shares from 0 to 1."""

    accuracy: float
    recall: float
    """For any one label."""
    disagreement: float
    """Counted over the training and validation photos together, which are too many for luck."""


@dataclass(frozen=True)
class Comparison:
    """The results of the float model and of the int8 file on the same photos."""

    float_tally: Tally
    int8_tally: Tally

    @property
    def agreement(self) -> Proportion:
        """How many of the int8 file's answers are the same as the float model's."""
        return Tally(
            self.float_tally.task, self.float_tally.found, self.int8_tally.found, self.int8_tally.scores
        ).accuracy_count

    def recall_losses(self) -> list[tuple[str, Proportion, Proportion]]:
        """List each label whose recall fell, with its float and its int8 recall, worst first."""
        int8_recalls = self.int8_tally.recalls
        losses = [
            (label, float_recall, int8_recalls[label])
            for label, float_recall in self.float_tally.recalls.items()
            if float_recall.right > int8_recalls[label].right
        ]
        return sorted(losses, key=lambda loss: loss[2].share - loss[1].share)

    def to_measured(self, *, untouched: bool, overridden: Sequence[str]) -> MeasuredAccuracy:
        """Summarise the comparison for the model's card."""
        return MeasuredAccuracy(
            photos=len(self.int8_tally.truth),
            accuracy=round(self.int8_tally.accuracy, 4),
            float_accuracy=round(self.float_tally.accuracy, 4),
            untouched=untouched,
            overridden=tuple(overridden),
        )


@dataclass(frozen=True)
class Verification:
    """What was measured on an int8 file, and the checks of the gate that it failed."""

    validation: Comparison
    agreement: Proportion
    """The answers that match the float model's, over training and validation photos."""
    declined: Proportion
    """The validation photos that the device would not answer. Accuracy is counted before any is declined."""
    coverage: Coverage
    milliseconds: float
    failures: list[str]


def verify(file: ModelFile, source: Source, budget: LossBudget) -> Verification:
    """Load the file as a device would, and measure it. Raises `ModelError` if LiteRT cannot load it."""
    diagnoser = Diagnoser(ModelFile.from_bytes(file.to_bytes()))
    validation = compare(diagnoser, source, source.val)
    training = compare(diagnoser, source, source.train_sample)
    counts = (validation.agreement, training.agreement)
    agreement = Proportion(sum(count.right for count in counts), sum(count.total for count in counts))
    failures = check_budget(validation, agreement, budget)

    coverage = diagnoser.runtime.coverage()
    if coverage.partitions != 1 or coverage.left_out not in ((), _INPUT_CAST):
        left_out = ", ".join(sorted(set(coverage.left_out)))
        failures.append(f"XNNPACK runs it in {coverage.partitions} parts, and leaves out {left_out}")

    statuses = [diagnoser.diagnose(photo).status for photo in source.val.photos] if file.ood_detector else []
    declined = Proportion(sum(status not in ("healthy", "diseased") for status in statuses), len(statuses))
    return Verification(validation, agreement, declined, coverage, _time_inference_ms(diagnoser), failures)


def compare(diagnoser: Diagnoser, source: Source, photos: Dataset) -> Comparison:
    int8_logits = np.stack([diagnoser.infer(photo)[LOGITS] for photo in photos.photos])
    return Comparison(
        float_tally=tally_logits(source.float_logits(photos), photos.targets, source.task),
        int8_tally=tally_logits(int8_logits, photos.targets, diagnoser.card.task),
    )


def check_budget(validation: Comparison, agreement: Proportion, budget: LossBudget) -> list[str]:
    """Return a sentence for each loss that is over its budget."""
    failures = []
    before, after = validation.float_tally.accuracy_count, validation.int8_tally.accuracy_count
    if _is_over_budget(before, after, budget.accuracy):
        failures.append(f"accuracy fell from {before} to {after}; the budget is {_format_points(budget.accuracy)}")
    for label, before, after in validation.recall_losses():
        if _is_over_budget(before, after, budget.recall):
            failures.append(
                f"recall of {label} fell from {before} to {after}; the budget is {_format_points(budget.recall)}"
            )
    if _is_over_budget(Proportion(agreement.total, agreement.total), agreement, budget.disagreement):
        failures.append(f"only {agreement} of answers match the float model's; {1 - budget.disagreement:.0%} must")
    return failures


def _is_over_budget(before: Proportion, after: Proportion, share: float) -> bool:
    allowed = max(_ALWAYS_ALLOWED_LOST_PHOTOS, share * before.total + 1e-9)
    return before.right - after.right > allowed


def _format_points(share: float) -> str:
    return "1 point" if share == 0.01 else f"{share * 100:g} points"


def _time_inference_ms(diagnoser: Diagnoser) -> float:
    seconds = []
    for _ in range(_TIMED_RUNS):
        started = time.perf_counter()
        diagnoser.runtime.run()
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds)) * 1000
