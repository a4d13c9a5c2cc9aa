"""The `hub` section of a config."""

from ipaddress import IPv4Address
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from edge.config.loader import File

ALL_INTERFACES = "0.0.0.0"
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_HOST_DESCRIPTION = (
    "127.0.0.1 for this computer only, 0.0.0.0 for paired phones too, or one of this computer's IPv4 addresses"
)

_HostName = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9.-]{1,253}\Z")]
_MdnsName = Annotated[
    str,
    Meta(pattern=r"\A[a-z]([a-z0-9-]{0,38}[a-z0-9])?\Z", description="small letters, digits and hyphens, like my-farm"),
]


class NtfyConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The ntfy server and topic that the hub pushes alerts to."""

    server: Annotated[
        str,
        Meta(
            pattern=r"\Ahttps?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/[\w./~-]*)?\Z",
            description="an address like https://ntfy.example.org, with no topic or password in it",
        ),
    ]
    topic: Annotated[
        str, Meta(pattern=r"\A[A-Za-z0-9_-]{1,64}\Z", description="up to 64 letters, digits, hyphens or underscores")
    ]
    token_file: File | None = None
    silent_minutes: Annotated[float, Meta(gt=0, le=10080)] = 10.0
    """How long a device may be out of touch before the hub pushes a notice of it."""

    def __post_init__(self) -> None:
        try:
            address = urlsplit(self.server)
            is_valid = address.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise ValueError(f"hub.ntfy.server is {self.server!r}; it must be an address like https://ntfy.example.org")
        path, _, last_level = address.path.rstrip("/").rpartition("/")
        if last_level == self.topic:
            server = address._replace(path=path).geturl()
            raise ValueError(f"hub.ntfy.server ends with the topic; write `server: {server}`")


class HubTlsConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The PEM files with which the page is served over HTTPS."""

    certificate: File
    key: File


class HubServerConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The `hub` section: where the phone page is served, and what the hub stores and pushes."""

    host: Annotated[str, Meta(pattern=r"\A(localhost|::1|[0-9.]{7,15})\Z", description=_HOST_DESCRIPTION)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535, description="a whole number up to 65535; 0 is any free")] = 8080
    name: _MdnsName | None = None
    """The mDNS name, without `.local`. By default a random one is made once, so that two hubs never share it."""
    aliases: Annotated[tuple[_HostName, ...], Meta(description="a list of host names, like [pi.lan]")] = ()
    disk_mb: Annotated[int, Meta(ge=20, description="a whole number of megabytes, 20 or more")] = 2000
    ntfy: Annotated[NtfyConfig | None, Meta(description="a section like {server: https://..., topic: farm}")] = None
    tls: Annotated[HubTlsConfig | None, Meta(description="a section like {certificate: hub.pem, key: hub.key}")] = None

    def __post_init__(self) -> None:
        if self.lan:
            try:
                IPv4Address(self.host)
            except ValueError:
                raise ValueError(f"hub.host is {self.host!r}; it must be {_HOST_DESCRIPTION}") from None

    @property
    def lan(self) -> bool:
        """Whether other computers and phones can reach the page."""
        return self.host not in LOOPBACK_HOSTS

    @property
    def scheme(self) -> str:
        return "https" if self.tls else "http"
