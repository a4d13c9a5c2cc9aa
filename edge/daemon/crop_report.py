"""The part of `health` that explains the crop's state: the evidence, what was withdrawn, and the view's problem."""

from edge.daemon.visibility import find_view_problem
from edge.mqtt.crop_state import CropState, ViewProblem
from edge.mqtt.fields import to_message_time
from edge.mqtt.health import DeviceFault, DiseaseReport, WithdrawalReport

MAX_PICTURES = 6
"""The most pictures that are listed for one disease."""
_VIEW_FAULTS: dict[ViewProblem, str] = {
    "no_leaf": "the camera sees no leaves; check the camera",
    "too_far": "the leaves are too small to judge; move the camera closer, or aim it at fewer leaves",
    "poor_image": "the pictures are too poor to judge; check the camera",
    "changed": "something has changed, and the model can no longer judge the crop; go and look",
    "unsuited": "the model does not suit this view; move the camera, or train on its pictures",
}


def report_diseases(crop: CropState, confirm: int) -> tuple[DiseaseReport, ...]:
    """Describe the evidence for each confirmed disease, and then for each suspected one."""
    reports = []
    for label in (*crop.confirmed, *crop.suspected):
        evidence = crop.diseases[label]
        progress = evidence.clearing if evidence.confirmed else evidence.weight / confirm
        pictures = tuple(sighting.diagnosis for sighting in reversed(evidence.sightings))[:MAX_PICTURES]
        reports.append(
            DiseaseReport(
                label=label, confirmed=evidence.confirmed, progress=round(min(progress, 0.99), 2), pictures=pictures
            )
        )
    return tuple(reports)


def report_withdrawals(crop: CropState) -> tuple[WithdrawalReport, ...]:
    """Describe the withdrawals that are in force, in one report for each label."""
    reports = []
    for label in dict.fromkeys(record.label for record in crop.withdrawn):
        records = [record for record in crop.withdrawn if record.label == label]
        places = (sighting.place for record in records for sighting in record.evidence.sightings if sighting.place)
        reports.append(
            WithdrawalReport(
                label=label,
                until=to_message_time(max(record.until for record in records)),
                diagnoses=tuple(record.id for record in records if record.source == "diagnosis"),
                alerts=tuple(record.id for record in records if record.source == "alert"),
                places=tuple(dict.fromkeys((round(x, 2), round(y, 2)) for x, y in places)),
            )
        )
    return tuple(reports)


def report_view(crop: CropState) -> DeviceFault | None:
    problem = find_view_problem(crop.visibility)
    return DeviceFault(problem, _VIEW_FAULTS[problem]) if problem else None
