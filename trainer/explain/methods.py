"""The methods, and the names that they go by."""

import re
from collections.abc import Iterable

from edge.config.loader import suggest
from edge.errors import ConfigError, ModelError

METHODS = ("gradcam", "ig", "lime", "shap", "activations", "filters")
LAYERED = ("gradcam", "activations", "filters")
"""Those that look at one layer."""

_ALIASES = {
    "cam": "gradcam",
    "integratedgradients": "ig",
    "activation": "activations",
    "activationmaps": "activations",
    "filter": "filters",
}


class Inapplicable(ModelError):
    """A method has nothing to show for this network or layer."""


def methods_named(names: Iterable[str]) -> tuple[str, ...]:
    """Each method once, in the order given. Case, hyphens and underscores do not matter."""
    chosen: list[str] = []
    for name in names:
        key = re.sub(r"[-_ ]", "", name.lower())
        key = _ALIASES.get(key, key)
        if key not in (*METHODS, "all"):
            raise ConfigError(f"there is no method {name!r}; {suggest(name, (*METHODS, 'all'))}")
        chosen += METHODS if key == "all" else [key]
    return tuple(dict.fromkeys(chosen))
