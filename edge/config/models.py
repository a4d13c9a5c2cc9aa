"""The names of the models that are bundled with leafedge, and of the levels of strictness."""

from pathlib import Path
from typing import Any, Literal, get_args

from edge.errors import ConfigError

BUNDLED_MODELS_DIR = Path(__file__).parent.parent / "models"
DEFAULT_MODEL = "beans"

Strictness = Literal["lenient", "normal", "strict"]
"""How readily a model declines. A stricter model gives fewer wrong answers, and fewer answers."""
SIMULATED_MODEL = "simulated"
"""The default for a simulated camera, whose leaves are drawn."""


def bundled_names() -> list[str]:
    """Return the names that a config or a command may give in place of a model's path."""
    return sorted(path.stem for path in BUNDLED_MODELS_DIR.glob("*.tflite"))


def parse_strictness(value: Any) -> Strictness:
    if value not in get_args(Strictness):
        raise ConfigError(f"strictness must be one of {', '.join(get_args(Strictness))}, not {value!r}")
    strictness: Strictness = value
    return strictness
