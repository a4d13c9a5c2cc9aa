"""`train`: from labelled photos to a finished run folder, with its report."""

import json
import os
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np

from edge.errors import ConfigError, DataError
from edge.vision.card import ONLY_ALARMS
from trainer.arguments import StrPath, parse_existing_path, parse_labels, parse_text, parse_texts
from trainer.data.cache import choose_input_size
from trainer.data.dataset import Dataset, print_note
from trainer.data.readers.layout import guess_crop_name, read_training_data, read_unlabelled
from trainer.evaluation.measure import ModelEvaluation, evaluate_network
from trainer.evaluation.metrics import Proportion
from trainer.evaluation.report.write import write_run_report
from trainer.evaluation.truth import align_labels
from trainer.networks import EARLIER_LAYOUTS, EDGE_NETWORKS
from trainer.networks.keras_file import load_keras
from trainer.progress import print_progress
from trainer.recipes import list_bundled_recipes, load_recipe
from trainer.recipes.schema import Recipe
from trainer.run import FORMAT, EpochRecord, Run, RunSettings, find_kept_epoch
from trainer.training.distribute import choose_worker_folder
from trainer.training.pipeline import train_run
from trainer.training.transfer import (
    adapt_recipe_to_field,
    find_field_photos,
    read_corrected_val,
    read_earlier_photos,
    read_inherited_recipe,
    rename_interrupted_layout,
)

_MIN_FIELD_VAL_PHOTOS = 50
_MAX_UNLABELLED_PHOTOS = 3000
"""Each is labelled again every other epoch, so more would take long and add little."""


@dataclass(frozen=True)
class TrainingResult(os.PathLike[str]):
    """A finished run. It stands for the run's folder wherever a path is taken, and prints as `leafedge train` does."""

    folder: Path
    report: Path
    """The run's `report.html`."""
    settings: RunSettings = field(repr=False)
    earlier_accuracies: tuple[Proportion, Proportion] | None = None
    """With `from_run`, the accuracy of that run and then of this one, both on that run's validation photos."""
    field_accuracies: tuple[Proportion, Proportion] | None = None
    """In a field run, the same two on the validation photos that are from the field."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.settings.task.labels

    @property
    def history(self) -> tuple[EpochRecord, ...]:
        return self.settings.history

    @property
    def best_epoch(self) -> int:
        """The epoch that was kept, counting from 1."""
        return find_kept_epoch(self.history, self.settings.recipe) + 1

    @property
    def val_accuracy(self) -> float:
        """The kept epoch's accuracy on the validation photos. For a multi-label task, it is per label."""
        return self.history[self.best_epoch - 1].val_accuracy

    @property
    def fold_accuracies(self) -> tuple[float, ...]:
        return self.settings.fold_accuracies

    def __fspath__(self) -> str:
        return str(self.folder)

    def __str__(self) -> str:
        metric = "accuracy per label" if self.settings.task.multi_label else "accuracy"
        lines = [f"Kept epoch {self.best_epoch}, with validation {metric} {self.val_accuracy:.1%}"]
        if self.field_accuracies:  # The earlier photos would drown the field's in that figure.
            lines = _describe_field_accuracies(*self.field_accuracies)
        if folds := self.fold_accuracies:
            mean, deviation = statistics.mean(folds), statistics.stdev(folds)
            lines.append(f"Over {len(folds)} folds: mean {mean:.1%}, deviation {deviation:.1%}")
        if self.earlier_accuracies:
            before, after = self.earlier_accuracies
            lines.append(f"On the earlier run's validation photos: {before} before, {after} now")
        if self.settings.task.can_only_alarm:
            lines.append(f"Warning: {ONLY_ALARMS}")
        lines.append(f"Report: {self.report}")
        if self.settings.recipe.network in EDGE_NETWORKS:
            lines.append(f"Next: leafedge convert {self.folder} --out model.tflite")
        else:
            lines.append(f"Next, to teach an edge network: leafedge train DATA --out NEW --teacher {self.folder}")
        return "\n".join(lines)


def _describe_field_accuracies(before: Proportion, after: Proportion) -> list[str]:
    if not after.total:
        return ["No field photo was held out, so nothing says how well this model does there; label more"]
    lines = [f"On the field's validation photos: {before} before, {after} now"]
    if after.total < _MIN_FIELD_VAL_PHOTOS:
        is_clear = after.interval[0] > before.interval[1] or after.interval[1] < before.interval[0]
        question = "how good it is" if is_clear else "how good it is, or whether it is better"
        photos = "1 photo is" if after.total == 1 else f"{after.total} photos are"
        lines.append(f"{photos} too few to tell {question}; `leafedge evaluate` it on 100 or more")
    return lines


