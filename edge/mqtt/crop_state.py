"""The state of a crop: what a run of pictures adds up to. The rules that change it are in `edge.daemon.alerts`.

Its times are seconds since 1970, because they must outlive a restart.
"""

from typing import Literal

import msgspec
from msgspec.structs import replace

State = Literal["healthy", "diseased", "unknown"]
"""The payload of the `state` topic."""
Outcome = Literal["usable", "unsure", "no_leaf", "too_far", "poor_image"]
"""Whether a daylight picture was judged, or else why it was declined."""
ViewProblem = Literal["no_leaf", "too_far", "poor_image", "changed", "unsuited"]
"""Why most of a camera's daylight pictures are declined."""
DeviceFailure = Literal["camera_failed", "model_failed", "only_alarms", "outbox_failed"]
UnknownReason = DeviceFailure | ViewProblem | Literal["no_picture_yet", "stale", "suspected", "no_healthy_picture"]
Place = tuple[float, float]
"""A point of the picture, as x and y fractions."""


class Sighting(msgspec.Struct, frozen=True, kw_only=True):
    """A picture that showed a disease, together with the repeats that showed it in the same place."""

    diagnosis: str
    """The id of the newest of those pictures."""
    place: Place | None = None
    """None if the model does not mark this disease."""
    size: float | None = None
    """The largest share that it covered: of the leaf after a scan, and otherwise of the heat map."""
    weight: float = 0.0


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    """What the pictures say about one disease."""

    confirmed: bool = False
    weight: float = 0.0
    """The weight of the pictures that showed it, less that of those that did not. It confirms the disease."""
    count: float = 0.0
    """The same in plain pictures, repeats included. It follows the last hour or so, and confirms nothing."""
    pictures: int = 0
    """How many pictures have shown it."""
    repeats: int = 0
    """How many of those were repeats."""
    clearing: float = 0.0
    """How far a confirmed disease is on its way to being cleared, from 0 to 1."""
    first: str | None = None
    """The id of the first picture that showed it."""
    sightings: tuple[Sighting, ...] = ()


class WithdrawnEvidence(msgspec.Struct, frozen=True, kw_only=True):
    """Evidence that the farmer has called wrong, with all that is needed to put it back."""

    label: str
    source: Literal["diagnosis", "alert"]
    id: str
    """The id of the diagnosis or the alert that was withdrawn."""
    until: float
    healthy: bool = True
    """Whether the farmer says that the place is healthy, and not that it has something else."""
    evidence: Evidence
    """The disease's evidence as it was, with only the sightings that were taken out."""


class Visibility(msgspec.Struct, frozen=True, kw_only=True):
    """How well the camera and the model have been seeing the crop by daylight."""

    recent: tuple[Outcome, ...] = ()
    declined: float = 0.0
    """A moving average of the share of pictures that are declined."""
    weight: float = 0.0
    """The weight of the pictures in that average."""
    pictures: int = 0
    """The number of pictures in that average."""
    unsure: float = 0.0
    """The weight of the `unsure` pictures, less three times that of the usable ones."""
    blocked: bool = False
    """Whether nearly all the recent pictures were declined."""
    unsuited: bool = False
    """Whether the model declines most pictures of this view in the long run."""
    worked: bool = False
    """Whether this model has judged this camera's pictures well at some time."""


class VisibilityCheckpoint(msgspec.Struct, frozen=True):
    """The visibility when the pictures were last usable. It is put back if the declines since then end in nightfall."""

    visibility: Visibility
    seconds: float = 0.0
    """The time that the pictures since then stand for."""


class KnownViews(msgspec.Struct, frozen=True):
    """The fingerprints that a new picture is compared with, to find whether it is a repeat."""

    usual: bytes | None = None
    """The view that was last repeated. It is still known after somebody has walked through it."""
    others: tuple[bytes, ...] = ()
    """The last pictures that repeated nothing."""


class CropState(msgspec.Struct, frozen=True, kw_only=True):
    """All that the alert rules remember."""

    diseases: dict[str, Evidence] = {}
    withdrawn: tuple[WithdrawnEvidence, ...] = ()
    visibility: Visibility = Visibility()
    checkpoint: VisibilityCheckpoint | None = None
    views: KnownViews = KnownViews()
    model: str | None = None
    """The name of the model that judged the pictures."""
    crop: str | None = None
    """That model's crop, by which its diseases are named once another model has replaced it."""
    affected: float = 0.0
    """The share of diseased leaf that the last alert reported, or that the next one will."""
    spread: float = 0.0
    """The weight of the pictures that showed a much larger share than `affected`, less that of those that did not."""
    checks: dict[str, float] = {}
    """When a `check` alert was last raised, by its reason."""
    last_picture: float | None = None
    last_healthy: float | None = None
    last_usable: float | None = None
    """When a picture was last judged healthy or diseased, and not declined."""
    waiting_since: float | None = None
    """When the wait for a usable picture began, by the clock as it is set now."""
    blind: bool = False
    """Whether that wait has lasted long enough for the `blind` alert."""

    @property
    def confirmed(self) -> tuple[str, ...]:
        return tuple(label for label, evidence in self.diseases.items() if evidence.confirmed)

    @property
    def suspected(self) -> tuple[str, ...]:
        """The unconfirmed diseases that have shown lately, or that have more than one picture's weight."""
        return tuple(
            label
            for label, evidence in self.diseases.items()
            if not evidence.confirmed and (evidence.count > 0 or evidence.weight > 1)
        )

    def with_history(self, earlier: "CropState") -> "CropState":
        """Add the diseases and withdrawals of an earlier state, which could not be read when this one began."""
        diseases = dict(self.diseases)
        for label, evidence in earlier.diseases.items():
            if label not in diseases or (evidence.confirmed and not diseases[label].confirmed):
                diseases[label] = evidence
        return replace(
            self,
            diseases=diseases,
            withdrawn=(*earlier.withdrawn, *self.withdrawn),
            affected=max(self.affected, earlier.affected),
            checks=earlier.checks | self.checks,
            last_usable=self.last_usable or earlier.last_usable,
        )
