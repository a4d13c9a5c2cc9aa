"""Starting a stopped device afresh, without touching anything else that is kept in its state folder."""

from contextlib import closing
from typing import NamedTuple, get_args

from msgspec.structs import replace

from edge.config.device import DeviceConfig
from edge.mqtt.crop_state import CropState
from edge.outbox.entries import OutboxEntry, QueuedKind
from edge.outbox.outbox import FILE_NAME, Outbox, OutboxError


class ResetResult(NamedTuple):
    diseases: tuple[str, ...]
    """The confirmed and suspected diseases that were forgotten."""
    unsent: int
    """The number of messages that were waiting to be sent."""


def reset_device(config: DeviceConfig) -> ResetResult:
    """Forget the crop's state, and which photos or frames have been diagnosed. Raises `OutboxError`."""
    with closing(_open_outbox(config)) as outbox:
        crop = outbox.state.crop
        outbox.write(lambda state: OutboxEntry(replace(state, crop=CropState(), trial=None)))
        outbox.forget_done()
        _check_stored(outbox)
        return ResetResult((*crop.confirmed, *crop.suspected), outbox.queued)


def cancel_unsent(config: DeviceConfig) -> int:
    """Stop sending the messages that wait in the outbox, and return their number. Raises `OutboxError`."""
    with closing(_open_outbox(config)) as outbox:
        count = sum(outbox.mark_all_sent(kind) for kind in get_args(QueuedKind))
        _check_stored(outbox)
        return count


def _open_outbox(config: DeviceConfig) -> Outbox:
    # Making the file here could give it the wrong owner, as under sudo.
    if not (config.state_dir / FILE_NAME).exists():
        raise OutboxError(f"{config.state_dir}: no device has run there, so there is nothing to reset")
    return Outbox(config.state_dir, budget=config.outbox_mb * 10**6, device=config.device)


def _check_stored(outbox: Outbox) -> None:
    if not outbox.is_on_disk:
        raise OutboxError(f"{outbox.path}: the disk takes no writes; free some space, and reset again")
