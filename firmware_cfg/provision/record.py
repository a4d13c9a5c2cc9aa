"""What a board remembers of its provisioning: the choices, so that they need not be repeated, and the files."""

from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta

from edge.errors import ConfigError
from edge.mqtt.topics import DEVICE_NAME
from firmware_cfg.provision.plan import ETC, Kind, Plan

FORMAT = 1
RECORD = f"{ETC}/provisioned.json"

DeviceName = Annotated[str, Meta(pattern=DEVICE_NAME)]
Role = Literal["main", "joined", "guest"]
"""A main board runs the broker. A joined one uses a main board's, and a guest one that the owner already had."""
Stored = TypeVar("Stored", bound=msgspec.Struct)
_BoardPath = Annotated[str, Meta(pattern=r"\A(?!.*\.\./)(etc|boot)(/|\Z)")]


class Network(msgspec.Struct, frozen=True):
    ssid: str
    country: str


class Setup(msgspec.Struct, frozen=True, kw_only=True):
    board: str
    role: Role
    hub_only: bool = False
    sensor: str | None = None
    host: str = "127.0.0.1"
    port: int = 1883
    username: str | None = None
    """The account on a broker that is not this board's."""
    own_key: bool = False
    wifi: Network | None = None
    """A main board's access point, or the one that a joined board connects to."""
    devices: tuple[DeviceName, ...] = ()
    """Those that have been invited."""

    @property
    def has_hub(self) -> bool:
        return self.role != "joined"


class Written(msgspec.Struct, frozen=True):
    kind: Kind
    digest: str = ""
    """Of a generated file, to tell whether the owner has edited it since."""


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    setup: Setup
    files: dict[_BoardPath, Written] = {}
    folders: tuple[_BoardPath, ...] = ()
    """Those that provisioning made."""


class _Version(msgspec.Struct):
    format: int


def read_record(plan: Plan) -> Record | None:
    content = plan.read(RECORD)
    problem = f"{plan.locate(RECORD)}: damaged; delete it, and provision with the same options as the first time"
    return None if content is None else decode_stored(content, Record, FORMAT, plan.locate(RECORD), problem)


def decode_stored(content: bytes, kind: type[Stored], newest: int, name: object, if_damaged: str) -> Stored:
    try:
        version = msgspec.json.decode(content, type=_Version).format
        if version > newest:
            raise ConfigError(f"{name}: has format {version}, and this leafedge reads up to {newest}; upgrade leafedge")
        return msgspec.json.decode(content, type=kind)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise ConfigError(if_damaged) from None
