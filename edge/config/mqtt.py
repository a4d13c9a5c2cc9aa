"""The `mqtt` section of a config."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.config.loader import File


class TlsConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The files for TLS. `certificate` and `key` are the client's own, for a broker that asks for them."""

    ca: File | None = None
    """The authority that signed the broker's certificate, if the system does not know it."""
    certificate: File | None = None
    key: File | None = None
    verify_hostname: bool = True
    """Whether the certificate must name `mqtt.host`. An authority that signs for one broker alone needs no names."""

    def __post_init__(self) -> None:
        if not (self.verify_hostname or self.ca):
            raise ValueError("mqtt.tls.verify_hostname: false needs mqtt.tls.ca, or any public certificate would pass")


class MqttConfig(msgspec.Struct, frozen=True, kw_only=True):
    """How to reach the broker and log in."""

    host: Annotated[
        str,
        Meta(
            pattern=r"\A((?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)\Z",
            description="the broker's name or address, with no mqtt:// and no port",
        ),
    ] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535, description="a whole number from 1 to 65535")] = 1883
    protocol: Annotated[Literal["5", "3.1.1"], Meta(description="5 or 3.1.1")] = "5"
    transport: Literal["tcp", "websockets"] = "tcp"
    websocket_path: Annotated[str, Meta(pattern=r"\A/[!-~]{0,2000}\Z", description="a path like /mqtt")] = "/mqtt"
    username: str | None = None
    password_file: File | None = None
    tls: Annotated[bool | TlsConfig, Meta(description="true, false or a section like {ca: farm-ca.pem}")] = False

    def __post_init__(self) -> None:
        if self.password_file and not self.username:
            raise ValueError("mqtt.password_file needs mqtt.username beside it")

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"


MqttSection = Annotated[MqttConfig, Meta(description="a section like {host: 127.0.0.1, port: 1883}")]