def train(
    data: StrPath | Sequence[StrPath],
    *,
    out: StrPath,
    val: StrPath | None = None,
    recipe: StrPath | None = None,
    overrides: Mapping[str, object] | Sequence[str] = (),
    arch: str | None = None,
    epochs: int | None = None,
    size: int | tuple[int, int] | None = None,
    weights: StrPath | None = None,
    seed: int | None = None,
    teacher: StrPath | None = None,
    from_run: StrPath | None = None,
    unlabelled: StrPath | None = None,
    labels: str | Sequence[str] | None = None,
    images: StrPath | None = None,
    group: str | None = None,
    cut_boxes: bool = False,
    healthy: str | Sequence[str] | None = None,
    no_leaf: str | Sequence[str] | None = None,
    crop: str | None = None,
    credit: str | None = None,
) -> TrainingResult:
    """Train a network on one or more sets of labelled photos, into the run folder `out`.

    The keywords are the options of `leafedge train`. `from_run` is `--from`, and `overrides` is `--set`, given as
    `{"augment.blur": 0}` or as `["augment.blur=0"]`. Repeating the call resumes an interrupted run.
    Progress goes to standard error, and a mistake in the arguments or the data raises a `LeafedgeError`.
    """
    data_paths = [parse_existing_path(path, "data") for path in parse_texts(data, "data")]
    out_folder = Path(parse_text(out, "out"))
    healthy_labels = parse_labels(healthy, "healthy")
    no_leaf_labels = parse_labels(no_leaf, "no_leaf")
    teacher_run = _open_run(teacher, "teacher")
    earlier_run = _open_run(from_run, "from_run")

    if unlabelled is not None and earlier_run is None:
        raise ConfigError("--unlabelled needs --from RUN; train on labelled photos first, and go on from that run")

    values = {
        "network": arch,
        "epochs": epochs,
        "size": (size, size) if isinstance(size, int) else size,  # As the command stores it, so either can resume.
        "weights": None if weights is None else parse_text(weights, "weights"),
        "seed": seed,
        "crop": crop,
        "credit": credit,
    }
    build_recipe = partial(
        load_recipe,
        overrides=_format_overrides(overrides),
        values={key: value for key, value in values.items() if value is not None},
    )
    recipe_name = None if recipe is None else parse_text(recipe, "recipe")
    inherited = read_inherited_recipe(earlier_run) if earlier_run else None
    if begun := _find_interrupted_recipe(Run(choose_worker_folder(out_folder))):
        print_progress(f"{out_folder} was begun by an earlier release, and keeps the recipe that it was begun with")
        inherited = begun
        if _is_revision(recipe_name, build_recipe(recipe_name, base=begun), begun):
            recipe_name = None
    defaults = Recipe(crop=guess_crop_name(data_paths[0]))
    full_recipe = build_recipe(recipe_name, base=inherited or defaults)
    full_recipe = rename_interrupted_layout(Run(choose_worker_folder(out_folder)), full_recipe)

    images_folder = None if images is None else parse_existing_path(images, "images", folder=True)
    pool = None if unlabelled is None else _read_pool(unlabelled, images_folder, full_recipe)
    train_photos, val_photos = read_training_data(
        data_paths,
        None if val is None else parse_existing_path(val, "val"),
        share=full_recipe.validation,
        seed=full_recipe.seed,
        labels=parse_labels(labels, "labels"),
        images=images_folder,
        group=parse_text(group, "group") if group else None,
        earlier=read_earlier_photos(earlier_run) if earlier_run else None,
        crop_folder=_choose_crop_folder(out_folder) if cut_boxes else None,
    )
    if not inherited and full_recipe.fit == "pad" and full_recipe.network in EDGE_NETWORKS:
        default_size = choose_input_size(train_photos, defaults.input_size[0])
        full_recipe = build_recipe(recipe_name, base=msgspec.structs.replace(defaults, size=default_size))
    pool = _drop_labelled(pool, train_photos, val_photos) if pool else None
    field_photos = find_field_photos(earlier_run, train_photos, val_photos) if earlier_run else []
    adds_photos = 0 < len(field_photos) < len(train_photos) + len(val_photos)
    is_field_run = bool(pool) or (adds_photos and not begun)  # An earlier release's run goes on as it was begun.
    if is_field_run and inherited:
        shapes = Dataset.without_labels([*field_photos, *(pool.photos if pool else ())])
        full_recipe = build_recipe(recipe_name, base=adapt_recipe_to_field(inherited, shapes))
    run, model = train_run(
        train_photos,
        val_photos,
        full_recipe,
        out_folder,
        healthy=healthy_labels,
        no_leaf=no_leaf_labels,
        teacher=teacher_run,
        earlier=earlier_run,
        field_photos=field_photos if is_field_run else None,
        unlabelled=pool,
    )
    accuracies = _compare_with_earlier(earlier_run, run) if earlier_run else ()
    return TrainingResult(run.folder, write_run_report(run, model), run.read_finished_settings(), *accuracies)


