"""`provisioned.json`: the choices made for a board, so that they need not be repeated, and the files written."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from edge.config.device import DEVICE_NAME
from edge.errors import ConfigError
from edge.system.versioned import NewerFormatError, decode_versioned
from firmware_cfg.provision.plan import CONFIG_DIR, FileKind, Plan

RECORD_FORMAT = 2
RECORD_FILE = f"{CONFIG_DIR}/provisioned.json"
DEFAULT_TLS_PORT = 8883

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
    """The port that this board's own programs use. On a main board it is the one without TLS."""
    tls_port: int = DEFAULT_TLS_PORT
    """The port on which a main board's broker serves everyone else."""
    plain_mqtt: bool = False
    """Whether a main board's `port` is open to the network too."""
    addresses: tuple[str, ...] = ()
    """The names and addresses that the owner has given for a main board, which its certificate lists."""
    has_ca: bool = False
    """Whether a joined board or a guest has been given its broker's certificate authority, and so uses TLS."""
    username: str | None = None
    """The account on a broker that is not this board's."""
    own_key: bool = False
    """Whether the owner gave a public key, and keeps its private key elsewhere."""
    wifi: WifiNetwork | None = None
    """A main board's access point, or the one that a joined board connects to."""
    devices: tuple[DeviceName, ...] = ()
    """The devices that have been invited."""
    plain_devices: tuple[DeviceName, ...] = ()
    """Those whose last bundle had no certificate authority in it, and so cannot use TLS."""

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
        record = decode_versioned(content, ProvisionRecord, newest=RECORD_FORMAT)
    except NewerFormatError as error:
        raise ConfigError(f"{path}: {error}") from None
    except ValueError:
        raise ConfigError(
            f"{path}: damaged; delete it, and provision with the same options as the first time"
        ) from None
    return _migrate_format_1(record) if record.format == 1 else record


def _migrate_format_1(record: ProvisionRecord) -> ProvisionRecord:
    """Keep plain MQTT open on a main board from before TLS, since its devices and apps know no other way in."""
    setup = replace(record.setup, plain_mqtt=record.setup.role == "main", plain_devices=record.setup.devices)
    return replace(record, format=RECORD_FORMAT, setup=setup)
