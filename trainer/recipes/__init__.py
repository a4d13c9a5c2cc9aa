"""Finds the bundled recipes, and applies a user's overrides to a recipe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from edge.config.loader import SettingsFile, suggest
from edge.errors import ConfigError
from trainer.recipes.schema import Recipe

_FOLDER = Path(__file__).parent


def list_bundled_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"))}


def describe_bundled_recipes() -> dict[str, str]:
    """Return each bundled recipe's summary, which is the comment on its first line."""
    return {name: path.read_text("utf-8").splitlines()[0].lstrip("# ") for name, path in list_bundled_recipes().items()}


def find_recipe(name: str) -> Path:
    """Return the file of the bundled recipe with this name, or else take the name as a path."""
    bundled = list_bundled_recipes()
    path = bundled.get(name.lower(), Path(name))
    if not path.is_file():
        raise ConfigError(f"there is no recipe or file {name!r}; {suggest(name, bundled)}")
    return path


def load_recipe(
    name: str | None,
    overrides: Sequence[str] = (),
    values: Mapping[str, Any] | None = None,
    *,
    base: Recipe | None = None,
) -> Recipe:
    """Build a recipe in layers, each of which wins over those before it.

    The layers are `base` or the defaults, the named recipe or file, `overrides` such as `augment.blur=0`, and
    `values` for top-level keys.
    """
    recipe = base or Recipe()
    if name:
        recipe = SettingsFile(find_recipe(name)).read(Recipe, recipe)
    for override in overrides:
        recipe = _apply_override(recipe, override)
    return _apply_values(recipe, values or {})


def _apply_override(recipe: Recipe, override: str) -> Recipe:
    """Read `a.b=value` as a small YAML file, so that it is checked and reported as a recipe file would be."""
    key, equals, value = override.partition("=")
    if not equals:
        raise ConfigError(f"--set {override}: write KEY=VALUE, as in augment.blur=0")
    nested_keys = "\n".join(f"{' ' * depth}{part}:" for depth, part in enumerate(key.strip().split(".")))
    return SettingsFile(Path(f"--set {key}"), f"{nested_keys} {value}".encode()).read(Recipe, recipe)


def _apply_values(recipe: Recipe, values: Mapping[str, Any]) -> Recipe:
    types = {field.name: field.type for field in msgspec.structs.fields(Recipe)}
    for key, value in values.items():
        try:
            recipe = Recipe(**msgspec.structs.asdict(recipe) | {key: msgspec.convert(value, types[key])})
        except (ValueError, msgspec.ValidationError) as error:
            raise ConfigError(f"{key} cannot be {value!r}: {error}") from None
    return recipe
