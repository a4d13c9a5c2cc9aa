"""The stages of a training run: copy the photos, cross-validate, train, calibrate and save."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge import __version__
from edge.system.files import atomic_write
from edge.vision.card import ONLY_ALARMS, Task
from trainer.backend import keras, tf
from trainer.data.cache import cache_photos
from trainer.data.dataset import Dataset, format_names
from trainer.data.duplicates import shares_photos
from trainer.data.healthy import build_task
from trainer.data.split import make_folds
from trainer.evaluation.calibration import calibrate_task
from trainer.evaluation.metrics import tally_logits
from trainer.networks import build_network
from trainer.networks.mobilenet import MOBILENETS, list_generic_filters
from trainer.progress import print_progress
from trainer.recipes.schema import Recipe
from trainer.run import EpochRecord, PhotoRecord, Run, RunPart, RunSettings
from trainer.training.distribute import choose_strategy, choose_worker_folder
from trainer.training.loop import fit
from trainer.training.losses import SupervisedObjective
from trainer.training.transfer import (
    compute_teacher_logits,
    inherit_weights,
    map_copies_to_sources,
    match_teacher_labels,
    read_label_meanings,
)


def train_run(
    photos: Dataset,
    val: Dataset,
    recipe: Recipe,
    out: Path,
    *,
    healthy: Sequence[str] | None = None,
    no_leaf: Sequence[str] | None = None,
    teacher: Run | None = None,
    earlier: Run | None = None,
) -> tuple[Run, keras.Model]:
    """Train `recipe` into the folder `out`, and return the finished run with its network.

    Repeating the call resumes an interrupted run.
    """
    run = Run(choose_worker_folder(out))
    val = val.relabel(photos.labels)
    task = build_task(photos, healthy, no_leaf, earlier=read_label_meanings(earlier) if earlier else None)
    settings = RunSettings(
        recipe=recipe,
        task=task,
        data_digest=_compute_digest(photos, val),
        teacher=str(teacher.folder) if teacher else None,
        earlier=str(earlier.folder) if earlier else None,
        versions={"leafedge": __version__, "keras": keras.__version__, "tensorflow": tf.__version__},
    )

    # A teacher that does not fit, a folder in use, a wrong network name or missing weights fail before the long work.
    if teacher:
        match_teacher_labels(teacher, task)
    resuming = _check_resumable(run, settings)
    model = _build_model(settings, earlier)
    if task.background:
        print_progress(f"Photos labelled {format_names(task.background)} are taken to show no leaf")
    if task.can_only_alarm:
        print_progress(f"Warning: {ONLY_ALARMS}")

    sources = map_copies_to_sources(earlier) if earlier else {}
    if not resuming:
        run.save_settings(settings)
        shutil.rmtree(run.folder / "photos", ignore_errors=True)
        parts: dict[RunPart, Dataset] = {"train": photos, "val": val}
        run.save_photo_records({part: _copy_photos(run, part, parts[part], recipe, sources) for part in parts})
    train_copies, val_copies = run.read_photos("train"), run.read_photos("val")
    teacher_logits = _query_teacher(teacher, run, task) if teacher else None

    fold_accuracies = []
    for number, (train_rows, val_rows) in enumerate(_split_fold_rows(run, photos, recipe, sources), 1):
        fold_val = train_copies.take(val_rows)
        _, logits = _fit_model(
            _build_model(settings, earlier),
            train_copies.take(train_rows),
            fold_val,
            settings,
            teacher_logits=None if teacher_logits is None else teacher_logits[train_rows],
            checkpoint=run.checkpoint_path(number),
            title=f"Fold {number}/{recipe.folds}, epoch",
        )
        fold_accuracies.append(tally_logits(logits, fold_val.targets, task).accuracy)

    width, height = recipe.input_size
    print_progress(
        f"Training {recipe.network} at {width}x{height} on {len(train_copies)} photos, validating on {len(val_copies)}"
    )
    history, logits = _fit_model(
        model, train_copies, val_copies, settings, teacher_logits=teacher_logits, checkpoint=run.checkpoint_path()
    )
    with atomic_write(run.model) as draft:
        model.save(draft)
    task = calibrate_task(task, logits, val_copies.targets)
    run.finish(
        msgspec.structs.replace(settings, task=task, history=tuple(history), fold_accuracies=tuple(fold_accuracies))
    )
    return run, model


def _check_resumable(run: Run, settings: RunSettings) -> bool:
    """Return whether the run was interrupted and can go on. If it is of format 1, its labels may get new meanings."""
    if run.exists() and (stored := run.read_settings()).format == 1 and stored.task.labels == settings.task.labels:
        settings = msgspec.structs.replace(settings, task=stored.task)
    return run.check_resumable(settings)


def _build_model(settings: RunSettings, earlier: Run | None) -> keras.Model:
    """Build the seeded network, with the earlier run's weights if there is one."""
    recipe, task = settings.recipe, settings.task
    keras.utils.set_random_seed(recipe.seed)
    if earlier:  # Pretrained weights would only be overwritten.
        recipe = msgspec.structs.replace(recipe, weights="random")
    with choose_strategy().scope():
        model = build_network(recipe, len(task.labels), multi_label=task.multi_label)
    if earlier:
        inherit_weights(model, task, earlier)
    return model


