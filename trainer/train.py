"""From labelled photos to a finished run folder."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge import __version__
from edge.system.files import atomic_write
from edge.vision.card import Task
from trainer.backend import keras, tf
from trainer.data.cache import cache_photos
from trainer.data.dataset import Dataset
from trainer.data.duplicates import shares_photos
from trainer.data.healthy import task_for
from trainer.data.split import make_folds
from trainer.evaluation.calibration import calibrate_task
from trainer.evaluation.metrics import tally_logits
from trainer.networks import build_network
from trainer.progress import say
from trainer.recipes.schema import Recipe
from trainer.run import KeptPhoto, Part, Run, Settings
from trainer.training.checkpoint import Epoch
from trainer.training.distribute import choose_strategy, worker_folder
from trainer.training.loop import fit
from trainer.training.losses import Supervised
from trainer.training.transfer import inherit_weights, original_sources, teacher_columns, teacher_logits


def train(
    photos: Dataset,
    val: Dataset,
    recipe: Recipe,
    out: Path,
    *,
    healthy: Sequence[str] | None = None,
    teacher: Run | None = None,
    earlier: Run | None = None,
) -> tuple[Run, keras.Model]:
    """Train `recipe` into the folder `out`. The same call again goes on with an interrupted run."""
    run = Run(worker_folder(out))
    if earlier:
        healthy = healthy or earlier.finished().task.healthy or ["none"]
    val = val.relabelled(photos.labels)
    settings = Settings(
        recipe=recipe,
        task=task_for(photos, healthy),
        data=_digest(photos, val),
        teacher=str(teacher.folder) if teacher else None,
        earlier=str(earlier.folder) if earlier else None,
        versions={"leafedge": __version__, "keras": keras.__version__, "tensorflow": tf.__version__},
    )
    if teacher:
        teacher_columns(teacher, settings.task)
    resuming = run.check_free_for(settings)
    lessons = _Lessons(recipe, settings.task, earlier)
    model = lessons.new_network()  # Before any long work, since a wrong name or missing weights show here.
    sources = original_sources(earlier) if earlier else {}
    if not resuming:
        run.save(settings)
        shutil.rmtree(run.folder / "photos", ignore_errors=True)
        parts: dict[Part, Dataset] = {"train": photos, "val": val}
        run.save_photos({part: _keep(run, part, given, recipe, sources) for part, given in parts.items()})
    kept, val = run.photos("train"), run.photos("val")
    advice = _advice(teacher, run, settings.task) if teacher else None

    accuracies = []
    for number, (inner, held) in enumerate(_fold_rows(run, photos, recipe, sources), 1):
        fold = lessons.new_network()
        title = f"Fold {number}/{recipe.folds}, epoch"
        hints = None if advice is None else advice[inner]
        _, logits = lessons.give(fold, kept.take(inner), kept.take(held), hints, run.checkpoint(number), title)
        accuracies.append(tally_logits(logits, kept.targets[held], settings.task).accuracy)

    say(f"Training {recipe.network} on {len(kept)} photos, validating on {len(val)}")
    history, logits = lessons.give(model, kept, val, advice, run.checkpoint(), "Epoch")
    with atomic_write(run.model) as draft:
        model.save(draft)
    task = calibrate_task(settings.task, logits, val.targets)
    run.finish(msgspec.structs.replace(settings, task=task, history=tuple(history), folds=tuple(accuracies)))
    return run, model


@dataclass(frozen=True)
class _Lessons:
    """What the run's own network and each fold's have in common."""

    recipe: Recipe
    task: Task
    earlier: Run | None

    def new_network(self) -> keras.Model:
        keras.utils.set_random_seed(self.recipe.seed)
        recipe = msgspec.structs.replace(self.recipe, weights="random") if self.earlier else self.recipe
        with choose_strategy().scope():
            model = build_network(recipe, len(self.task.labels), multi_label=self.task.multi_label)
        if self.earlier:
            inherit_weights(model, self.task, self.earlier)
        return model

    def give(
        self,
        model: keras.Model,
        photos: Dataset,
        val: Dataset,
        advice: NDArray | None,
        checkpoint: Path,
        title: str,
    ) -> tuple[list[Epoch], NDArray[np.float32]]:
        """Train `model`; returns its history and its logits for `val`."""
        recipe = self.recipe
        objective = Supervised(model, photos, val, recipe, advice)
        with choose_strategy().scope():
            history = fit(
                model, objective, photos, self.task, recipe.input_size, recipe, checkpoint=checkpoint, title=title
            )
        return history, objective.predict(val.photos)


def _advice(teacher: Run, run: Run, task: Task) -> NDArray[np.float32]:
    if shares_photos(run.photos("val"), [teacher.photos("train")]):
        say("The teacher trained on some of these validation photos, so validation accuracy will flatter")
    say(f"Asking {teacher.folder} about each training photo")
    return teacher_logits(teacher, run.originals("train"), task)


def _fold_rows(run: Run, given: Dataset, recipe: Recipe, sources: dict[Path, str]) -> list[tuple[list[int], list[int]]]:
    """Folds are cut on the photos as given, which still have their groups and their cameras' times."""
    if not recipe.folds:
        return []
    row_of = {kept.source: row for row, kept in enumerate(run.kept("train"))}

    def rows(part: Dataset) -> list[int]:
        return [row_of[name] for photo in part.photos if (name := _source(photo, sources)) in row_of]

    return [(rows(inner), rows(held)) for inner, held in make_folds(given, recipe.folds, seed=recipe.seed)]


def _source(photo: Path, sources: dict[Path, str]) -> str:
    return sources.get(photo) or bytes(photo.absolute()).decode(errors="replace")


def _digest(*parts: Dataset) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(ascii([photo.name for photo in part.photos]).encode() + part.targets.tobytes())
    return digest.hexdigest()[:16]


def _keep(run: Run, part: Part, photos: Dataset, recipe: Recipe, sources: dict[Path, str]) -> list[KeptPhoto]:
    originals, copies = cache_photos(photos, run.folder / "photos" / part, recipe.input_size, exact=part == "val")
    return [
        KeptPhoto(
            copy.relative_to(run.folder).as_posix(),
            _source(original, sources),
            tuple(np.array(copies.labels)[present].tolist()),
        )
        for copy, original, present in zip(copies.photos, originals.photos, copies.targets, strict=True)
    ]
