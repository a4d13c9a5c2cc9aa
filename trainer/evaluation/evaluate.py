"""Measuring a model file through the device's code, or a run's float network through the same verdict.

A run needs TensorFlow, which a device that evaluates a model file does not have, so that is imported on use.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from edge.errors import DataError, PhotoError
from edge.vision.batch import diagnose_paths
from edge.vision.card import Task
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import WHOLE_PHOTO, Extent
from edge.vision.model_file import ModelFile, load_model
from edge.vision.resize import read_input
from trainer.data.dataset import Dataset, label_key
from trainer.data.healthy import means_healthy
from trainer.evaluation.metrics import Tally, tally, tally_logits
from trainer.run import Part, Run, Settings

if TYPE_CHECKING:
    from trainer.backend import keras

Heatmaps = Callable[[Sequence[Path], Sequence[int]], Sequence[NDArray[np.float32] | None]]
"""From photos, and a label's index for each, to that label's heat map; None if the model makes none."""


@dataclass(frozen=True)
class Evaluation:
    name: str
    photos: Dataset
    """Those that could be read, with the model's labels."""
    tally: Tally
    heatmaps: Heatmaps
    heatmap_extent: Extent = WHOLE_PHOTO
    unreadable: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    """What a reader must know before trusting the figures."""
    settings: Settings | None = None
    """How a run was trained."""


def task_of(model: str) -> Task:
    run = Run(Path(model))
    return run.finished().task if run.exists() else load_model(model).card.task


def evaluate(model: str, photos: Dataset) -> Evaluation:
    """`model` is a bundled model's name, a `.tflite` file or a run's folder."""
    run, task = Run(Path(model)), task_of(model)
    labelled = for_task(photos, task, model)
    result = _evaluate_run(run, labelled) if run.exists() else _evaluate_file(load_model(model), labelled)
    given = set(map(label_key, photos.labels))
    if lacking := [task.labels[at] for at in task.diseases if label_key(task.labels[at]) not in given]:
        caution = f"Not in this data, so taken as absent from every photo: {', '.join(lacking)}."
        return replace(result, cautions=(*result.cautions, caution))
    return result


def for_task(photos: Dataset, task: Task, model: str) -> Dataset:
    """The photos with the model's labels."""
    if not task.multi_label and (odd := int((photos.targets.sum(axis=1) != 1).sum())):
        raise DataError(
            f"{model} is single-label, but the data is multi-label: {odd} of its photos have several "
            "labels or none; use a model trained on multi-label data, or photos with one label each"
        )
    # A multi-label model or set may mean healthy by no label at all, while the other has a name for it.
    if task.multi_label and not task.healthy:
        known = set(map(label_key, task.labels))
        kept = [at for at, it in enumerate(photos.labels) if label_key(it) in known or not means_healthy(it)]
        photos = replace(photos, labels=tuple(photos.labels[at] for at in kept), targets=photos.targets[:, kept])
    elif len(task.healthy) == 1 and label_key(task.healthy[0]) not in map(label_key, photos.labels):
        targets = np.column_stack([photos.targets, ~photos.targets.any(axis=1)])
        photos = replace(photos, labels=photos.labels + task.healthy, targets=targets)
    return replace(photos.relabelled(task.labels), multi_label=task.multi_label)


def evaluate_network(run: Run, photos: Dataset, network: "keras.Model | None" = None) -> Evaluation:
    """A run on readable photos that have its labels. `network` is its model, if that is loaded already."""
    from trainer.evaluation.predict import predictor
    from trainer.explain.gradcam import grad_cam
    from trainer.networks.keras_file import load_keras

    settings = run.finished()
    model = load_keras(run.model) if network is None else network
    size, prepare = settings.recipe.input_size, settings.recipe.prepare

    def heatmaps(paths: Sequence[Path], labels: Sequence[int]) -> list[NDArray[np.float32]]:
        return list(grad_cam(model, np.stack([prepare(read_input(path, size)) for path in paths]), labels))

    logits = predictor(model, size, prepare)(photos.photos)
    result = tally_logits(logits, photos.targets, settings.task)
    return Evaluation(str(run.folder), photos, result, heatmaps, settings=settings)


def _evaluate_run(run: Run, photos: Dataset) -> Evaluation:
    from trainer.data.cache import drop_unreadable

    usable = drop_unreadable(photos)
    lost = sorted(set(photos.photos) - set(usable.photos))
    uses: dict[Part, str] = {"train": "trained this run", "val": "chose this run's checkpoint and thresholds"}
    paths, cautions = [photo.resolve() for photo in usable.photos], []
    for part, use in uses.items():
        sources = {Path(photo.source).resolve() for photo in run.kept(part)}
        if met := sum(path in sources for path in paths):
            cautions.append(f"{met} of these {len(paths)} photos {use}, so the figures flatter it.")
    return replace(
        evaluate_network(run, usable),
        unreadable=tuple(f"{photo}: cannot be read" for photo in lost),
        cautions=tuple(cautions),
    )


def _evaluate_file(file: ModelFile, photos: Dataset) -> Evaluation:
    def heatmaps(paths: Sequence[Path], labels: Sequence[int]) -> list[NDArray[np.float32] | None]:
        diagnoses = zip(map(diagnoser.diagnose, paths), labels, strict=True)
        return [diagnosis.heatmaps.get(file.card.task.labels[label]) for diagnosis, label in diagnoses]

    diagnoser = Diagnoser(file)
    results = list(diagnose_paths(file, photos.photos))
    answers = {row: result for row, result in enumerate(results) if not isinstance(result, PhotoError)}
    if not answers:
        raise DataError(f"none of the photos can be read; the first is {results[0]}")
    photos = photos.take(list(answers))
    return Evaluation(
        file.card.name,
        photos,
        tally(answers.values(), photos.targets, file.card.task),
        heatmaps,
        next(iter(answers.values())).heatmap_extent,
        unreadable=tuple(str(result) for result in results if isinstance(result, PhotoError)),
    )
