"""Deciding which labels mean healthy and which mean no leaf. If the names do not say, the user is asked."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from edge.errors import DataError
from edge.vision.card import Task
from edge.vision.labels import means_no_leaf
from trainer.arguments import format_labels
from trainer.data.dataset import Dataset, LabelQuestionError, label_key

_HEALTHY_WORDS = re.compile(
    r"\b(healthy|normal|fresh ?leaf|no disease|disease free"
    r"|sanas?|sanos?|saines?|sains?|saud[aá]vel|gesund|afya)\b"
)
_NEGATIONS = re.compile(r"\b(not|non|no|un|sin|pas|n[aã]o|nicht|bila) ")
_DISEASE_WORDS = re.compile(
    r"anthracnose|bacteri|blast|blight|canker|cercospora|curl|deficien|disease|hispa|mildew|miner|mite|mosaic"
    r"|mou?ld|phoma|\brot\b|rust|scab|scar|scorch|smut|spot|tungro|virus|wilt"
)
_VAGUE_WORDS = re.compile(
    r"\b(others?|none|nothing|unknown|undefined|unidentified|misc|miscellaneous|neg|negatives?|backgrounds?|bg"
    r"|empty|blank|invalid|junk|noise|random|unrelated|irrelevant|outliers?"
    r"|otr[oa]s?|ningun[oa]|desconocid[oa]|autres?|aucune?|inconnue?|outr[oa]s?|andere|sonstiges?|nyingine)\b"
    r"|^(soil|ground|sky|grass|weeds?|objects?|leaf|leaves|plants?)$"
)
_LEADING_NEGATION = re.compile(r"[\d ]*(no|non|not|without) ")


class LabelMeanings(NamedTuple):
    """A set's labels by what they mean."""

    healthy: tuple[str, ...]
    background: tuple[str, ...]
    diseases: tuple[str, ...]


def build_task(
    dataset: Dataset,
    healthy: Sequence[str] | None = None,
    no_leaf: Sequence[str] | None = None,
    *,
    earlier: LabelMeanings | None = None,
) -> Task:
    """Build the task of a network that learns this set. `find_label_meanings` describes the other arguments."""
    if not dataset.multi_label and len(dataset.labels) < 2:
        raise DataError(f"all photos are {dataset.labels[0]!r}; training needs at least two labels")
    meanings = find_label_meanings(dataset, healthy, no_leaf, earlier=earlier)
    if not meanings.diseases:
        meaning = "healthy or no leaf" if meanings.background else "healthy"
        raise DataError(f"every label means {meaning}, so there is no disease to learn")
    return Task(
        labels=dataset.labels,
        multi_label=dataset.multi_label,
        healthy=meanings.healthy,
        background=meanings.background,
        thresholds=(0.5,) * len(dataset.labels) if dataset.multi_label else (),
    )


def find_label_meanings(
    dataset: Dataset,
    healthy: Sequence[str] | None = None,
    no_leaf: Sequence[str] | None = None,
    *,
    earlier: LabelMeanings | None = None,
) -> LabelMeanings:
    """Decide what each label means, or raise `LabelQuestionError` if the user has to say.

    `healthy` and `no_leaf` are the values of `--healthy` and `--no-leaf`, and they come first. Next comes what the
    `earlier` run of `--from` settled, and last the label's name. A name that clearly means no leaf is never a disease.
    """
    labels = dataset.labels
    given_healthy, given_background = _match_options(labels, healthy or (), no_leaf or ())
    known = earlier or LabelMeanings((), (), ())
    # `--healthy None` only answers the question about that label, and must not make a disease of `healthy`.
    is_answer = bool(given_healthy) and all(map(_is_unclear, given_healthy))

    def is_healthy(label: str) -> bool:
        if label in given_healthy:
            return True
        if (healthy and not is_answer) or label in (*given_background, *known.background, *known.diseases):
            return False
        return label in known.healthy or means_healthy(label)

    def is_background(label: str) -> bool:
        return label in (*given_background, *known.background) or means_no_leaf(label)

    healthy_labels = tuple(filter(is_healthy, labels))
    background = tuple(label for label in labels if label not in healthy_labels and is_background(label))
    diseases = tuple(label for label in labels if label not in healthy_labels + background)

    unclear = [label for label in diseases if label not in known.diseases and _is_unclear(label)]
    if no_leaf:  # The labels that it leaves out are diseases, which `None` cannot be.
        unclear = [label for label in unclear if label_key(label) == "none"]
    if unclear:
        raise LabelQuestionError(_format_question(unclear, [label for label in labels if label in given_healthy]))
    # A set needs no healthy label if its healthy photos have no label at all, or if every label names a disease.
    has_photos_without_label = not dataset.targets.any(axis=1).all()
    if not (healthy or earlier or healthy_labels or has_photos_without_label or all(map(means_disease, diseases))):
        raise LabelQuestionError(f"cannot tell which label means healthy; give {_format_healthy_choices(labels)}")
    return LabelMeanings(healthy_labels, background, diseases)


