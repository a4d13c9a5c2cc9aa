"""The schema of a device's config file and of the hub's, and the functions that load them."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta

from edge.config.camera import CameraConfig, SimulatedConfig
from edge.config.hub import HubServerConfig
from edge.config.loader import File, Folder, SettingsFile
from edge.config.models import DEFAULT_MODEL, SIMULATED_MODEL, Strictness, bundled_names
from edge.config.mqtt import MqttConfig, MqttSection
from edge.config.scan import ScanConfig

DEVICE_NAME = r"\A\w[\w.-]{0,63}\Z"
"""The pattern of a device's name, which must be safe as one level of an MQTT topic."""

PhotoSetting = Literal["all", "important", "none"]
"""Which pictures a device sends without being asked."""

_Daylight = Annotated[
    str,
    Meta(
        pattern=r"\A([01]?\d|2[0-3]):[0-5]\d ?- ?(([01]?\d|2[0-3]):[0-5]\d|24:00)\Z",
        description="two times of day, like 06:30-18:00",
    ),
]


class AlertsConfig(msgspec.Struct, frozen=True, kw_only=True):
    """How many different pictures it takes to confirm a disease, and to clear it again."""

    confirm: Annotated[int, Meta(ge=1, le=100)] = 3
    clear: Annotated[int, Meta(ge=1, le=1000)] = 5


class HubConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The keys that the hub reads."""

    mqtt: MqttSection = MqttConfig()
    hub: Annotated[HubServerConfig, Meta(description="a section like {port: 8080}")] = HubServerConfig()
    state_dir: Folder = Path("state")
    language: Annotated[str, Meta(description="a language's code, like en, or the path of its file")] = "en"
    advice: File | None = None


class DeviceConfig(HubConfig, frozen=True, kw_only=True):
    """The keys that a device reads. They include the hub's, so that one file can serve both."""

    device: Annotated[
        str,
        Meta(
            pattern=DEVICE_NAME,
            description="a name like greenhouse-1: up to 64 letters, digits, dots, hyphens or underscores",
        ),
    ]
    name: Annotated[str, Meta(max_length=60, description="text of up to 60 characters")] | None = None
    camera: Annotated[CameraConfig, Meta(description="a section like {type: folder, path: photos}")]
    model: Annotated[str, Meta(description="a bundled model's name or a .tflite file")] = DEFAULT_MODEL
    strictness: Strictness | None = None
    """None leaves the model as strict as it was converted."""
    interval: Annotated[
        float, Meta(ge=0, le=86400, description="a number of seconds from 0 to 86400, like 300 or 0.5")
    ] = 300.0
    scan: Annotated[
        bool | Literal["auto"] | ScanConfig, Meta(description="auto, true, false or a section like {leaf_size: 0.3}")
    ] = "auto"
    photos: PhotoSetting | bool = "all"
    outbox_mb: Annotated[int, Meta(ge=5, description="a whole number of megabytes, 5 or more")] = 500
    threads: Annotated[int, Meta(ge=1, le=64, description="a whole number from 1 to 64")] = 1
    delegate: Literal["auto", "cpu", "edgetpu"] = "auto"
    daylight: _Daylight | None = None
    hot: Annotated[float, Meta(ge=40, le=120, description="degrees Celsius, from 40 to 120")] = 75.0
    alerts: Annotated[AlertsConfig, Meta(description="a section like {confirm: 3, clear: 5}")] = AlertsConfig()
    collect: bool = False
    collect_mb: Annotated[int, Meta(ge=1, description="a whole number of megabytes, 1 or more")] = 2000
    home_assistant: bool = True
    update_key: File | None = None

    @property
    def photo_setting(self) -> PhotoSetting:
        """The value of `photos`, where true means all and false means none."""
        if isinstance(self.photos, bool):
            return "all" if self.photos else "none"
        return self.photos


_ConfigT = TypeVar("_ConfigT", bound=HubConfig)


def load_device_config(path: Path) -> DeviceConfig:
    """Read a device's config, with every path in it made absolute.

    The files that it names are not opened. `edge.daemon.startup` checks the model, language and advice.
    """
    file = SettingsFile(path)
    config = _resolve_paths(file.read(DeviceConfig), file)
    model = config.model
    if isinstance(config.camera, SimulatedConfig) and "model" not in file.given:
        model = SIMULATED_MODEL
    if model.lower() not in bundled_names():
        model = str(file.locate(model))
    return msgspec.structs.replace(config, model=model)


def load_hub_config(path: Path) -> HubConfig:
    """Read a file with only the hub's keys in it, or a device's whole config."""
    file = SettingsFile(path)
    has_only_hub_keys = file.given <= set(HubConfig.__struct_fields__)
    return _resolve_paths(file.read(HubConfig if has_only_hub_keys else DeviceConfig), file)


def _resolve_paths(config: _ConfigT, file: SettingsFile) -> _ConfigT:
    """Make absolute the two paths that the loader does not: a language's file, and the default `state_dir`."""
    language = config.language
    if language.lower().endswith((".yaml", ".yml")):
        language = str(file.locate(language))
    return msgspec.structs.replace(config, language=language, state_dir=file.locate(str(config.state_dir)))
