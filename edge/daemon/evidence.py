"""Adding up the evidence for each disease. It is a cumulative sum (CUSUM): up to confirm, and then down to clear."""

from dataclasses import dataclass

from msgspec.structs import replace

from edge.daemon.observations import (
    COUNT_SECONDS,
    MISS_SECONDS,
    SIGHTING_SECONDS,
    Observation,
    find_largest_size,
    is_same_place,
)
from edge.mqtt.crop_state import Evidence, Sighting

OTHER_DISEASE_SHARE = 0.25
"""How much a picture of another disease counts as a miss. It is small, as a model may name only one."""
SECOND_NAME_SHARE = 0.25
"""How much a sighting counts if it may be a confirmed disease under another name."""
DECLINED_SHARE = 1 / 16
"""How much a declined picture counts as a miss. Answers in fewer than one picture in 17 therefore fade."""
MAX_COUNT_FACTOR = 4
"""A count stops at this many times `confirm`, so that it soon falls again."""
MAX_SIGHTINGS = 12
MAX_CLEARING_PICTURES = 72
MAX_CLEARING_SECONDS = 6 * 3600.0
MAX_CLEARING_FACTOR = 4
"""Clearing never takes more than this many healthy repeats for each repeat that showed the disease."""
_ROUNDING = 1e-9


def has_reached(total: float, limit: float) -> bool:
    """Compare a sum of fractions with its limit, allowing for rounding."""
    return total >= limit - _ROUNDING


@dataclass(frozen=True)
class EvidenceRules:
    """How one picture changes the evidence. The fields are those of `AlertRules`."""

    confirm: int
    clear: int
    interval: float

    def apply_usable(self, diseases: dict[str, Evidence], picture: Observation, trusted: bool) -> dict[str, Evidence]:
        """Count a usable picture for its diseases and against the others. It confirms nothing unless `trusted`."""
        confirmed = {label: evidence for label, evidence in diseases.items() if evidence.confirmed}
        updated = {}
        for label in dict.fromkeys([*diseases, *picture.sightings]):
            sighting = picture.sightings.get(label)
            evidence = diseases.get(label) or Evidence(first=picture.sightings[label].diagnosis)
            latest = sighting or next(reversed(evidence.sightings), None)
            rivals = _find_rivals(label, latest, confirmed) if picture.repeat else set()
            if sighting is None:
                updated[label] = self._add_miss(evidence, picture, renamed=bool(rivals & set(picture.sightings)))
                continue
            weight = picture.weigh(SIGHTING_SECONDS)
            if not evidence.confirmed and not trusted:
                weight = 0
            elif not evidence.confirmed and (rivals or next(iter(picture.sightings)) in confirmed):
                weight *= SECOND_NAME_SHARE
            updated[label] = self._add_sighting(evidence, picture, replace(sighting, weight=weight))
        return _drop_ended(updated)

    def apply_declined(self, diseases: dict[str, Evidence], picture: Observation, lasting: bool) -> dict[str, Evidence]:
        """Let suspicion fade. Weight is lost only while the declines are `lasting`, and nothing is ever cleared."""
        fade = DECLINED_SHARE * picture.weigh(COUNT_SECONDS)
        return _drop_ended(
            {
                label: evidence if evidence.confirmed else _lower(evidence, weight=fade if lasting else 0, count=fade)
                for label, evidence in diseases.items()
            }
        )

    def _add_sighting(self, evidence: Evidence, picture: Observation, sighting: Sighting) -> Evidence:
        weight = min(evidence.weight + sighting.weight, self.confirm)
        return replace(
            evidence,
            confirmed=evidence.confirmed or (sighting.weight > 0 and has_reached(weight, self.confirm)),
            weight=weight,
            count=min(evidence.count + picture.weigh(COUNT_SECONDS), MAX_COUNT_FACTOR * self.confirm),
            pictures=evidence.pictures + 1,
            repeats=evidence.repeats + picture.repeat,
            # A repeat only sets the clearing back, or a blemish that shows at every dusk would never let it finish.
            clearing=max(evidence.clearing - sighting.weight / self.clear, 0.0) if picture.repeat else 0.0,
            sightings=_remember(evidence.sightings, sighting, picture.repeat),
        )

    def _add_miss(self, evidence: Evidence, picture: Observation, *, renamed: bool) -> Evidence:
        """`renamed` means that the picture shows a confirmed disease where this one was last seen."""
        share = OTHER_DISEASE_SHARE if picture.sightings else 1
        if evidence.confirmed:
            return replace(evidence, clearing=evidence.clearing + share * self._clearing_step(evidence, picture))
        if renamed:
            return _lower(evidence, weight=picture.weigh(SIGHTING_SECONDS), count=picture.weigh(COUNT_SECONDS))
        return _lower(evidence, weight=share * picture.weigh(MISS_SECONDS), count=share * picture.weigh(COUNT_SECONDS))

    def _clearing_step(self, evidence: Evidence, picture: Observation) -> float:
        """Return the share of the way to clearing that one healthy picture covers."""
        # A long outbreak takes half as many pictures as showed it, so that a few healthy plants do not end it.
        limit = min(MAX_CLEARING_PICTURES, MAX_CLEARING_SECONDS / max(self.interval, 1))
        pictures = max(self.clear, int(min(evidence.pictures / 2, limit)))
        if not picture.repeat:
            return 1 / pictures
        return max(picture.weigh(MISS_SECONDS) / self.clear, 1 / max(pictures, MAX_CLEARING_FACTOR * evidence.repeats))


def _find_rivals(label: str, sighting: Sighting | None, confirmed: dict[str, Evidence]) -> set[str]:
    """Return the other confirmed diseases that have been marked in the place of `sighting`."""
    if sighting is None or sighting.place is None:
        return set()
    return {
        other
        for other, evidence in confirmed.items()
        if other != label
        and any(seen.place and is_same_place(seen.place, sighting.place) for seen in evidence.sightings)
    }


def _remember(sightings: tuple[Sighting, ...], new: Sighting, repeat: bool) -> tuple[Sighting, ...]:
    """Add a sighting as the last. A repeat joins an earlier one in its place, and past the limit the lightest goes."""
    kept = list(sightings)
    earlier = next((seen for seen in reversed(kept) if repeat and is_same_place(seen.place, new.place)), None)
    if earlier:
        kept.remove(earlier)
        size = find_largest_size((earlier, new))
        new = replace(earlier, diagnosis=new.diagnosis, size=size, weight=earlier.weight + new.weight)
    elif len(kept) >= MAX_SIGHTINGS:
        kept.remove(min(kept, key=lambda seen: seen.weight))
    return (*kept, new)


def _lower(evidence: Evidence, *, weight: float, count: float) -> Evidence:
    def subtract(total: float, amount: float) -> float:
        return 0.0 if has_reached(amount, total) else total - amount

    return replace(evidence, weight=subtract(evidence.weight, weight), count=subtract(evidence.count, count))


def _drop_ended(diseases: dict[str, Evidence]) -> dict[str, Evidence]:
    """Leave out the confirmed diseases that have cleared, and the suspected ones that have faded."""
    return {
        label: evidence
        for label, evidence in diseases.items()
        if (not has_reached(evidence.clearing, 1) if evidence.confirmed else evidence.weight or evidence.count)
    }
