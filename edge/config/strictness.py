"""Checking a strictness that comes from a Python caller, which has no command-line parser in front of it."""

from typing import Any, get_args

from edge.config.models import Strictness
from edge.errors import ConfigError


def parse_strictness(value: Any) -> Strictness:
    if value not in get_args(Strictness):
        raise ConfigError(f"strictness must be one of {', '.join(get_args(Strictness))}, not {value!r}")
    strictness: Strictness = value
    return strictness
