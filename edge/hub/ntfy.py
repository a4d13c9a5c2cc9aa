"""A client for an ntfy server, and the link by which a phone subscribes to it."""

import asyncio
import secrets
from ipaddress import ip_address
from typing import Literal, TypeVar

import aiohttp
import msgspec
from yarl import URL

from edge.config.hub import NtfyConfig
from edge.config.secrets import read_secret
from edge.errors import ConfigError

CONNECT_TIMEOUT_SECONDS = 15
REPLY_TIMEOUT_SECONDS = 120
"""This is long, because a slow server has usually delivered the notification already, and a retry would repeat it."""
HEALTH_TIMEOUT_SECONDS = 15
MAX_REPLY_BYTES = 1 << 15
MAX_TITLE_CHARACTERS = 100
MAX_MESSAGE_CHARACTERS = 900
"""This keeps a message under 4,096 bytes, past which ntfy turns it into an attachment."""

NtfyFault = Literal["no_answer", "tls", "login", "busy", "not_ntfy", "rejected"]
"""The page shows the phrase `ntfy_<fault>`."""
_LOG_TEXTS: dict[NtfyFault, str] = {
    "no_answer": "no answer; check the connection and hub.ntfy.server",
    "tls": "TLS failed; check hub.ntfy.server and the hub's clock",
    "login": "access was refused; check hub.ntfy.token_file and hub.ntfy.topic",
    "busy": "the server is overloaded or out of order",
    "not_ntfy": "the answer is not from ntfy; check hub.ntfy.server, and whether the network wants a sign-in",
    "rejected": "the server rejected a notification, which was dropped",
}

_Reply = TypeVar("_Reply")


class Notification(msgspec.Struct, frozen=True):
    title: str
    message: str
    urgent: bool = False
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    """This is sent as ntfy's sequence id, so that a repeat replaces the first copy on the phone."""


class NtfyError(Exception):
    """The server did not do what it was asked. After the fault `rejected`, trying again will not help."""

    def __init__(self, fault: NtfyFault) -> None:
        super().__init__(_LOG_TEXTS[fault])
        self.fault = fault


class _PublishReply(msgspec.Struct):
    event: Literal["message"]
    topic: str


class _HealthReply(msgspec.Struct):
    healthy: bool


class _RefusalReply(msgspec.Struct):
    code: int
    http: int


class NtfyClient:
    """Posts notifications to one ntfy topic. Raises `ConfigError` if its token cannot be read."""

    def __init__(self, config: NtfyConfig) -> None:
        self.config = config
        token = (read_secret("ntfy-token", config.token_file) or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise ConfigError("hub.ntfy.token_file: it must hold only the token, like tk_..., on one line")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._server = URL(config.server)

    @property
    def uses_login(self) -> bool:
        return bool(self._headers)

    async def send(self, notification: Notification) -> None:
        """Post one notification. Raises `NtfyError` unless ntfy itself confirms it."""
        if self._server.path != "/":
            await self.check_health()  # ntfy would take the path for a topic, and publish the JSON there as text.
        # The text goes in a JSON body, so that a device's name never reaches a header or a URL.
        body = {
            "topic": self.config.topic,
            "sequence_id": notification.id,
            "title": notification.title[:MAX_TITLE_CHARACTERS],
            "message": notification.message[:MAX_MESSAGE_CHARACTERS],
            "priority": 4 if notification.urgent else 3,
            "tags": ["warning" if notification.urgent else "seedling"],
        }
        reply = await _request(self._server, _PublishReply, REPLY_TIMEOUT_SECONDS, self._headers, body)
        if reply.topic != self.config.topic:
            raise NtfyError("not_ntfy")

    async def check_health(self) -> None:
        """Raise `NtfyError` unless a working ntfy answers. Nothing is published."""
        await _check_health(self._server, self._headers)

    async def find_address_for_phones(self, hub_address: str | None) -> URL | None:
        """Return the server's address as a phone must give it, or None if no phone can reach the server.

        A loopback address means a server on this computer, which phones can use if it answers at `hub_address` too.
        """
        if not _is_loopback(self._server.host or ""):
            return self._server
        if not hub_address:
            return None
        server = self._server.with_host(hub_address)
        try:
            await _check_health(server, {})
        except NtfyError:
            return None
        return server


def make_subscribe_link(server: URL, topic: str) -> str:
    """Return the link that makes ntfy's Android app subscribe. Its iPhone app takes no such links."""
    address = str(server / topic).partition("://")[2]
    return f"ntfy://{address}" if server.scheme == "https" else f"ntfy://{address}?secure=false"


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


async def _check_health(server: URL, headers: dict[str, str]) -> None:
    if not (await _request(server / "v1/health", _HealthReply, HEALTH_TIMEOUT_SECONDS, headers)).healthy:
        raise NtfyError("busy")


async def _request(
    url: URL, kind: type[_Reply], timeout_seconds: float, headers: dict[str, str], body: object = None
) -> _Reply:
    """Get `url`, or post `body` to it, and decode the reply. Raises `NtfyError`."""
    timeout = aiohttp.ClientTimeout(timeout_seconds, connect=CONNECT_TIMEOUT_SECONDS)
    # The body is UTF-8, because escaping other scripts as ASCII can take it past ntfy's limit of 8,192 bytes.
    payload = aiohttp.BytesPayload(msgspec.json.encode(body), content_type="application/json") if body else None
    content = b""
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, headers=headers) as session,
            # A redirect would send the farm's news to a server that the owner did not name.
            session.request("POST" if body else "GET", url, data=payload, allow_redirects=False) as response,
        ):
            while chunk := await response.content.read(MAX_REPLY_BYTES - len(content)):
                content += chunk
    except aiohttp.ClientSSLError:
        raise NtfyError("tls") from None
    except (aiohttp.ClientError, asyncio.TimeoutError, OSError, ValueError):
        raise NtfyError("no_answer") from None
    if response.status == 200:
        return _decode_reply(content, kind)
    if response.status in (401, 403):
        raise NtfyError("login")
    if response.status == 429 or response.status >= 500:
        raise NtfyError("busy")
    # Only ntfy's own refusal drops a notification. A sign-in page may answer with the same status.
    is_final = body and _decode_reply(content, _RefusalReply).http in (400, 413)
    raise NtfyError("rejected" if is_final else "not_ntfy")


def _decode_reply(content: bytes, kind: type[_Reply]) -> _Reply:
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise NtfyError("not_ntfy") from None
