"""Measures one model: a model file through the device's code, or a run's float network through the same verdict.

A device can evaluate a model file but has no TensorFlow, so what a run needs is imported on use.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edge.config.models import Strictness
from edge.errors import DataError, PhotoError
from edge.vision.card import ONLY_ALARMS, Task
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis
from edge.vision.heatmap import normalise
from edge.vision.model_file import ModelFile, load_model
from edge.vision.photo import read_photo
from edge.vision.verdict import Verdict, judge
from trainer.data.dataset import Dataset
from trainer.evaluation.localisation import HeatmapFunction, Localisation, PlacedHeatmap, score_heatmaps
from trainer.evaluation.metrics import Tally, tally_answers
from trainer.evaluation.outcomes import Outcomes, judge_answers
from trainer.evaluation.truth import AlignedPhotos, align_labels
from trainer.run import Run, RunPart, RunSettings

if TYPE_CHECKING:
    from trainer.backend import keras

_RUN_CAUTION = (
    "A run has no checks, so these figures are from before any declining. "
    "For what a device would say, run `leafedge convert` and evaluate the file that it writes."
)


@dataclass(frozen=True)
class ModelEvaluation:
    """One model's answers on a set of photos."""

    name: str
    photos: Dataset = field(repr=False)
    """The photos that could be read, with the model's labels."""
    tally: Tally = field(repr=False)
    """The scores against the labels, whether or not a photo was declined."""
    outcomes: Outcomes = field(repr=False)
    """What was said about each photo, and whether that was right."""
    compute_heatmaps: HeatmapFunction = field(repr=False)
    strictness: Strictness | None = None
    """How readily the model declined. It is None for a run, which has no checks."""
    unreadable: tuple[str, ...] = ()
    """A message for each photo that was left out."""
    cautions: tuple[str, ...] = ()
    """What a reader must know before trusting the metrics."""
    settings: RunSettings | None = field(default=None, repr=False)
    """How the model was trained, if it is a run."""
    localisation: Localisation | None = None
    """How the heat maps agree with the photos' boxes, if they have any."""

    @property
    def right(self) -> float:
        """The share of all photos that were answered rightly. With `wrong` and `declined`, it adds up to 1."""
        return self.outcomes.shares["right"].share

    @property
    def wrong(self) -> float:
        return self.outcomes.shares["wrong"].share

    @property
    def diseased_called_healthy(self) -> float:
        """A part of `wrong`, and also a share of all photos."""
        return self.outcomes.shares["diseased_called_healthy"].share

    @property
    def declined(self) -> float:
        return self.outcomes.shares["declined"].share

    @property
    def accuracy(self) -> float:
        return self.tally.accuracy

    def describe_checks(self) -> str:
        """Say whose answers these are: a device's, or those of a run with no checks."""
        return f"As a device answers, at {self.strictness} strictness" if self.strictness else "Before any declining"


def load_task(model: str) -> Task:
    run = Run(Path(model))
    return run.read_finished_settings().task if run.exists() else load_model(model).card.task


def evaluate_model(
    model: str, photos: Dataset, *, strictness: Strictness | None = None, others: Sequence[Task] = ()
) -> ModelEvaluation:
    """Run a model on the photos. `model` is a bundled model's name, a `.tflite` file or a run's folder.

    `others` are the tasks of the models that it is compared with.
    """
    run = Run(Path(model))
    aligned = align_labels(photos, load_task(model), model, others)
    return _evaluate_run(run, aligned) if run.exists() else _evaluate_file(load_model(model), aligned, strictness)


def evaluate_network(run: Run, aligned: AlignedPhotos, network: "keras.Model | None" = None) -> ModelEvaluation:
    """Run a run's network on readable photos. Pass `network` if it is loaded already."""
    from trainer.evaluation.predict import make_predictor
    from trainer.explain.gradcam import compute_grad_cam
    from trainer.networks.keras_file import load_keras

    settings = run.read_finished_settings()
    model = load_keras(run.model) if network is None else network
    framing, prepare = settings.recipe.framing, settings.recipe.prepare

    def compute_heatmaps(paths: Sequence[Path], labels: Sequence[int]) -> list[PlacedHeatmap]:
        placed = [framing.place(read_photo(path, at_least=max(framing.size))) for path in paths]
        grids = compute_grad_cam(model, np.stack([prepare(image) for image, _ in placed]), labels)
        # The peak may have been in the mirrored padding, so what is left is scaled again.
        return [
            PlacedHeatmap(normalise(placement.map_grid(grid)), placement.map_extent(grid.shape))
            for grid, (_, placement) in zip(grids, placed, strict=True)
        ]

    logits = make_predictor(model, framing, prepare)(aligned.photos.photos)
    verdicts = [judge(row, settings.task) for row in logits]
    evaluation = score_answers(str(run.folder), settings.task, aligned, verdicts, compute_heatmaps)
    return replace(evaluation, cautions=(_RUN_CAUTION, *evaluation.cautions), settings=settings)


