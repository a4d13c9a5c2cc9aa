"""The config file of a device and of the hub."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.errors import ConfigError
from edge.mqtt.topics import DEVICE_NAME
from edge.settings import SettingsFile, suggest
from edge.vision.diagnosis import WHOLE_PHOTO, Extent
from edge.vision.model_file import DEFAULT_MODEL, bundled_names
from edge.vision.scan import Scan

SIMULATED_MODEL = "simulated"
Folder = Annotated[Path, Meta(description="the path of a folder")]


class MqttConfig(msgspec.Struct, frozen=True, kw_only=True):
    host: Annotated[
        str,
        Meta(
            pattern=r"\A((?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)\Z",
            description="the broker's name or address, with no mqtt:// and no port",
        ),
    ] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535, description="a whole number from 1 to 65535")] = 1883
    protocol: Annotated[Literal["5", "3.1.1"], Meta(description="5 or 3.1.1")] = "5"

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"


class PageConfig(msgspec.Struct, frozen=True, kw_only=True):
    host: Annotated[
        Literal["127.0.0.1", "localhost", "::1"],
        Meta(description="127.0.0.1, localhost or ::1, because the page has no login"),
    ] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535, description="a whole number up to 65535; 0 is any free")] = 8080


class FolderConfig(msgspec.Struct, frozen=True, kw_only=True, tag="folder"):
    path: Folder


class SimulatedConfig(msgspec.Struct, frozen=True, kw_only=True, tag="simulated"):
    seed: Annotated[int, Meta(ge=0, description="a whole number, 0 or more")] = 0


CameraConfig = FolderConfig | SimulatedConfig


class ScanConfig(msgspec.Struct, frozen=True, kw_only=True):
    leaf_size: float | None = None
    region: Annotated[Extent, Meta(description="four fractions, like [0, 0.3, 1, 1]")] = WHOLE_PHOTO

    def __post_init__(self) -> None:
        try:
            Scan(self.leaf_size, self.region)
        except ConfigError as error:
            raise ValueError(f"scan: {error}") from None


class HubConfig(msgspec.Struct, frozen=True, kw_only=True):
    mqtt: Annotated[MqttConfig, Meta(description="a section like {host: 127.0.0.1, port: 1883}")] = MqttConfig()
    hub: Annotated[PageConfig, Meta(description="a section like {port: 8080}")] = PageConfig()


class DeviceConfig(HubConfig, frozen=True, kw_only=True):
    device: Annotated[
        str,
        Meta(
            pattern=DEVICE_NAME,
            description="a name like greenhouse-1: up to 64 letters, digits, dots, hyphens or underscores",
        ),
    ]
    camera: Annotated[CameraConfig, Meta(description="a section like {type: folder, path: photos}")]
    model: Annotated[str, Meta(description="a bundled model's name or a .tflite file")] = DEFAULT_MODEL
    interval: Annotated[
        float, Meta(ge=0, le=86400, description="a number of seconds from 0 to 86400, like 300 or 0.5")
    ] = 300.0
    state_dir: Folder = Path("state")
    scan: Annotated[bool | ScanConfig, Meta(description="true, false or a section like {leaf_size: 0.3}")] = False
    outbox_mb: Annotated[int, Meta(ge=5, description="a whole number of megabytes, 5 or more")] = 500
    threads: Annotated[int, Meta(ge=1, le=64, description="a whole number from 1 to 64")] = 1

    @property
    def scanning(self) -> Scan | None:
        if isinstance(self.scan, ScanConfig):
            return Scan(self.scan.leaf_size, self.scan.region)
        return Scan() if self.scan else None


def load_device_config(path: Path) -> DeviceConfig:
    file = SettingsFile(path)
    config, folder = file.read(DeviceConfig), path.absolute().parent
    model = config.model
    if isinstance(config.camera, SimulatedConfig) and "model" not in file.given:
        model = SIMULATED_MODEL
    if model.lower() not in bundled_names():
        model = str(file.locate(model))
        if not Path(model).is_file():
            raise ConfigError(
                f"{path}: model {config.model!r} is not bundled and there is no file {model}; "
                + suggest(config.model, bundled_names())
            )
    return msgspec.structs.replace(config, model=model, state_dir=folder / config.state_dir)


def load_hub_config(path: Path) -> HubConfig:
    """Read a file with only `mqtt` and `hub` in it, or a device's whole config."""
    file = SettingsFile(path)
    return file.read(HubConfig if file.given <= set(HubConfig.__struct_fields__) else DeviceConfig)
