"""The files that a board should have, gathered in memory so that a mistake or a dry run changes nothing.

Paths are relative to the board's root folder.
"""

import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from edge.errors import ConfigError

ETC = "etc/leafedge"
SECRETS = f"{ETC}/secrets"
PUBLIC, PRIVATE = 0o644, 0o600
# With their colons, mosquitto_passwd takes these for accounts and passes over them.
_BEGIN, _END = "# leafedge: begin. `leafedge provision` rewrites this block", "# leafedge: end"
_BLOCK = re.compile(r"(?ms)^# leafedge: begin.*?^# leafedge: end[^\n]*\n?")

Kind = Literal["generated", "owned", "block", "link"]


@dataclass(frozen=True)
class Entry:
    kind: Kind
    content: bytes = field(repr=False)
    """The whole file, or where a link points."""
    mode: int = PUBLIC


class Plan:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.entries: dict[str, Entry] = {}
        self.dropped: set[str] = set()
        """Files of the owner's that are to go."""

    @property
    def live(self) -> bool:
        """Whether the root is that of the system that we run on."""
        return self.root == Path("/")

    def locate(self, path: str) -> Path:
        """Absolute links in an image point into the computer that holds it, so they are never followed there."""
        file = self.root / path
        if not file.parent.resolve().is_relative_to(self.root):
            raise ConfigError(f"{file.parent}: a link that leads out of {self.root}; make it a folder")
        return file

    def read(self, path: str) -> bytes | None:
        if path in self.entries:
            return self.entries[path].content
        file = self.locate(path)
        if file.is_symlink() and not (file.is_file() and file.resolve().is_relative_to(self.root)):
            raise ConfigError(f"{file}: a link to {file.readlink()}; remove it, or unmask the unit")
        return file.read_bytes() if file.exists() else None

    def text(self, path: str) -> str:
        return (self.read(path) or b"").decode(errors="surrogateescape")

    def generate(self, path: str, text: str, mode: int = PUBLIC) -> None:
        """A file that is ours, until the owner edits it."""
        self.entries[path] = Entry("generated", text.encode(), mode)

    def give(self, path: str, content: bytes, mode: int = PUBLIC) -> None:
        """A file that is the owner's, such as a config or a key. Undoing leaves it."""
        self.entries[path] = Entry("owned", content, mode)

    def block(self, path: str, lines: str, mode: int = PUBLIC) -> None:
        """Our lines, between markers in a file that also holds the owner's."""
        block = f"{_BEGIN}\n{lines}{_END}\n"
        text, found = _BLOCK.subn(lambda _: block, self.text(path), count=1)
        if not found:
            if "# leafedge: begin" in text:
                raise ConfigError(f"{self.locate(path)}: leafedge's block has lost its last line; add {_END!r}")
            text += block if text.endswith("\n") or not text else "\n" + block
        self.entries[path] = Entry("block", text.encode(errors="surrogateescape"), mode)

    def link(self, path: str, target: str) -> None:
        self.entries[path] = Entry("link", target.encode())

    def secret(self, name: str, value: str | None = None) -> str:
        """The password of this name: `value`, or else the one on the board, or else a new one."""
        path = f"{SECRETS}/{name}"
        password = value or self.text(path).removeprefix("\ufeff").strip("\r\n") or _new_password()
        if not password.isprintable():
            raise ConfigError(f"{self.locate(path)}: must hold a password, as one line of UTF-8 text")
        self.give(path, password.encode() + b"\n", PRIVATE)
        return password


def without_block(text: str) -> str:
    return _BLOCK.sub("", text)


def _new_password() -> str:
    """100 bits, in letters that can be typed on a phone and not mistaken for each other."""
    return "-".join("".join(secrets.choice("abcdefghijkmnpqrstuvwxyz23456789") for _ in range(5)) for _ in range(4))
