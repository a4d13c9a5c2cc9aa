"""What declined pictures say about the camera and the model. Pictures taken at night never come here."""

from collections import Counter

from msgspec.structs import replace

from edge.daemon.evidence import has_reached
from edge.daemon.observations import SIGHTING_SECONDS, Observation
from edge.mqtt.crop_state import Outcome, ViewProblem, Visibility, VisibilityCheckpoint

RECENT_PICTURES = 24
BLOCKED_PICTURES = 20
"""The view is blocked once this many of the recent pictures were declined."""
RECOVERY_PICTURES = 3
"""It is clear again after this many usable pictures in a row."""
TRUST_PICTURES = 12
"""An answer is not trusted if most of this many pictures were declined."""
AVERAGE_WEIGHT = 12.0
"""The weight that the declined share is averaged over: a day's light, for a fixed camera."""
UNSUITED_SHARE = 0.7
SUITED_SHARE = 0.5
CHANGED_WEIGHT = 3.0
"""The weight of `unsure` pictures after which a view has changed: three hours, for a fixed camera."""
CHANGED_PICTURES = 8
"""At least this many of the last TRUST_PICTURES must be `unsure` too."""
TWILIGHT_SECONDS = 2 * 3600.0
"""Declines that last no longer than this, and end in nightfall, are put down to the failing light."""
_USABLE_FACTOR = 3
"""A usable picture takes off the weight of this many `unsure` ones."""


def update_visibility(before: Visibility, picture: Observation) -> Visibility:
    """Count one daylight picture."""
    weight = picture.weigh(SIGHTING_SECONDS)
    recent = (*before.recent, picture.outcome)[-RECENT_PICTURES:]
    recovered = recent[-RECOVERY_PICTURES:].count("usable") == RECOVERY_PICTURES
    unsure_step = {"unsure": weight, "usable": -_USABLE_FACTOR * weight}.get(picture.outcome, 0)
    after = replace(
        before,
        recent=recent,
        unsure=min(max(before.unsure + unsure_step, 0.0), CHANGED_WEIGHT),
        blocked=not recovered and (before.blocked or _count_declined(recent) >= BLOCKED_PICTURES),
    )
    blames_view = before.worked or _find_commonest_decline(recent) != "unsure"
    if blames_view and _count_declined(recent) == RECENT_PICTURES:
        # Something has happened to the view. That says nothing about the model, so the average starts afresh after it.
        return replace(after, declined=1.0, weight=0.0, pictures=0)

    total = min(before.weight + weight, AVERAGE_WEIGHT)
    is_declined = picture.outcome != "usable"
    declined = before.declined + (is_declined - before.declined) * (weight / total if total else 1)
    pictures = min(before.pictures + 1, RECENT_PICTURES)
    if before.unsuited:
        unsuited = declined >= SUITED_SHARE or pictures < TRUST_PICTURES
    else:  # Declines that no answer has followed yet may be the start of such a run.
        unsuited = declined > UNSUITED_SHARE and pictures == RECENT_PICTURES and not (is_declined and blames_view)
    worked = before.worked or (recovered and declined < SUITED_SHARE and not unsuited)
    return replace(after, declined=declined, weight=total, pictures=pictures, unsuited=unsuited, worked=worked)


def update_checkpoint(
    before: VisibilityCheckpoint | None, visibility: Visibility, picture: Observation
) -> VisibilityCheckpoint | None:
    """Note `visibility` if the last pictures were usable. Otherwise keep the last note for TWILIGHT_SECONDS."""
    if visibility.recent[-RECOVERY_PICTURES:].count("usable") == RECOVERY_PICTURES:
        return VisibilityCheckpoint(visibility)
    if before and before.seconds + picture.seconds <= TWILIGHT_SECONDS:
        return replace(before, seconds=before.seconds + picture.seconds)
    return None


def find_view_problem(visibility: Visibility) -> ViewProblem | None:
    """Return why the pictures cannot speak for the crop, if they cannot."""
    if not (visibility.blocked or visibility.unsuited or has_changed(visibility)):
        return None
    cause = _find_commonest_decline(visibility.recent)
    sees_nothing = visibility.recent.count("usable") <= 1  # One stray answer does not show that it sees the crop.
    if cause == "too_far":
        return cause
    if cause == "no_leaf" or cause == "poor_image":
        return cause if sees_nothing or not visibility.unsuited else "unsuited"
    return "changed" if visibility.worked and not visibility.unsuited else "unsuited"


def has_changed(visibility: Visibility) -> bool:
    """Whether a view that the model could judge has turned `unsure`, and stayed so."""
    still_unsure = visibility.recent[-TRUST_PICTURES:].count("unsure") >= CHANGED_PICTURES
    return visibility.worked and still_unsure and has_reached(visibility.unsure, CHANGED_WEIGHT)


def is_trusted(visibility: Visibility) -> bool:
    """Whether an answer may confirm a disease. A few answers among many refusals are more likely mistakes."""
    latest = visibility.recent[-TRUST_PICTURES:]
    return 2 * _count_declined(latest) <= len(latest) and find_view_problem(visibility) is None


def _count_declined(outcomes: tuple[Outcome, ...]) -> int:
    return len(outcomes) - outcomes.count("usable")


def _find_commonest_decline(outcomes: tuple[Outcome, ...]) -> Outcome | None:
    counts = Counter(outcome for outcome in outcomes if outcome != "usable")
    return max(counts, key=counts.__getitem__, default=None)
