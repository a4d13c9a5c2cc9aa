"""Working out from labelled photos which input range, channel order and label order a model wants.

Every combination is tried. One is used only if the photos clearly favour it, and never against what the user gave.
"""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from converter.graph.execute import compute_tensor, split_batches
from converter.graph.ir import Graph
from converter.importers.input_format import CHANNEL_ORDERS, INPUT_RANGES, InputFormat
from converter.importers.label_files import LabelList
from converter.importers.label_matching import could_be_same, match_by_answers, match_by_name
from converter.importers.source import CLEAR_ACCURACY_GAP, describe_chance_level, measure_balanced_accuracy
from edge.errors import DataError
from edge.vision.card import Task
from edge.vision.framing import Framing
from edge.vision.runtime import INPUT, LOGITS
from edge.vision.verdict import to_scores
from trainer.arguments import format_labels
from trainer.data.dataset import Dataset, format_names
from trainer.data.loader import load_inference_batches
from trainer.evaluation.calibration import calibrate_task

_FIRST_ROUND_PHOTOS = 32
_FIRST_ROUND_PHOTOS_PER_LABEL = 3
_SECOND_ROUND_FACTOR = 5
_CLEAR_DEVIATIONS = 2.0
"""The z-score from which one combination is clearly better than another."""
_EQUAL_ACCURACY = 0.02
_MAX_OFFERED = 3


@dataclass(frozen=True)
class Expected:
    """What is known or assumed of a model before it is tried."""

    input_format: InputFormat
    given: frozenset[str]
    """The fields of `input_format` that the user gave. The others are only defaults."""
    names: LabelList | None
    """The outputs' names. Without them, the photos' labels are assumed to be in order."""


@dataclass(frozen=True)
class Settings:
    """How a model is to be fed and read."""

    input_format: InputFormat
    outputs: tuple[int, ...]
    """The output that stands for each of the photos' labels."""
    notes: tuple[str, ...]
    mistakes: tuple[str, ...]
    """Signs that these settings are wrong. Each is a failed check."""


@dataclass(frozen=True, eq=False)
class _Trial:
    """How the model did on the photos with one input format and one order of its labels."""

    input_format: InputFormat
    outputs: tuple[int, ...]
    changes: frozenset[str]
    """What differs from the expected: fields of `input_format`, and `labels`."""
    labels_are_clear: bool
    accuracy: float
    errors: NDArray[np.floating]
    """For each photo, how far the calibrated scores are from its labels."""
    chance_level: str | None

    def is_clearly_worse_than(self, other: "_Trial") -> bool:
        """Apply a paired test to the errors, which tells more from few photos than counting right answers does."""
        excess = self.errors - other.errors
        is_significant = excess.mean() * math.sqrt(len(excess)) > _CLEAR_DEVIATIONS * excess.std()
        return bool(self.accuracy < other.accuracy and is_significant)


def work_out_settings(graph: Graph, photos: Dataset, expected: Expected) -> Settings:
    """Choose the settings for a graph that takes the model's own input. Raises `DataError` to ask the user."""
    search = _Search(graph, photos, expected)
    trials = search.run()
    best = _find_best(trials)
    allowed = [trial for trial in trials if search.is_allowed(trial)]
    if not allowed:
        raise DataError(search.ask_for_labels(best))
    leader = _find_best(allowed)

    mistakes = []
    if leader.chance_level:
        mistakes.append(f"{leader.chance_level}, whichever of the open settings is tried")
    if best.accuracy > leader.accuracy + CLEAR_ACCURACY_GAP and leader.is_clearly_worse_than(best):
        mistakes.append(f"the model does far better with {search.describe(best)} than with {search.describe(leader)}")
    if mistakes:
        chosen = min(allowed, key=lambda trial: len(trial.changes)) if leader.chance_level else leader
        return Settings(chosen.input_format, chosen.outputs, (), tuple(mistakes))

    # Of those that may be the best, prefer one that does as well with only some of another's changes.
    contenders = [trial for trial in allowed if not trial.is_clearly_worse_than(leader)]
    simplest = [
        trial
        for trial in contenders
        if not any(
            other.changes < trial.changes and other.accuracy >= trial.accuracy - _EQUAL_ACCURACY for other in contenders
        )
    ]
    if len(simplest) > 1:
        offered = sorted(simplest, key=lambda trial: -trial.accuracy)[:_MAX_OFFERED]
        raise DataError(
            "the photos do not show clearly how the model was trained; give "
            + ", or ".join(search.describe(trial) for trial in offered)
        )
    (chosen,) = simplest
    return Settings(chosen.input_format, chosen.outputs, tuple(search.list_notes(chosen)), ())


def _find_best(trials: Sequence[_Trial]) -> _Trial:
    return max(trials, key=lambda trial: (trial.accuracy, -len(trial.changes)))


