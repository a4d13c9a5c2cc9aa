"""`leafedge explain`: why a run's network answers as it does.

Each method has a module, `explainer` runs them on a photo, and `figure` draws the result. This module only names
the methods, so that the command can check its options before TensorFlow loads.
"""

import re
from collections.abc import Iterable

from edge.config.loader import suggest
from edge.errors import ConfigError, ModelError

METHODS = ("gradcam", "ig", "lime", "shap", "activations", "filters")
LAYER_METHODS = ("gradcam", "activations", "filters")
"""The methods that take `--layer`."""

_METHOD_ALIASES = {
    "cam": "gradcam",
    "integratedgradients": "ig",
    "activation": "activations",
    "activationmaps": "activations",
    "filter": "filters",
}


class NotApplicableError(ModelError):
    """A method has nothing to show for this network or layer."""


def parse_methods(names: Iterable[str]) -> tuple[str, ...]:
    """Return each named method once, in the order given. Case, hyphens and underscores do not matter."""
    methods: list[str] = []
    for name in names:
        key = re.sub(r"[-_ ]", "", name.lower())
        key = _METHOD_ALIASES.get(key, key)
        if key == "all":
            methods += METHODS
        elif key in METHODS:
            methods.append(key)
        else:
            raise ConfigError(f"there is no method {name!r}; {suggest(name, (*METHODS, 'all'))}")
    return tuple(dict.fromkeys(methods))
