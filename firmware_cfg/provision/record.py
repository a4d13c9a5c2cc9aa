"""`provisioned.json`: the choices made for a board, so that they need not be repeated, and the files written."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.config.device import DEVICE_NAME
from edge.errors import ConfigError
from edge.system.versioned import NewerFormatError, decode_versioned
from firmware_cfg.provision.plan import CONFIG_DIR, FileKind, Plan

RECORD_FORMAT = 1
RECORD_FILE = f"{CONFIG_DIR}/provisioned.json"

DeviceName = Annotated[str, Meta(pattern=DEVICE_NAME)]
BoardRole = Literal["main", "joined", "guest"]
"""A main board runs the broker. A joined one uses a main board's, and a guest uses one that the owner already had."""
_BoardPath = Annotated[str, Meta(pattern=r"\A(?!.*\.\./)(etc|boot)(/|\Z)")]
"""Undoing deletes the recorded paths, so none may lead out of `etc` and `boot`."""


class WifiNetwork(msgspec.Struct, frozen=True):
    ssid: str
    country: str


class BoardSetup(msgspec.Struct, frozen=True, kw_only=True):
    """The choices that a board was provisioned with, apart from those that its configs hold."""

    board: str
    role: BoardRole
    hub_only: bool = False
    sensor: str | None = None
    host: str = "127.0.0.1"
    port: int = 1883
    username: str | None = None
    """The account on a broker that is not this board's."""
    own_key: bool = False
    """Whether the owner gave a public key, and keeps its private key elsewhere."""
    wifi: WifiNetwork | None = None
    """A main board's access point, or the one that a joined board connects to."""
    devices: tuple[DeviceName, ...] = ()
    """The devices that have been invited."""

    @property
    def has_hub(self) -> bool:
        return self.role != "joined"


class RecordedFile(msgspec.Struct, frozen=True):
    """A file that provisioning wrote."""

    kind: FileKind
    digest: str = ""
    """The SHA-256 of a generated file, which shows whether the owner has edited it since."""


class ProvisionRecord(msgspec.Struct, frozen=True, kw_only=True):
    """The content of `provisioned.json`."""

    format: int = RECORD_FORMAT
    setup: BoardSetup
    files: dict[_BoardPath, RecordedFile] = {}
    folders: tuple[_BoardPath, ...] = ()
    """The folders that provisioning created."""


def read_record(plan: Plan) -> ProvisionRecord | None:
    """Return the board's record, or None if it has never been provisioned."""
    content = plan.read(RECORD_FILE)
    if content is None:
        return None
    path = plan.locate(RECORD_FILE)
    try:
        return decode_versioned(content, ProvisionRecord, newest=RECORD_FORMAT)
    except NewerFormatError as error:
        raise ConfigError(f"{path}: {error}") from None
    except ValueError:
        raise ConfigError(
            f"{path}: damaged; delete it, and provision with the same options as the first time"
        ) from None
