"""Comparing a model on trial with the one in use, picture by picture."""

from msgspec.structs import replace

from edge.daemon.observations import classify_picture
from edge.mqtt.health import Disagreement, TrialReport
from edge.vision.diagnosis import Diagnosis

MAX_DISAGREEMENTS = 8
"""The most kinds of disagreement that are kept. Past that the rarest makes way, though it stays in the total."""


def count_trial_picture(report: TrialReport, current: Diagnosis, trial: Diagnosis, identifier: str) -> TrialReport:
    """Add both models' answers about the picture `identifier`. A picture taken at night is not counted."""
    if classify_picture(current) is None:
        return report
    answers = (_name_answer(current), _name_answer(trial))
    report = replace(report, pictures=report.pictures + 1, declined=report.declined + (answers[1] == "declined"))
    if answers[0] == answers[1]:
        return report
    others = [kind for kind in report.disagreements if (kind.current, kind.trial) != answers]
    pictures = 1 + sum(kind.pictures for kind in report.disagreements if kind not in others)
    latest = Disagreement(current=answers[0], trial=answers[1], pictures=pictures, diagnosis=identifier)
    kinds = sorted([latest, *others[: MAX_DISAGREEMENTS - 1]], key=lambda kind: -kind.pictures)
    return replace(report, disagreed=report.disagreed + 1, disagreements=tuple(kinds))


def _name_answer(diagnosis: Diagnosis) -> str:
    if diagnosis.status == "diseased":
        return "+".join(sorted(diagnosis.labels))
    return "healthy" if diagnosis.status == "healthy" else "declined"
