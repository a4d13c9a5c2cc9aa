"""The label names that mean that a picture shows no leaf. Training and the device both use them."""

import re
from unicodedata import normalize

import msgspec

from edge.vision.card import Task

_NO_LEAF_NAMES = re.compile(
    r"(backgrounds?)?(no|non|not|nota|without)(leaf|leaves|leafs|plants?|crops?)(images?|photos?)?"
    r"|backgrounds?(images?|photos?|only)?"
    r"|fondo|sinhojas?|arri[eè]replan|sansfeuilles?|pasdefeuilles?|semfolhas?|hintergrund|keinblatt|hakunajani"
)
"""These are matched against all the letters of a label, so `0_Not-a-leaf` is one and `no leaf spot` is not."""


def means_no_leaf(label: str) -> bool:
    """Return whether a label's name clearly says that its pictures show no leaf."""
    letters = "".join(filter(str.isalpha, normalize("NFKC", label).casefold()))
    return bool(_NO_LEAF_NAMES.fullmatch(letters))


def add_background_labels(task: Task) -> Task:
    """Mark the background labels of a task from a model or a run of format 1, which did not store them.

    Such a label stays as it was if it is the task's only healthy label, or its only disease.
    """
    background = tuple(filter(means_no_leaf, task.labels))
    healthy = tuple(label for label in task.healthy if label not in background) or task.healthy
    background = tuple(label for label in background if label not in healthy)
    if len({*healthy, *background}) == len(task.labels):
        return task
    return msgspec.structs.replace(task, healthy=healthy, background=background)