def score_answers(
    name: str,
    task: Task,
    aligned: AlignedPhotos,
    answers: Sequence[Diagnosis | Verdict],
    compute_heatmaps: HeatmapFunction,
) -> ModelEvaluation:
    """Build a model's evaluation from its answer for each photo."""
    untaught = [row for row, truth in enumerate(aligned.truths) if truth.untaught]
    tally = tally_answers(answers, aligned.photos.targets, task, untaught)
    if not task.multi_label:  # Where several labels stand in for a photo's own, the one that scored highest counts.
        best = np.where(tally.truth, tally.scores, -1).argmax(axis=1, keepdims=True)
        tally = replace(tally, truth=tally.truth & (np.arange(len(task.labels)) == best))
    outcomes = judge_answers(answers, aligned.truths)
    alarm = (f"It can only alarm: {ONLY_ALARMS}.",) if task.can_only_alarm else ()
    return ModelEvaluation(
        name,
        aligned.photos,
        tally,
        outcomes,
        compute_heatmaps,
        cautions=alarm + aligned.notes,
        localisation=score_heatmaps(aligned.photos, task, compute_heatmaps),
    )


def _evaluate_run(run: Run, aligned: AlignedPhotos) -> ModelEvaluation:
    from trainer.data.cache import drop_unreadable

    paths = aligned.photos.photos
    unreadable = set(paths) - set(drop_unreadable(aligned.photos).photos)
    evaluation = evaluate_network(run, aligned.take([row for row, path in enumerate(paths) if path not in unreadable]))
    return replace(
        evaluation,
        unreadable=tuple(f"{photo}: cannot be read" for photo in sorted(unreadable)),
        cautions=(*_describe_leakage(run, evaluation.photos), *evaluation.cautions),
    )


def _describe_leakage(run: Run, photos: Dataset) -> tuple[str, ...]:
    """Return a caution for each part of the run that holds some of these photos, going by their paths."""
    uses: dict[RunPart, str] = {"train": "trained this run", "val": "chose this run's checkpoint and thresholds"}
    paths = [photo.resolve() for photo in photos.photos]
    cautions = []
    for part, use in uses.items():
        sources = {Path(record.source).resolve() for record in run.read_photo_records(part)}
        if shared := sum(path in sources for path in paths):
            cautions.append(f"{shared} of these {len(paths)} photos {use}, so the figures flatter it.")
    return tuple(cautions)


def _evaluate_file(file: ModelFile, aligned: AlignedPhotos, strictness: Strictness | None) -> ModelEvaluation:
    task = file.card.task
    diagnoser = Diagnoser(file, strictness=strictness)

    def compute_heatmap(path: Path, label: int) -> PlacedHeatmap | None:
        diagnosis = diagnoser.diagnose(path)
        grid = diagnosis.heatmaps.get(task.labels[label])
        return None if grid is None else PlacedHeatmap(grid, diagnosis.heatmap_extent)

    def compute_heatmaps(paths: Sequence[Path], labels: Sequence[int]) -> list[PlacedHeatmap | None]:
        return list(map(compute_heatmap, paths, labels))

    # A table's row may name a folder, for which `diagnose_many` would give an answer for each photo in it.
    paths = aligned.photos.photos
    folders = set(filter(os.path.isdir, paths))
    answers = iter(diagnoser.diagnose_many([path for path in paths if path not in folders]))
    results = [PhotoError(f"{path}: a folder, not a photo") if path in folders else next(answers) for path in paths]
    diagnoses = {row: result for row, result in enumerate(results) if not isinstance(result, PhotoError)}
    if not diagnoses:
        raise DataError(f"none of the photos can be read; the first is {results[0]}")
    return replace(
        score_answers(file.card.name, task, aligned.take(list(diagnoses)), list(diagnoses.values()), compute_heatmaps),
        strictness=diagnoser.model.strictness,
        unreadable=tuple(str(result) for result in results if isinstance(result, PhotoError)),
    )
