"""The options of a conversion, and the checks that turn a caller's values into them."""

import os
from collections.abc import Collection
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal

from converter.importers.foreign import ForeignOptions
from converter.importers.formats import holds_model
from converter.importers.input_format import CHANNEL_ORDERS, INPUT_RANGES
from converter.importers.label_files import LABEL_FILE_SUFFIXES, LabelList, read_label_file
from converter.verify import LossBudget
from edge.config.models import Strictness, parse_strictness
from edge.errors import ConfigError
from edge.vision.photo import Size
from trainer.arguments import StrPath, parse_existing_path, parse_labels, parse_text
from trainer.recipes.schema import MAX_SIDE_PIXELS, MIN_SIDE_PIXELS
from trainer.run import Run

PruneSetting = float | Literal["auto"]

_MAX_PRUNE = 0.9
_MAX_SPARSITY = 0.95


class ConvertOptionError(ConfigError):
    """An option of `convert` has a bad value, or does not go with another."""


@dataclass(frozen=True, kw_only=True)
class ConvertOptions:
    """The checked options of one conversion. `convert` describes them."""

    network: Path
    out: Path
    prune: PruneSetting | None
    sparsity: float
    epochs: int | None
    fine_tune: bool
    budget: LossBudget
    strictness: Strictness
    force: bool
    test: Path | None
    edgetpu: bool
    edgetpu_partial: bool
    background: Path | None
    crop: str | None
    images: Path | None
    credit: str | None
    foreign: ForeignOptions

    @property
    def is_run(self) -> bool:
        """Whether `network` is meant as a run's folder. For an unknown folder, `Run` says what it lacks."""
        if not self.network.is_dir():
            return False
        return Run(self.network).exists() or not (self.foreign.data or holds_model(self.network))


def parse_options(given: dict[str, Any]) -> ConvertOptions:
    """Check the arguments of `convert`, given by name. Raises `ConvertOptionError` for the first that is wrong."""
    options = ConvertOptions(
        network=parse_existing_path(given["network"], "network"),
        out=_parse_out(given["out"]),
        prune=_parse_prune(given["prune"]),
        sparsity=_parse_number("sparsity", given["sparsity"], maximum=_MAX_SPARSITY),
        epochs=_parse_epochs(given["epochs"]),
        fine_tune=_parse_flag("fine_tune", given["fine_tune"]),
        budget=LossBudget(
            accuracy=_parse_number("max_loss", given["max_loss"], maximum=100) / 100,
            recall=_parse_number("max_recall_loss", given["max_recall_loss"], maximum=100) / 100,
            disagreement=_parse_number("max_disagreement", given["max_disagreement"], maximum=100) / 100,
        ),
        strictness=parse_strictness(given["strictness"]),
        force=_parse_flag("force", given["force"]),
        test=_parse_optional_path("test", given["test"]),
        edgetpu=_parse_flag("edgetpu", given["edgetpu"]) or given["edgetpu_partial"],
        edgetpu_partial=_parse_flag("edgetpu_partial", given["edgetpu_partial"]),
        background=_parse_optional_path("background", given["background"]),
        crop=_parse_text("crop", given["crop"]),
        images=_parse_optional_path("images", given["images"]),
        credit=_parse_text("credit", given["credit"]),
        foreign=ForeignOptions(
            data=_parse_optional_path("data", given["data"]),
            val=_parse_optional_path("val", given["val"]),
            labels=_parse_output_labels(given["labels"]),
            input_range=_parse_choice("input_range", given["input_range"], INPUT_RANGES),
            channel_order=_parse_choice("channel_order", given["channel_order"], CHANNEL_ORDERS),
            size=_parse_size(given["size"]),
            no_leaf=parse_labels(given["no_leaf"], "no_leaf"),
            healthy=parse_labels(given["healthy"], "healthy"),
        ),
    )
    if options.images and not options.images.is_dir():
        raise ConvertOptionError(f"images must be a folder, and {options.images} is a file")
    _check_foreign_options(options)
    return options


def _check_foreign_options(options: ConvertOptions) -> None:
    if not options.is_run:
        if options.foreign.data is None:
            raise ConvertOptionError("give a run's folder, or a model file with its labelled photos: --data DATA")
        return
    for option in fields(options.foreign):
        if getattr(options.foreign, option.name):
            name = option.name.replace("_", "-")
            raise ConvertOptionError(f"--{name} is for a model that another tool trained; a run brings its own")


def _parse_optional_path(name: str, value: StrPath | None) -> Path | None:
    return None if value is None else parse_existing_path(value, name)


def _parse_out(value: StrPath) -> Path:
    path = Path(parse_text(value, "out"))
    if path.suffix.lower() != ".tflite":
        raise ConvertOptionError("--out must end in .tflite")
    if path.is_dir():
        raise ConvertOptionError(f"--out must name a file, and {path} is a folder")
    return path


def _parse_number(name: str, value: Any, *, maximum: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= maximum:
        raise ConvertOptionError(f"{name} must be a number from 0 to {maximum}, not {value!r}")
    return float(value)


def _parse_prune(value: object) -> PruneSetting | None:
    if value is None:
        return None
    if isinstance(value, str) and value.lower() == "auto":
        return "auto"
    return _parse_number('prune, unless it is "auto",', value, maximum=_MAX_PRUNE)


def _parse_epochs(value: Any) -> int | None:
    if value is None:
        return None
    if not _is_whole_number(value) or value < 1:
        raise ConvertOptionError(f"epochs must be a whole number, 1 or more, not {value!r}")
    return int(value)


def _parse_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ConvertOptionError(f"{name} must be True or False, not {value!r}")
    return value


def _parse_text(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise ConvertOptionError(f"{name} must be text, not {value!r}")
    return value


def _parse_choice(name: str, value: object, choices: Collection[str]) -> str | None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise ConvertOptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def _parse_output_labels(value: Any) -> LabelList | None:
    """Return the labels themselves, or those in the file that is named instead."""
    labels = [os.fspath(value)] if isinstance(value, os.PathLike) else parse_labels(value, "labels")
    if labels is None:
        return None
    whole = ",".join(labels)  # A comma in a path has split it.
    if whole.lower().endswith(LABEL_FILE_SUFFIXES) or isinstance(value, os.PathLike):
        return read_label_file(parse_existing_path(whole, "labels"))
    return LabelList("--labels", tuple(labels))


def _parse_size(value: Any) -> Size | None:
    if value is None:
        return None
    sides = value if isinstance(value, tuple | list) else (value, value)
    if len(sides) != 2 or not all(
        _is_whole_number(side) and MIN_SIDE_PIXELS <= side <= MAX_SIDE_PIXELS for side in sides
    ):
        raise ConvertOptionError(
            "size must be a side such as 224, or a width and height such as (256, 192), "
            f"from {MIN_SIDE_PIXELS} to {MAX_SIDE_PIXELS}, not {value!r}"
        )
    return int(sides[0]), int(sides[1])


def _is_whole_number(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