def _fit_model(
    model: keras.Model,
    photos: Dataset,
    val: Dataset,
    settings: RunSettings,
    *,
    teacher_logits: NDArray | None,
    checkpoint: Path,
    title: str = "Epoch",
) -> tuple[list[EpochRecord], NDArray[np.float32]]:
    """Train `model`, and return its history and its logits for `val`."""
    recipe, task = settings.recipe, settings.task
    objective = SupervisedObjective(model, photos, val, recipe, task, teacher_logits)
    keeps_filters = recipe.network in MOBILENETS and recipe.weights != "random" and not recipe.tune_filters
    fixed = list_generic_filters(model) if keeps_filters else []
    with choose_strategy().scope():
        history = fit(
            model, objective, photos, task, recipe.framing, recipe, fixed=fixed, checkpoint=checkpoint, title=title
        )
    return history, objective.predict(val.photos)


def _query_teacher(teacher: Run, run: Run, task: Task) -> NDArray[np.float32]:
    if shares_photos(run.read_photos("val"), [teacher.read_photos("train")]):
        print_progress("The teacher trained on some of these validation photos, so validation accuracy will flatter")
    print_progress(f"Asking {teacher.folder} about each training photo")
    return compute_teacher_logits(teacher, run.find_originals("train"), task)


def _split_fold_rows(
    run: Run, originals: Dataset, recipe: Recipe, sources: dict[Path, str]
) -> list[tuple[list[int], list[int]]]:
    """Return each fold's training and validation rows among the run's copies.

    The folds are cut on the originals, because only those still have their groups and their capture times.
    """
    if not recipe.folds:
        return []
    row_by_source = {record.source: row for row, record in enumerate(run.read_photo_records("train"))}

    def find_rows(part: Dataset) -> list[int]:
        names = (_name_source(photo, sources) for photo in part.photos)
        return [row_by_source[name] for name in names if name in row_by_source]  # An unreadable photo has no copy.

    return [(find_rows(train), find_rows(val)) for train, val in make_folds(originals, recipe.folds, seed=recipe.seed)]


def _copy_photos(
    run: Run, part: RunPart, photos: Dataset, recipe: Recipe, sources: dict[Path, str]
) -> list[PhotoRecord]:
    """Write small copies of the readable photos into the run folder, and return a record of each."""
    originals, copies = cache_photos(photos, run.folder / "photos" / part, recipe.framing, exact=part == "val")
    return [
        PhotoRecord(copy.relative_to(run.folder).as_posix(), _name_source(original, sources), copies.labels_of(row))
        for row, (copy, original) in enumerate(zip(copies.photos, originals.photos, strict=True))
    ]


def _name_source(photo: Path, sources: dict[Path, str]) -> str:
    """Return a photo's absolute path as valid Unicode. For an earlier run's copy, return the path of its original."""
    return sources.get(photo) or bytes(photo.absolute()).decode(errors="replace")


def _compute_digest(*parts: Dataset) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(ascii([photo.name for photo in part.photos]).encode() + part.targets.tobytes())
    return digest.hexdigest()[:16]
