"""Measures one model: a model file through the device's code, or a run's float network through the same verdict.

A device can evaluate a model file but has no TensorFlow, so what a run needs is imported on use.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from edge.config.scan import WHOLE_PHOTO, Extent
from edge.errors import DataError, PhotoError
from edge.vision.card import Task
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile, load_model
from trainer.data.dataset import Dataset, label_key
from trainer.data.healthy import means_healthy
from trainer.evaluation.metrics import Tally, tally_answers, tally_logits
from trainer.run import Run, RunPart, RunSettings

if TYPE_CHECKING:
    from trainer.backend import keras

HeatmapFunction = Callable[[Sequence[Path], Sequence[int]], Sequence[NDArray[np.float32] | None]]
"""Takes photos and a label's index for each, and returns those labels' heat maps, or None if the model makes none."""


@dataclass(frozen=True)
class ModelEvaluation:
    """One model's answers on a set of photos."""

    name: str
    photos: Dataset = field(repr=False)
    """The photos that could be read, with the model's labels."""
    tally: Tally = field(repr=False)
    compute_heatmaps: HeatmapFunction = field(repr=False)
    heatmap_extent: Extent = WHOLE_PHOTO
    unreadable: tuple[str, ...] = ()
    """A message for each photo that was left out."""
    cautions: tuple[str, ...] = ()
    """What a reader must know before trusting the metrics."""
    settings: RunSettings | None = field(default=None, repr=False)
    """How the model was trained, if it is a run."""

    @property
    def accuracy(self) -> float:
        return self.tally.accuracy


def load_task(model: str) -> Task:
    run = Run(Path(model))
    return run.read_finished_settings().task if run.exists() else load_model(model).card.task


def evaluate_model(model: str, photos: Dataset) -> ModelEvaluation:
    """Run a model on the photos. `model` is a bundled model's name, a `.tflite` file or a run's folder."""
    run = Run(Path(model))
    task = load_task(model)
    aligned = align_labels(photos, task, model)
    evaluation = _evaluate_run(run, aligned) if run.exists() else _evaluate_file(load_model(model), aligned)
    data_keys = set(map(label_key, photos.labels))
    diseases = [task.labels[column] for column in task.diseases]
    if unlabelled := [disease for disease in diseases if label_key(disease) not in data_keys]:
        caution = f"Not in this data, so taken as absent from every photo: {', '.join(unlabelled)}."
        return replace(evaluation, cautions=(*evaluation.cautions, caution))
    return evaluation


def align_labels(photos: Dataset, task: Task, model: str) -> Dataset:
    """Return the photos with a column for each of the model's labels, or raise if the two do not fit."""
    not_single = int((photos.targets.sum(axis=1) != 1).sum())
    if not_single and not task.multi_label:
        raise DataError(
            f"{model} is single-label, but the data is multi-label: {not_single} of its photos have several "
            "labels or none; use a model trained on multi-label data, or photos with one label each"
        )
    # A multi-label model or set may mean healthy by having no label at all, while the other has a label for it.
    if task.multi_label and not task.healthy:
        model_keys = set(map(label_key, task.labels))
        columns = [
            column
            for column, label in enumerate(photos.labels)
            if label_key(label) in model_keys or not means_healthy(label)
        ]
        labels = tuple(photos.labels[column] for column in columns)
        photos = replace(photos, labels=labels, targets=photos.targets[:, columns])
    elif len(task.healthy) == 1 and label_key(task.healthy[0]) not in map(label_key, photos.labels):
        targets = np.column_stack([photos.targets, ~photos.targets.any(axis=1)])
        photos = replace(photos, labels=photos.labels + task.healthy, targets=targets)
    return replace(photos.relabel(task.labels), multi_label=task.multi_label)


def evaluate_network(run: Run, photos: Dataset, network: "keras.Model | None" = None) -> ModelEvaluation:
    """Run a run's network on readable photos that have its labels. Pass `network` if it is loaded already."""
    from trainer.evaluation.predict import make_predictor
    from trainer.explain.gradcam import compute_grad_cam
    from trainer.networks.keras_file import load_keras

    settings = run.read_finished_settings()
    model = load_keras(run.model) if network is None else network
    framing, prepare = settings.recipe.framing, settings.recipe.prepare

    def compute_heatmaps(paths: Sequence[Path], labels: Sequence[int]) -> list[NDArray[np.float32]]:
        return list(compute_grad_cam(model, np.stack([prepare(framing.read(path)) for path in paths]), labels))

    logits = make_predictor(model, framing, prepare)(photos.photos)
    tally = tally_logits(logits, photos.targets, settings.task)
    return ModelEvaluation(str(run.folder), photos, tally, compute_heatmaps, settings=settings)


def _evaluate_run(run: Run, photos: Dataset) -> ModelEvaluation:
    from trainer.data.cache import drop_unreadable

    readable = drop_unreadable(photos)
    unreadable = sorted(set(photos.photos) - set(readable.photos))
    return replace(
        evaluate_network(run, readable),
        unreadable=tuple(f"{photo}: cannot be read" for photo in unreadable),
        cautions=_describe_leakage(run, readable),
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


def _evaluate_file(file: ModelFile, photos: Dataset) -> ModelEvaluation:
    task = file.card.task
    diagnoser = Diagnoser(file)

    def compute_heatmaps(paths: Sequence[Path], labels: Sequence[int]) -> list[NDArray[np.float32] | None]:
        pairs = zip(paths, labels, strict=True)
        return [diagnoser.diagnose(path).heatmaps.get(task.labels[label]) for path, label in pairs]

    results = list(Diagnoser(file).diagnose_many(photos.photos))
    diagnoses = {row: result for row, result in enumerate(results) if not isinstance(result, PhotoError)}
    if not diagnoses:
        raise DataError(f"none of the photos can be read; the first is {results[0]}")
    readable = photos.take(list(diagnoses))
    return ModelEvaluation(
        file.card.name,
        readable,
        tally_answers(diagnoses.values(), readable.targets, task),
        compute_heatmaps,
        heatmap_extent=next(iter(diagnoses.values())).heatmap_extent,
        unreadable=tuple(str(result) for result in results if isinstance(result, PhotoError)),
    )
