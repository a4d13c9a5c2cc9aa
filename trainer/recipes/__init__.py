"""The bundled recipes, and laying a user's changes over one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from edge.config.loader import SettingsFile, suggest
from edge.errors import ConfigError
from trainer.recipes.schema import Recipe

_FOLDER = Path(__file__).parent


def bundled_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"))}


def find_recipe(name: str) -> Path:
    path = bundled_recipes().get(name.lower(), Path(name))
    if not path.is_file():
        raise ConfigError(f"there is no recipe or file {name!r}; {suggest(name, bundled_recipes())}")
    return path


def load_recipe(
    name: str | None,
    changes: Sequence[str] = (),
    values: dict[str, Any] | None = None,
    *,
    base: Recipe | None = None,
) -> Recipe:
    """`base`, under the named recipe or file, under `changes` such as `augment.blur=0`, under `values`."""
    recipe = base or Recipe()
    if name:
        recipe = SettingsFile(find_recipe(name)).read(Recipe, recipe)
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise ConfigError(f"--set {change}: write KEY=VALUE, as in augment.blur=0")
        nested = "".join(f"\n{' ' * depth}{part}:" for depth, part in enumerate(key.strip().split(".")))
        recipe = SettingsFile(Path(f"--set {key}"), f"{nested.lstrip()} {value}".encode()).read(Recipe, recipe)
    return msgspec.structs.replace(recipe, **values or {})
