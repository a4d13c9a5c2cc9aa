"""The stages of a training run: copy the photos, cross-validate, train, calibrate and save."""

import hashlib
import shutil
from collections.abc import Callable, Collection, Sequence
from itertools import compress
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge import __version__
from edge.system.files import atomic_write
from edge.vision.card import ONLY_ALARMS, Task
from edge.vision.verdict import to_scores
from trainer.backend import keras, tf
from trainer.data.cache import cache_photos
from trainer.data.dataset import Dataset, format_names
from trainer.data.duplicates import shares_photos
from trainer.data.healthy import build_task
from trainer.data.loader import EpochPlan
from trainer.data.split import make_folds
from trainer.evaluation.calibration import calibrate_task
from trainer.evaluation.metrics import tally_logits
from trainer.networks import EDGE_NETWORKS, build_network
from trainer.networks.mobilenet import MOBILENETS, list_generic_filters
from trainer.progress import print_progress
from trainer.recipes.schema import Recipe
from trainer.run import EpochRecord, PhotoRecord, Run, RunPart, RunSettings
from trainer.training.distribute import choose_strategy, choose_worker_folder
from trainer.training.field_photos import prepare_field_photos
from trainer.training.loop import fit
from trainer.training.losses import SupervisedObjective
from trainer.training.self_training import EARLIER, FIELD, UNLABELLED, FieldPlanner, read_answers
from trainer.training.transfer import (
    compute_teacher_logits,
    inherit_weights,
    make_two_view_predictor,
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
    field_photos: Collection[Path] | None = None,
    unlabelled: Dataset | None = None,
) -> tuple[Run, keras.Model]:
    """Train `recipe` into the folder `out`, and return the finished run with its network.

    Repeating the call resumes an interrupted run. With `field_photos`, this is a field run, which
    gives those most of the weight and learns from the `unlabelled` ones too.
    """
    run = Run(choose_worker_folder(out))
    val = val.relabel(photos.labels)
    task = build_task(photos, healthy, no_leaf, earlier=read_label_meanings(earlier) if earlier else None)
    settings = RunSettings(
        recipe=recipe,
        task=task,
        data_digest=_compute_digest(photos, val, *([unlabelled] if unlabelled else [])),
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
        records = {part: _copy_photos(run, part, parts[part], recipe, sources) for part in parts}
        if field_photos is not None:
            field_sources = {_name_source(photo, sources) for photo in field_photos}
            records = {
                part: [msgspec.structs.replace(each, field=each.source in field_sources) for each in records[part]]
                for part in records
            }
            records["unlabelled"] = _copy_photos(run, "unlabelled", unlabelled, recipe, {}) if unlabelled else []
            if recipe.network in EDGE_NETWORKS:
                records = prepare_field_photos(run, model, records)
        run.save_photo_records(records)
    train_copies, val_copies = run.read_photos("train"), run.read_photos("val")
    teacher_logits = _query_teacher(teacher, run, task) if teacher else None

    fold_accuracies = []
    for number, (train_rows, val_rows) in enumerate(_split_fold_rows(run, photos, recipe, sources), 1):
        fold_train, fold_val = train_copies.take(train_rows), train_copies.take(val_rows)
        fold_model = _build_model(settings, earlier)
        fold_teacher = None if teacher_logits is None else teacher_logits[train_rows]
        objective = SupervisedObjective(fold_model, fold_train, fold_val, recipe, task, fold_teacher)
        title = f"Fold {number}/{recipe.folds}, epoch"
        _fit_model(fold_model, objective, fold_train, settings, checkpoint=run.checkpoint_path(number), title=title)
        logits = objective.predict(fold_val.photos)
        fold_accuracies.append(tally_logits(logits, fold_val.targets, task).accuracy)

    width, height = recipe.input_size
    print_progress(
        f"Training {recipe.network} at {width}x{height} on {len(train_copies)} photos, validating on {len(val_copies)}"
    )
    if field_photos is not None:
        history, logits = _fit_to_field(run, model, settings, teacher, teacher_logits)
    else:
        objective = SupervisedObjective(model, train_copies, val_copies, recipe, task, teacher_logits)
        history = _fit_model(model, objective, train_copies, settings, checkpoint=run.checkpoint_path())
        logits = objective.predict(val_copies.photos)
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
    objective: SupervisedObjective,
    photos: Dataset,
    settings: RunSettings,
    *,
    checkpoint: Path,
    plan_epoch: Callable[[int], EpochPlan] | None = None,
    title: str = "Epoch",
) -> list[EpochRecord]:
    recipe = settings.recipe
    keeps_filters = recipe.network in MOBILENETS and recipe.weights != "random" and not recipe.tune_filters
    with choose_strategy().scope():
        return fit(
            model,
            objective,
            photos,
            settings.task,
            recipe.framing,
            recipe,
            plan_epoch=plan_epoch,
            fixed=list_generic_filters(model) if keeps_filters else [],
            checkpoint=checkpoint,
            title=title,
        )


def _fit_to_field(
    run: Run, model: keras.Model, settings: RunSettings, teacher: Run | None, teacher_logits: NDArray | None
) -> tuple[list[EpochRecord], NDArray[np.float32]]:
    """Train a field run, and store its pseudo-labels. Return its history, and its logits for the validation photos."""
    recipe, task = settings.recipe, settings.task
    parts = run.read_all_photo_records()
    tiles, pool = parts.get("tiles", []), parts["unlabelled"]
    photos = run.to_dataset(parts["train"] + tiles + pool)
    kinds = [FIELD if record.field else EARLIER for record in parts["train"] + tiles] + [UNLABELLED] * len(pool)
    if teacher and teacher_logits is not None and tiles + pool:
        teacher_logits = np.vstack(
            [teacher_logits, compute_teacher_logits(teacher, run.to_dataset(tiles + pool), task)]
        )
    print_progress(f"Most examples come from the field: {kinds.count(FIELD)} with labels, and {len(pool)} without")

    val = run.read_photos("val")
    balanced_by_planner = msgspec.structs.replace(recipe, balance=0)
    objective = SupervisedObjective(model, photos, val, balanced_by_planner, task, teacher_logits)
    planner = FieldPlanner(
        photos, np.array(kinds), task, recipe, make_two_view_predictor(model, recipe), objective.relabel
    )
    history = _fit_model(model, objective, photos, settings, checkpoint=run.checkpoint_path(), plan_epoch=planner.plan)

    def with_labels(record: PhotoRecord, targets: NDArray[np.bool_]) -> PhotoRecord:
        return msgspec.structs.replace(record, labels=tuple(compress(task.labels, targets)))

    if pool:
        pseudo_labels, is_kept = planner.label_pool()
        parts["pseudo_labelled"] = list(compress(map(with_labels, pool, pseudo_labels), is_kept))
    if held_out := parts.get("held_out"):
        scores = to_scores(objective.predict(run.to_dataset(held_out).photos), task)
        parts["held_out"] = list(map(with_labels, held_out, read_answers(scores, task)[0]))
    run.save_photo_records(parts)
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
