"""The `update` field of a device's health, with all that this release reports."""

import msgspec

from edge.mqtt.health import UpdateReport


class Withdrawal(msgspec.Struct, frozen=True, kw_only=True):
    """A shipped value that the device has stopped using, though the operator did not undo it."""

    key: str
    """A key of the device's config, such as `interval` or `model`, or else `trial`."""
    model: str | None = None
    """The id of the model, if one was withdrawn."""
    reason: str

    def __str__(self) -> str:
        subject = f"{self.key} {self.model}" if self.model else self.key
        return f"the shipped {subject} was withdrawn, because {self.reason}"


class DeviceUpdateReport(UpdateReport, frozen=True, kw_only=True):
    """Adds the fields that release 0.2.0 does not send. Their defaults are true of that release."""

    manifest_format: int = 1
    """The newest format of manifest that the device reads."""
    model_format: int = 1
    """The newest format of model file that the device reads."""
    trial: str | None = None
    """The id of the model that is on trial."""
    withdrawn: tuple[Withdrawal, ...] = ()
