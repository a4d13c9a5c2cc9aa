"""What a device would say about each photo: a right answer, a wrong one, or none.

An outcome depends only on the photo's labels and on the answer, so models with different labels can be compared.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from edge.vision.diagnosis import Diagnosis, Reason, Status
from edge.vision.verdict import Verdict
from trainer.evaluation.metrics import (
    Interval,
    Proportion,
    bootstrap_sums,
    compute_sign_test,
    find_percentile_interval,
)
from trainer.evaluation.truth import Truth

WrongKind = Literal[
    "diseased_called_healthy", "healthy_called_diseased", "wrong_disease", "incomplete", "background_answered"
]
"""`incomplete` names some of a photo's diseases and no other. `wrong_disease` names one that the photo lacks."""
OutcomeKind = Literal["right", "declined"] | WrongKind
OUTCOME_SHARES: dict[str, tuple[OutcomeKind, ...]] = {
    "right": ("right",),
    "wrong": get_args(WrongKind),
    "diseased_called_healthy": ("diseased_called_healthy",),
    "declined": ("declined",),
}
"""The shares that `evaluate` leads with, and the kinds of outcome that each counts."""


@dataclass(frozen=True)
class Outcome:
    """How one photo was answered."""

    kind: OutcomeKind
    status: Status
    reason: Reason | None
    truth: Truth


@dataclass(frozen=True)
class UntaughtCounts:
    """What a model said about the photos of a label that it lacks. The last four counts add up to `photos`."""

    photos: int
    declined: int
    called_healthy: int
    given_another_name: int
    incomplete: int
    """The photos with taught diseases too, of which only those were named."""


@dataclass(frozen=True)
class Outcomes:
    """The outcome of each photo of a set, and their counts."""

    rows: tuple[Outcome, ...]

    def select(self, share: str) -> NDArray[np.bool_]:
        """Return which photos count towards one of `OUTCOME_SHARES`."""
        return np.array([row.kind in OUTCOME_SHARES[share] for row in self.rows], bool)

    @cached_property
    def shares(self) -> dict[str, Proportion]:
        """Each of `OUTCOME_SHARES`, out of all the photos."""
        return {name: Proportion(int(self.select(name).sum()), len(self.rows)) for name in OUTCOME_SHARES}

    @property
    def wrong_counts(self) -> dict[str, int]:
        counts = Counter(row.kind for row in self.rows)
        return {kind: counts[kind] for kind in get_args(WrongKind)}

    @property
    def declined_counts(self) -> dict[tuple[Status, Reason | None], int]:
        """The declined photos by status and reason, commonest first."""
        return dict(Counter((row.status, row.reason) for row in self.rows if row.kind == "declined").most_common())

    @property
    def rightly_declined(self) -> int:
        """The number of declined photos that have a label which the model lacks."""
        return sum(row.kind == "declined" and bool(row.truth.untaught) for row in self.rows)

    @cached_property
    def untaught(self) -> dict[str, UntaughtCounts]:
        """The counts for each label that is on some photo and that the model lacks."""
        labels = sorted({label for row in self.rows for label in row.truth.untaught})
        return {label: _count_untaught([row for row in self.rows if label in row.truth.untaught]) for label in labels}

    def to_dict(self) -> dict[str, Any]:
        figures: dict[str, Any] = {}
        for name, count in self.shares.items():
            figures |= {name: count.share, f"{name}_interval": count.interval}
        return figures | {
            "wrong_photos": self.wrong_counts,
            "declined_photos": [
                {"status": status, "reason": reason, "photos": count}
                for (status, reason), count in self.declined_counts.items()
            ],
            "rightly_declined_photos": self.rightly_declined,
            "untaught": {label: asdict(counts) for label, counts in self.untaught.items()},
        }


@dataclass(frozen=True)
class ShareChange:
    """A second model's share of some outcome, minus a first model's on the same photos."""

    change: float
    interval: Interval | None
    p_value: float
    """The exact sign test on the photos that have this outcome with only one of the models."""


def judge_answers(answers: Iterable[Diagnosis | Verdict], truths: Sequence[Truth]) -> Outcomes:
    """Set each answer against the truth about its photo."""
    rows = []
    for answer, truth in zip(answers, truths, strict=True):
        reason = answer.reason if isinstance(answer, Diagnosis) else None
        rows.append(Outcome(_judge_answer(answer, truth), answer.status, reason, truth))
    return Outcomes(tuple(rows))


def compare_outcomes(first: Outcomes, second: Outcomes) -> dict[str, ShareChange]:
    """Compare each of `OUTCOME_SHARES` with a paired bootstrap and a sign test. Both must hold the same photos."""
    changes = {}
    for name in OUTCOME_SHARES:
        gains = second.select(name).astype(np.int32) - first.select(name)
        changes[name] = ShareChange(
            change=float(gains.mean()),
            interval=find_percentile_interval(bootstrap_sums(gains[:, None]) / len(gains)),
            p_value=compute_sign_test(int((gains > 0).sum()), int((gains < 0).sum())),
        )
    return changes


def _judge_answer(answer: Diagnosis | Verdict, truth: Truth) -> OutcomeKind:
    named = set(answer.labels)
    if answer.status == truth.status and named == truth.diseases:
        return "right"
    if answer.status not in ("healthy", "diseased"):
        return "declined"
    if truth.status == "no_leaf":
        return "background_answered"
    if truth.status == "healthy":
        return "healthy_called_diseased"
    if answer.status == "healthy":
        return "diseased_called_healthy"
    return "incomplete" if named < truth.diseases else "wrong_disease"


def _count_untaught(rows: Sequence[Outcome]) -> UntaughtCounts:
    statuses = Counter(row.status for row in rows)
    incomplete = sum(row.kind == "incomplete" for row in rows)
    return UntaughtCounts(
        photos=len(rows),
        declined=len(rows) - statuses["healthy"] - statuses["diseased"],
        called_healthy=statuses["healthy"],
        given_another_name=statuses["diseased"] - incomplete,
        incomplete=incomplete,
    )
