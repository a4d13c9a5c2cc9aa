"""The `camera` section of a config. Its `type` key chooses one of these Structs by its tag."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.config.loader import File, Folder

_SidePixels = Annotated[int, Meta(ge=64, le=10_000)]
_FrameSize = Annotated[
    tuple[_SidePixels, _SidePixels], Meta(description="a width and a height in brackets, like [1920, 1080]")
]
_Rotation = Annotated[Literal[0, 90, 180, 270], Meta(description="0, 90, 180 or 270 degrees clockwise")]
_CameraNumber = Annotated[int, Meta(ge=0, le=15, description="the camera's number, 0 for the first")]
_FocusMetres = Annotated[float, Meta(ge=0.03, le=100, description="the distance to the leaves in metres, like 0.3")]
_TuningFile = Annotated[
    str, Meta(pattern=r"\A(/.*/)?[^/]+\.json\Z", description="a name like imx219_noir.json, or such a file's full path")
]


class FolderConfig(msgspec.Struct, frozen=True, kw_only=True, tag="folder"):
    """A folder that photos are put into."""

    path: Folder
    replay: bool = False
    """Show the photos as a live camera would: one in each interval, and each speaking for the crop whatever its age."""


class SimulatedConfig(msgspec.Struct, frozen=True, kw_only=True, tag="simulated"):
    """A camera that draws its leaves."""

    seed: Annotated[int, Meta(ge=0, description="a whole number, 0 or more")] = 0


class Picamera2Config(msgspec.Struct, frozen=True, kw_only=True, tag="picamera2"):
    """A Raspberry Pi camera module."""

    number: _CameraNumber = 0
    size: _FrameSize | None = None
    rotation: _Rotation = 0
    focus: Literal["auto"] | _FocusMetres = "auto"
    tuning: _TuningFile | None = None


class UsbConfig(msgspec.Struct, frozen=True, kw_only=True, tag="usb"):
    """A USB webcam."""

    device: File | None = None
    size: _FrameSize = (1920, 1080)
    rotation: _Rotation = 0


class RtspConfig(msgspec.Struct, frozen=True, kw_only=True, tag="rtsp"):
    """A network camera that streams over RTSP."""

    url: Annotated[
        str,
        Meta(pattern=r"\Artsps?://\S+\Z", description="an address like rtsp://admin@192.168.1.20:554/stream1"),
    ]
    password_file: File | None = None
    transport: Literal["tcp", "udp"] = "tcp"
    rotation: _Rotation = 0

    def __repr__(self) -> str:
        return "RtspConfig(...)"  # The URL may hold a password.


class HttpConfig(msgspec.Struct, frozen=True, kw_only=True, tag="http"):
    """A network camera that gives a snapshot or an MJPEG stream over HTTP."""

    url: Annotated[
        str,
        Meta(pattern=r"\Ahttps?://\S+\Z", description="an address like http://admin@192.168.1.20/snapshot.jpg"),
    ]
    password_file: File | None = None
    certificate: File | None = None
    rotation: _Rotation = 0

    def __repr__(self) -> str:
        return "HttpConfig(...)"  # The URL may hold a password.


class JetsonConfig(msgspec.Struct, frozen=True, kw_only=True, tag="jetson"):
    """A CSI camera on a Jetson."""

    number: _CameraNumber = 0
    size: _FrameSize = (1920, 1080)
    fps: Annotated[int, Meta(ge=1, le=120)] = 30
    rotation: _Rotation = 0


class VideoConfig(msgspec.Struct, frozen=True, kw_only=True, tag="video"):
    """A video file."""

    path: File
    every: Annotated[float, Meta(ge=0, le=3600, description="seconds of video between pictures, 0 to 3600")] = 1.0
    rotation: _Rotation = 0


NetworkCameraConfig = RtspConfig | HttpConfig
LiveConfig = Picamera2Config | UsbConfig | NetworkCameraConfig | JetsonConfig
CameraConfig = FolderConfig | SimulatedConfig | LiveConfig | VideoConfig
