"""The options of a conversion, and the checks that turn a caller's values into them."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, get_args

from converter.importers.keras_file import INPUT_RANGES, KerasOptions
from converter.verify import LossBudget
from edge.config.models import Strictness
from edge.errors import ConfigError
from edge.vision.photo import Size
from trainer.arguments import StrPath, parse_existing_path, parse_labels, parse_text
from trainer.recipes.schema import MAX_SIDE_PIXELS, MIN_SIDE_PIXELS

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
    field: Path | None
    background: Path | None
    crop: str | None
    images: Path | None
    credit: str | None
    keras: KerasOptions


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
        strictness=_parse_strictness(given["strictness"]),
        force=_parse_flag("force", given["force"]),
        test=_parse_optional_path("test", given["test"]),
        edgetpu=_parse_flag("edgetpu", given["edgetpu"]) or given["edgetpu_partial"],
        edgetpu_partial=_parse_flag("edgetpu_partial", given["edgetpu_partial"]),
        field=_parse_optional_path("field", given["field"]),
        background=_parse_optional_path("background", given["background"]),
        crop=_parse_text("crop", given["crop"]),
        images=_parse_optional_path("images", given["images"]),
        credit=_parse_text("credit", given["credit"]),
        keras=KerasOptions(
            data=_parse_optional_path("data", given["data"]),
            val=_parse_optional_path("val", given["val"]),
            labels=parse_labels(given["labels"], "labels"),
            input_range=_parse_input_range(given["input_range"]),
            size=_parse_size(given["size"]),
            no_leaf=parse_labels(given["no_leaf"], "no_leaf"),
            healthy=parse_labels(given["healthy"], "healthy"),
        ),
    )
    if options.images and not options.images.is_dir():
        raise ConvertOptionError(f"images must be a folder, and {options.images} is a file")
    _check_keras_options(options.network, options.keras)
    return options


def _check_keras_options(network: Path, keras: KerasOptions) -> None:
    if not network.is_dir():
        if keras.data is None:
            raise ConvertOptionError("give a run's folder, or a .keras file with its labelled photos: --data DATA")
        return
    for option in fields(keras):
        if getattr(keras, option.name):
            raise ConvertOptionError(f"--{option.name.replace('_', '-')} is for a .keras file; a run brings its own")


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


def _parse_strictness(value: Any) -> Strictness:
    if value not in get_args(Strictness):
        raise ConvertOptionError(f"strictness must be one of {', '.join(get_args(Strictness))}, not {value!r}")
    strictness: Strictness = value
    return strictness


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


def _parse_input_range(value: object) -> str | None:
    if value is not None and not (isinstance(value, str) and value in INPUT_RANGES):
        raise ConvertOptionError(f"input_range must be one of {', '.join(map(repr, INPUT_RANGES))}, not {value!r}")
    return value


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
