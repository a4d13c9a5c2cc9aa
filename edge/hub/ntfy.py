"""Sending one notice to an ntfy server."""

import asyncio

import aiohttp
import msgspec

from edge.config.hub import NtfyConfig
from edge.config.secrets import read_secret
from edge.errors import ConfigError

_PATIENCE = 15
_LONGEST = 900
"""Characters. Past 4,096 bytes, ntfy turns a message into an attachment."""


class Notice(msgspec.Struct, frozen=True):
    title: str
    message: str
    urgent: bool = False


class NtfyError(Exception):
    def __init__(self, words: str, *, final: bool = False) -> None:
        """`final` means that the server will never take this notice."""
        super().__init__(words)
        self.final = final


class Ntfy:
    def __init__(self, config: NtfyConfig) -> None:
        self.config = config
        token = (read_secret("ntfy-token", config.token_file) or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise ConfigError("hub.ntfy.token_file: it must hold only the token, like tk_..., on one line")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def send(self, notice: Notice) -> None:
        """The text goes in a JSON body, so that a device's name never reaches a header or an address."""
        body = {
            "topic": self.config.topic,
            "title": notice.title[:100],
            "message": notice.message[:_LONGEST],
            "priority": 4 if notice.urgent else 3,
            "tags": ["warning" if notice.urgent else "seedling"],
        }
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_PATIENCE), headers=self._headers) as session,
                # A redirect would send the farm's news to a server that the owner did not name.
                session.post(self.config.server, json=body, allow_redirects=False) as response,
            ):
                status = response.status
        except aiohttp.ClientSSLError:
            raise NtfyError("TLS failed; check hub.ntfy.server and the hub's clock") from None
        except (aiohttp.ClientError, asyncio.TimeoutError, OSError, ValueError):
            raise NtfyError("no answer; check the connection and hub.ntfy.server") from None
        if status in (401, 403):
            raise NtfyError(f"status {status}; check hub.ntfy.token_file and hub.ntfy.topic")
        if status >= 300:
            fix = "" if status == 429 or status >= 500 else "; check hub.ntfy.server"
            raise NtfyError(f"status {status}{fix}", final=status in (400, 413))
