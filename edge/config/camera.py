"""The `camera` section of a config. Its `type` chooses among these."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.config.loader import File, Folder

_Side = Annotated[int, Meta(ge=64, le=10_000)]
Size = Annotated[tuple[_Side, _Side], Meta(description="a width and a height in brackets, like [1920, 1080]")]
Rotation = Annotated[Literal[0, 90, 180, 270], Meta(description="0, 90, 180 or 270 degrees clockwise")]
Number = Annotated[int, Meta(ge=0, le=15, description="the camera's number, 0 for the first")]
Metres = Annotated[float, Meta(ge=0.03, le=100, description="the distance to the leaves in metres, like 0.3")]
Tuning = Annotated[
    str, Meta(pattern=r"\A(/.*/)?[^/]+\.json\Z", description="a name like imx219_noir.json, or such a file's full path")
]


class FolderConfig(msgspec.Struct, frozen=True, kw_only=True, tag="folder"):
    path: Folder


class SimulatedConfig(msgspec.Struct, frozen=True, kw_only=True, tag="simulated"):
    seed: Annotated[int, Meta(ge=0, description="a whole number, 0 or more")] = 0


class Picamera2Config(msgspec.Struct, frozen=True, kw_only=True, tag="picamera2"):
    number: Number = 0
    size: Size | None = None
    rotation: Rotation = 0
    focus: Literal["auto"] | Metres = "auto"
    tuning: Tuning | None = None


class UsbConfig(msgspec.Struct, frozen=True, kw_only=True, tag="usb"):
    device: File | None = None
    size: Size = (1920, 1080)
    rotation: Rotation = 0


class RtspConfig(msgspec.Struct, frozen=True, kw_only=True, tag="rtsp"):
    url: Annotated[
        str,
        Meta(pattern=r"\Artsps?://\S+\Z", description="an address like rtsp://admin@192.168.1.20:554/stream1"),
    ]
    password_file: File | None = None
    transport: Literal["tcp", "udp"] = "tcp"
    rotation: Rotation = 0

    def __repr__(self) -> str:
        return "RtspConfig(...)"  # The URL may hold a password.


class JetsonConfig(msgspec.Struct, frozen=True, kw_only=True, tag="jetson"):
    number: Number = 0
    size: Size = (1920, 1080)
    fps: Annotated[int, Meta(ge=1, le=120)] = 30
    rotation: Rotation = 0


class VideoConfig(msgspec.Struct, frozen=True, kw_only=True, tag="video"):
    path: File
    every: Annotated[float, Meta(ge=0, le=3600, description="seconds of video between pictures, 0 to 3600")] = 1.0
    rotation: Rotation = 0


LiveConfig = Picamera2Config | UsbConfig | RtspConfig | JetsonConfig
CameraConfig = FolderConfig | SimulatedConfig | LiveConfig | VideoConfig
