"""Telling the operator what became of an update on a device."""

from dataclasses import dataclass

from edge.config.loader import suggest
from edge.updates.protocol import Update
from edge.updates.survey import Survey


@dataclass(frozen=True)
class Result:
    device: str
    subject: str
    text: str
    failed: bool = False
    awaited: bool = False
    """The device is online and has not yet given its last word."""

    def __str__(self) -> str:
        # Names and details come from the broker, and must not steer the terminal.
        return "".join(filter(str.isprintable, f"{self.device}: {self.subject} {self.text}"))


def result_of(update: Update, name: str, survey: Survey, fingerprint: str) -> Result:
    subject = "rollback" if update.manifest.undoes else update.manifest.slot
    if not (device := survey.devices.get(name)):
        hint = f" (if that is a slip, {suggest(name, sorted(survey.devices))})" if survey.devices else ""
        return Result(name, subject, f"waits on the broker, which knows no device of this name yet{hint}")
    report = device.report
    if report and not report.key:
        return Result(name, subject, "not taken: the device has no usable update_key; set one in its config", True)
    if report and report.key != fingerprint:
        return Result(name, subject, "not taken: the device trusts another key; give that one with --key", True)
    outcome = next((one for one in reversed(report.outcomes if report else ()) if one.id == update.id), None)
    if outcome and outcome.status not in ("downloading", "trying"):
        text = "done" if outcome.status == "rolled_back" else outcome.status
        failed = outcome.status in ("refused", "postponed")
        return Result(name, subject, f"{text}: {outcome.detail}" if outcome.detail else text, failed)
    if not device.online:
        return Result(name, subject, "waits on the broker: the device is offline, and will pick it up later")
    progress = f"{outcome.status} {outcome.detail}".strip() if outcome else "no answer yet"
    return Result(name, subject, f"under way ({progress}); the device's health will tell", awaited=True)
