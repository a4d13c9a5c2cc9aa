"""Taking out the evidence that the farmer has called wrong, keeping it out for a week, and putting it back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from edge.daemon.evidence import MAX_SIGHTINGS, has_reached
from edge.daemon.observations import find_largest_size, is_same_place
from edge.mqtt.crop_state import CropState, Evidence, Sighting, WithdrawnEvidence

WITHDRAWAL_SECONDS = 7 * 86400.0
MAX_WITHDRAWALS = 64
"""The most that can be in force. Each disease of a withdrawn diagnosis or alert is one."""
GROWTH_FACTOR = 2
MIN_GROWTH = 0.02
"""A withdrawn disease counts again where its size has doubled, and grown by at least this much."""


@dataclass(frozen=True)
class Objection:
    """The farmer's word that one disease of a diagnosis or an alert is wrong."""

    label: str
    source: Literal["diagnosis", "alert"]
    id: str
    sighting: Sighting | None
    """Where the picture showed the disease, if that is known."""
    whole: bool = False
    """Whether it concerns all the evidence for the disease, and not only that in the place of `sighting`."""
    healthy: bool = True


def withdraw(crop: CropState, objection: Objection, confirm: int, now: float) -> CropState:
    """Take out the sightings that the farmer objects to. The disease stays confirmed if the rest would confirm it."""
    label = objection.label
    earlier = [record for record in crop.withdrawn if record.label == label]
    for record in earlier:
        if (record.source, record.id) == (objection.source, objection.id):
            corrected = replace(record, healthy=objection.healthy)
            return replace(crop, withdrawn=tuple(corrected if other is record else other for other in crop.withdrawn))

    evidence = crop.diseases.get(label, Evidence())
    taken = [sighting for sighting in evidence.sightings if _is_objected_to(sighting, objection)]
    kept = tuple(sighting for sighting in evidence.sightings if sighting not in taken)
    diseases = dict(crop.diseases)
    if not kept:
        diseases.pop(label, None)
    elif taken:
        weight = min(evidence.weight, _sum_weights(kept))
        confirmed = evidence.confirmed and has_reached(_sum_weights(kept), confirm)
        rest = replace(evidence, confirmed=confirmed, weight=weight, sightings=kept)
        diseases[label] = rest if confirmed else replace(rest, count=min(evidence.count, len(kept)), clearing=0.0)

    if objection.sighting and all(seen.diagnosis != objection.sighting.diagnosis for seen in taken):
        taken.append(objection.sighting)  # It has no weight, and only marks the place.
    # Each record says whether the disease was confirmed, so that they may be undone in any order.
    was_confirmed = evidence.confirmed or any(record.evidence.confirmed for record in earlier)
    record = WithdrawnEvidence(
        label=label,
        source=objection.source,
        id=objection.id,
        until=now + WITHDRAWAL_SECONDS,
        healthy=objection.healthy,
        evidence=replace(evidence, confirmed=was_confirmed, sightings=tuple(taken)),
    )
    return replace(crop, diseases=diseases, withdrawn=(*crop.withdrawn, record))


def restore(crop: CropState, record: WithdrawnEvidence, confirm: int) -> CropState:
    """Undo one withdrawal. Whatever it took from a place that another withdrawal also covers passes to that one."""
    others = [other for other in crop.withdrawn if other is not record]
    freed = []
    for sighting in record.evidence.sightings:
        cover = next((other for other in others if other.label == record.label and _covers(other, sighting)), None)
        if cover is None:
            freed.append(sighting)
        elif sighting.weight:
            held = replace(record.evidence, sightings=(*cover.evidence.sightings, sighting))
            others[others.index(cover)] = replace(cover, evidence=held)

    old = record.evidence
    current = crop.diseases.get(record.label, Evidence())
    sightings = (*(sighting for sighting in freed if sighting.weight), *current.sightings)[-MAX_SIGHTINGS:]
    is_last = all(other.label != record.label for other in others)
    confirmed = current.confirmed or (old.confirmed and (is_last or has_reached(_sum_weights(sightings), confirm)))
    if not (confirmed or (freed and (old.weight or old.count))):
        return replace(crop, withdrawn=tuple(others))
    evidence = Evidence(
        confirmed=confirmed,
        weight=confirm if confirmed else min(max(old.weight, current.weight), _sum_weights(sightings)),
        count=max(old.count, current.count),
        pictures=max(old.pictures, current.pictures),
        repeats=max(old.repeats, current.repeats),
        clearing=(current if current.confirmed else old).clearing if confirmed else 0.0,
        first=old.first or current.first,
        sightings=sightings,
    )
    return replace(crop, diseases=crop.diseases | {record.label: evidence}, withdrawn=tuple(others))


def find_silencing(withdrawn: Sequence[WithdrawnEvidence], label: str, sighting: Sighting) -> list[WithdrawnEvidence]:
    """Return the withdrawals that keep a new sighting from counting. There are none if it has grown since them."""
    records = [record for record in withdrawn if record.label == label and _covers(record, sighting)]
    size = find_largest_size(
        seen for record in records for seen in record.evidence.sightings if is_same_place(seen.place, sighting.place)
    )
    if size is not None and sighting.size is not None and sighting.size >= max(GROWTH_FACTOR * size, size + MIN_GROWTH):
        return []
    return records


def _is_objected_to(sighting: Sighting, objection: Objection) -> bool:
    wrong = objection.sighting
    if objection.whole:
        return True
    return wrong is not None and (sighting.diagnosis == wrong.diagnosis or is_same_place(sighting.place, wrong.place))


def _covers(record: WithdrawnEvidence, sighting: Sighting) -> bool:
    return any(is_same_place(seen.place, sighting.place) for seen in record.evidence.sightings)


def _sum_weights(sightings: Iterable[Sighting]) -> float:
    return sum(sighting.weight for sighting in sightings)
