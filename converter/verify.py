"""The gate: comparing an int8 file, run through the device's own code, with the float model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from converter.importers.source import Source
from edge.errors import ModelError
from edge.vision.card import MeasuredAccuracy, Task
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile
from edge.vision.photo import Pixels
from edge.vision.runtime import LOGITS, Coverage, Runtime
from trainer.data.dataset import Dataset
from trainer.evaluation.metrics import Proportion, Tally, tally_logits

_ALWAYS_ALLOWED_LOST_PHOTOS = 2
"""On a small validation set, one or two photos near a boundary fall either way."""
_TIMED_RUNS = 50
_BUILTIN_KERNEL_PHOTOS = 24
_MAX_KERNEL_DISAGREEMENT = 0.25
"""The two sets of kernels round differently, so a few photos near a boundary fall either way."""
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
    coverage: Coverage
    milliseconds: float
    failures: list[str]


class Int8Logits(NamedTuple):
    """An int8 file's logits for the photos of the gate. Adding the checks to the file leaves them as they are."""

    validation: NDArray[np.float32]
    training: NDArray[np.float32]


def infer_gate_photos(file: ModelFile, source: Source) -> Int8Logits:
    """Run the file through the device's own code. Raises `ModelError` if LiteRT cannot load it."""
    diagnoser = Diagnoser(file)
    return Int8Logits(infer_logits(diagnoser, source.val), infer_logits(diagnoser, source.train_sample))


def verify(file: ModelFile, logits: Int8Logits, source: Source, budget: LossBudget) -> Verification:
    """Judge the file's logits with its own thresholds, then load it as a device would and check how it runs."""
    task = file.card.task
    validation = compare(logits.validation, task, source, source.val)
    counts = (validation.agreement, compare(logits.training, task, source, source.train_sample).agreement)
    agreement = Proportion(sum(count.right for count in counts), sum(count.total for count in counts))
    failures = check_budget(validation, agreement, budget)
    if source.quantized_logits is not None:
        before = tally_logits(source.quantized_logits, source.val.targets, source.task).accuracy_count
        after = validation.int8_tally.accuracy_count
        if _is_over_budget(before, after, budget.accuracy):
            failures.append(f"accuracy fell from the quantized model's own {before} to {after}")

    runtime = Diagnoser(ModelFile.from_bytes(file.to_bytes())).runtime
    coverage = runtime.coverage()
    if not source.graph.fragments and (coverage.partitions != 1 or coverage.left_out not in ((), _INPUT_CAST)):
        left_out = ", ".join(sorted(set(coverage.left_out)))
        failures.append(f"XNNPACK runs it in {coverage.partitions} parts, and leaves out {left_out}")
    failures += check_builtin_kernels(file.network, source.calibration_images[:_BUILTIN_KERNEL_PHOTOS], logits.training)
    return Verification(validation, agreement, coverage, _time_inference_ms(runtime), failures)


def check_builtin_kernels(network: bytes, images: Pixels, xnnpack_logits: NDArray[np.float32]) -> list[str]:
    """Return a failure if LiteRT's built-in kernels refuse the network, or often give another top label than XNNPACK.

    They run it on 32-bit boards, and wherever XNNPACK does not start.
    """
    same = 0
    try:
        runtime = Runtime(network, xnnpack=False)
        for image, expected in zip(images, xnnpack_logits, strict=False):
            runtime.input()[:] = image
            same += int(runtime.run()[LOGITS].argmax() == expected.argmax())
    except (ModelError, RuntimeError) as error:
        return [f"LiteRT's built-in kernels, which 32-bit boards use, refuse it: {' '.join(str(error).split())}"]
    agreement = Proportion(same, len(images))
    if _is_over_budget(Proportion(len(images), len(images)), agreement, _MAX_KERNEL_DISAGREEMENT):
        return [f"LiteRT's built-in kernels, which 32-bit boards use, match only {agreement} of XNNPACK's top labels"]
    return []


def count_declined(file: ModelFile, photos: Dataset) -> Proportion:
    """Count the photos that a device would not answer."""
    diagnoser = Diagnoser(file)
    statuses = [diagnoser.diagnose(photo).status for photo in photos.photos]
    return Proportion(sum(status not in ("healthy", "diseased") for status in statuses), len(statuses))


def infer_logits(diagnoser: Diagnoser, photos: Dataset) -> NDArray[np.float32]:
    return np.stack([diagnoser.infer(photo)[LOGITS] for photo in photos.photos])


def compare(int8_logits: NDArray[np.float32], task: Task, source: Source, photos: Dataset) -> Comparison:
    """Set an int8 file's logits for these photos, which `task` gives their meaning, beside the float model's."""
    return Comparison(
        float_tally=tally_logits(source.float_logits(photos), photos.targets, source.task),
        int8_tally=tally_logits(int8_logits, photos.targets, task),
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


def _time_inference_ms(runtime: Runtime) -> float:
    seconds = []
    for _ in range(_TIMED_RUNS):
        started = time.perf_counter()
        runtime.run()
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds)) * 1000