def _read_pool(path: StrPath, images: Path | None, recipe: Recipe) -> Dataset:
    if recipe.network not in EDGE_NETWORKS:
        raise ConfigError(f"--unlabelled needs one of the networks {', '.join(EDGE_NETWORKS)}, not {recipe.network}")
    pool = read_unlabelled(parse_existing_path(path, "unlabelled"), images=images)
    if len(pool) > _MAX_UNLABELLED_PHOTOS:
        print_note(f"Of {len(pool):,} unlabelled photos, an even spread of {_MAX_UNLABELLED_PHOTOS:,} is used")
        return pool.take(np.linspace(0, len(pool) - 1, _MAX_UNLABELLED_PHOTOS).astype(int))
    return pool


def _drop_labelled(pool: Dataset, *labelled: Dataset) -> Dataset:
    """Leave out the photos that have a label too. A validation photo must not be trained on under a pseudo-label."""
    sizes = {photo.stat().st_size for photo in pool.photos if photo.is_file()}

    def read_digest(photo: Path) -> bytes | None:
        return sha256(photo.read_bytes()).digest() if photo.is_file() and photo.stat().st_size in sizes else None

    known = {read_digest(photo) for part in labelled for photo in part.photos} - {None}
    rows = [row for row, photo in enumerate(pool.photos) if not known or read_digest(photo) not in known]
    if len(rows) < len(pool):
        print_note(f"The labelled photos include {len(pool) - len(rows):,} of the unlabelled ones; each is used once")
    return pool.take(rows)


def _find_interrupted_recipe(run: Run) -> Recipe | None:
    """Return the recipe of an interrupted run of an older format. It stands in for the changed defaults."""
    if run.exists() and run.checkpoint_path().parent.is_dir() and (stored := run.read_settings()).format < FORMAT:
        return stored.recipe
    return None


def _is_revision(name: str | None, recipe: Recipe, begun: Recipe) -> bool:
    """Return whether `recipe` is this release's version of the bundled recipe with which a run was `begun`."""
    is_bundled = name is not None and name.lower() in list_bundled_recipes()
    has_same_network = begun.network in (recipe.network, EARLIER_LAYOUTS.get(recipe.network))
    return is_bundled and has_same_network and recipe.crop == begun.crop


def _choose_crop_folder(out: Path) -> Path:
    """Return the folder for a run's crops. It lies beside the run's own, which must be empty when training starts."""
    run = Run(choose_worker_folder(out).resolve())
    if run.exists() and run.read_settings().history:
        raise DataError(f"{out}: holds a finished run; choose another --out, or delete it")
    return run.folder.with_name(f"{run.folder.name}-crops")


def _open_run(folder: StrPath | None, argument: str) -> Run | None:
    return None if folder is None else Run(parse_existing_path(folder, argument, folder=True))


def _format_overrides(overrides: Mapping[str, object] | Sequence[str]) -> list[str]:
    """Return the overrides as `KEY=VALUE`. A value is written as JSON, which the recipe's YAML reader understands."""
    if isinstance(overrides, Mapping):
        return [f"{key}={json.dumps(value, default=str, ensure_ascii=False)}" for key, value in overrides.items()]
    if isinstance(overrides, str):
        return [overrides]
    if not isinstance(overrides, Sequence) or not all(isinstance(override, str) for override in overrides):
        raise ConfigError(f"overrides cannot be {overrides!r}; give a dict such as {{'augment.blur': 0}}")
    return list(overrides)


def _compare_with_earlier(
    earlier: Run, run: Run
) -> tuple[tuple[Proportion, Proportion], tuple[Proportion, Proportion] | None]:
    """Return both runs' accuracies on the earlier run's validation photos, and in a field run on the field's."""
    networks = {each: load_keras(each.model) for each in (earlier, run)}

    def evaluate_both(photos: Dataset) -> list[ModelEvaluation]:
        return [
            evaluate_network(each, align_labels(photos, each.read_settings().task, str(each.folder)), network)
            for each, network in networks.items()
        ]

    before, after = evaluate_both(read_corrected_val(earlier, run))
    on_earlier = before.tally.accuracy_count, after.tally.accuracy_count
    if not run.is_field_run():
        return on_earlier, None
    field = run.to_dataset([record for record in run.read_photo_records("val") if record.field and not record.canopy])
    if not field:
        return on_earlier, (Proportion(0, 0), Proportion(0, 0))
    before, after = evaluate_both(field)  # A label that the earlier model lacks counts against it.
    return on_earlier, (before.outcomes.shares["right"], after.outcomes.shares["right"])