class _Search:
    """Tries every input format on a few photos, and those that may be the best on more."""

    def __init__(self, graph: Graph, photos: Dataset, expected: Expected) -> None:
        self._graph = graph
        self._expected = expected
        self._labels = photos.labels
        self._first_round = max(_FIRST_ROUND_PHOTOS, _FIRST_ROUND_PHOTOS_PER_LABEL * len(photos.labels))
        self._photos = photos.sample(_SECOND_ROUND_FACTOR * self._first_round)
        framing = Framing(graph.input_size, "stretch")
        self._images = np.concatenate(list(load_inference_batches(self._photos.photos, framing)))
        self._output_count = graph[LOGITS].channels
        numbers = tuple(map(str, range(self._output_count)))
        thresholds = (0.5,) * self._output_count if photos.multi_label else ()
        self._task = Task(labels=numbers, multi_label=photos.multi_label, thresholds=thresholds)
        # The outputs that the photos' labels are expected at: by their names, or else in order.
        self._known = match_by_name(photos.labels, expected.names.names) if expected.names else {}
        if not expected.names and self._output_count == len(photos.labels):
            self._known = {label: label for label in range(self._output_count)}

    def run(self) -> list[_Trial]:
        orders = CHANNEL_ORDERS if self._graph[INPUT].channels == 3 else [self._expected.input_format.channel_order]
        formats = [InputFormat(*pair) for pair in product(INPUT_RANGES, orders)]
        first = [trial for candidate in formats for trial in self._try(candidate, self._first_round)]
        open_trials = [trial for trial in first if not self._overrides_user(trial)]
        leader = _find_best(open_trials)
        survivors = [
            trial
            for trial in open_trials
            if trial.accuracy > leader.accuracy - CLEAR_ACCURACY_GAP or not trial.is_clearly_worse_than(leader)
        ]
        finalists = dict.fromkeys(trial.input_format for trial in [*survivors, _find_best(first)])
        return [trial for candidate in finalists for trial in self._try(candidate, len(self._photos))]

    def is_allowed(self, trial: _Trial) -> bool:
        return trial.labels_are_clear and not self._overrides_user(trial)

    def describe(self, trial: _Trial) -> str:
        """Return the options that choose a trial's settings, and its accuracy."""
        input_range, channel_order = trial.input_format
        options = f"--input-range={input_range} --channel-order {channel_order}"
        if channel_order == "bgr":
            options += " (blue-green-red, as from OpenCV)"
        if self._output_count == len(self._labels) and (trial.outputs != tuple(sorted(trial.outputs)) or self._known):
            options = f"--labels {shlex.quote(self._format_order(trial))} {options}"
        elif "labels" in trial.changes:
            options = f"other labels for its outputs and {options}"
        return f"{options}: {trial.accuracy:.0%} right"

    def ask_for_labels(self, best: _Trial) -> str:
        names = self._expected.names
        if names is None:
            return (
                f"the model has {self._output_count} outputs, and the photos do not show clearly which of them "
                f"stand for their {len(self._labels)} labels; list all of its labels, in order, with --labels"
            )
        unknown = [label for index, label in enumerate(self._labels) if index not in self._known]
        return (
            f"the photos have labels that {names.origin} lacks ({format_names(unknown)}), and do not show clearly "
            f"which of {format_names(names.names)} they are; spell them alike, or give the model's labels with --labels"
        )

    def list_notes(self, trial: _Trial) -> list[str]:
        found = {
            "input_range": f"takes the input range {trial.input_format.input_range} "
            f"(--input-range={trial.input_format.input_range})",
            "channel_order": "wants blue-green-red, as from OpenCV (--channel-order bgr)",
            "labels": f"has its labels in the order {self._format_order(trial)} (--labels)",
        }
        return [f"the photos show that the model {text}" for change, text in found.items() if change in trial.changes]

    def _format_order(self, trial: _Trial) -> str:
        return format_labels(self._labels[label] for label in np.argsort(trial.outputs))

    def _overrides_user(self, trial: _Trial) -> bool:
        expected = self._expected
        return bool(trial.changes & expected.given) or ("labels" in trial.changes and expected.names is not None)

    def _try(self, input_format: InputFormat, count: int) -> list[_Trial]:
        """Run the model, and judge it with the expected label order and with the one that its answers suggest."""
        photos = self._photos.take(range(min(count, len(self._photos))))
        matrix, offsets = (part.astype(np.float32) for part in input_format.to_matrix(self._graph[INPUT].channels))
        batches = (batch @ matrix + offsets for batch in split_batches(self._images[:count]))
        logits = np.nan_to_num(
            np.concatenate([compute_tensor(self._graph, batch, LOGITS)[:, 0, 0] for batch in batches])
        )
        no_photos = ((0, 0), (0, self._output_count - len(self._labels)))
        padded = replace(photos, labels=self._task.labels, targets=np.pad(photos.targets, no_photos))
        expected = self._expected
        changes = {
            field
            for field in InputFormat._fields
            if getattr(input_format, field) != getattr(expected.input_format, field)
        }

        def judge(outputs: tuple[int, ...], is_clear: bool, *more_changes: str) -> _Trial:
            # The outputs without photos come last. An answer from one of them is wrong.
            chosen = logits[:, [*outputs, *(output for output in range(self._output_count) if output not in outputs)]]
            scores = to_scores(chosen, calibrate_task(self._task, chosen, padded.targets))
            return _Trial(
                input_format=input_format,
                outputs=outputs,
                changes=frozenset([*changes, *more_changes]),
                labels_are_clear=is_clear,
                accuracy=measure_balanced_accuracy(chosen, padded, self._task),
                errors=np.abs(scores - padded.targets).sum(axis=1),
                chance_level=describe_chance_level(chosen, padded, self._task),
            )

        outputs, is_clear = match_by_answers(logits, photos, self._known)
        if expected.names:
            unnamed = (label for label in range(len(outputs)) if label not in self._known)
            is_clear &= all(
                could_be_same(self._labels[label], expected.names.names[outputs[label]]) for label in unnamed
            )
        trials = [judge(outputs, is_clear)]
        reordered, is_clear = match_by_answers(logits, photos, {})
        if reordered != outputs:
            trials.append(judge(reordered, is_clear, "labels"))
        return trials