def means_disease(label: str) -> bool:
    """Return whether a label holds a common word for a plant disease."""
    return bool(_DISEASE_WORDS.search(label_key(label)))


def means_healthy(label: str) -> bool:
    """Return whether a label holds a word for healthy with no negation before it."""
    key = label_key(label)
    match = _HEALTHY_WORDS.search(key)
    return match is not None and not _NEGATIONS.search(key[: match.start()])


def _is_unclear(label: str) -> bool:
    """Return whether a name such as `other` or `not tomato` could as well mean no leaf or healthy as a disease."""
    key = label_key(label)
    if _LEADING_NEGATION.match(key):
        return not _HEALTHY_WORDS.search(key)
    return bool(_VAGUE_WORDS.search(key)) and not means_disease(label)


def _match_options(labels: Sequence[str], healthy: Sequence[str], no_leaf: Sequence[str]) -> tuple[set[str], set[str]]:
    """Return the labels that `--healthy` names, and those that `--no-leaf` names."""
    healthy_labels = _match_names(labels, healthy, _format_healthy_choices(labels))
    background = _match_names(labels, no_leaf, f"--no-leaf LABEL (of {', '.join(labels)}), or --no-leaf none")
    for label in sorted(healthy_labels & background):
        # If a label is called `None`, one option may name it so while the other says `none` and means no label.
        if label_key(label) != "none" or (label in healthy) == (label in no_leaf):
            raise DataError(f"--healthy and --no-leaf both name {label!r}; give it to one of them")
        (background if label in healthy else healthy_labels).remove(label)
    return healthy_labels, background


def _match_names(labels: Sequence[str], names: Sequence[str], choices: str) -> set[str]:
    """Return the labels with these names. `none` stands for no label, unless a label is called that."""
    label_by_key = {label_key(label): label for label in labels}
    keys = [label_key(name) for name in names]
    if keys == ["none"] and "none" not in label_by_key:
        return set()
    if unknown := [name for name in names if label_key(name) not in label_by_key]:
        raise DataError(f"there is no label {unknown[0]!r}; give {choices}")
    return {label_by_key[key] for key in keys}


def _format_healthy_choices(labels: Sequence[str]) -> str:
    return f"--healthy LABEL (of {', '.join(labels)}), or --healthy none if all are diseases"


def _format_question(unclear: Sequence[str], given_healthy: Sequence[str]) -> str:
    """Ask about the unclear labels, with the options that would answer for the first of them."""
    label = unclear[0]
    choices = [
        f"--no-leaf {shlex.quote(format_labels([label]))} if its photos show no leaf of the crop",
        f"--healthy {shlex.quote(format_labels([*given_healthy, label]))} if they show healthy leaves",
    ]
    if label_key(label) != "none":
        choices.append("--no-leaf none if they show a disease")
    question = f"cannot tell what the label {label!r} means; give {', or '.join(choices)}"
    if others := unclear[1:]:
        question += f". Answer for {', '.join(map(repr, others))} too, with commas between the labels"
    return question
