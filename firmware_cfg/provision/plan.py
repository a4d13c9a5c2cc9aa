"""The files that a board should have. They are gathered in memory, so that a mistake or a dry run changes nothing.

Throughout this package, a path given as a string is relative to the board's root folder.
"""

import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from edge.errors import ConfigError

CONFIG_DIR = "etc/leafedge"
SECRETS_DIR = f"{CONFIG_DIR}/secrets"
PUBLIC_MODE = 0o644
PRIVATE_MODE = 0o600
# The markers have colons so that mosquitto_passwd takes them for accounts and passes over them.
_BLOCK_BEGIN = "# leafedge: begin. `leafedge provision` rewrites this block"
_BLOCK_END = "# leafedge: end"
_BLOCK_PATTERN = re.compile(r"(?ms)^# leafedge: begin.*?^# leafedge: end[^\n]*\n?")
_PASSWORD_ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789"
"""Characters that are easy to type on a phone, and are not mistaken for each other."""

FileKind = Literal["generated", "owned", "block", "link"]
"""How provisioning treats a file. The `add_` methods of `Plan` describe each kind."""


@dataclass(frozen=True)
class PlannedFile:
    """One file or link as it should be on the board."""

    kind: FileKind
    content: bytes = field(repr=False)
    """The whole file, or a link's target."""
    mode: int = PUBLIC_MODE


class Plan:
    """The planned files of the board under `root`. Reading gives a file as planned, or else as it is on disk."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.files: dict[str, PlannedFile] = {}
        self.to_delete: set[str] = set()
        """Owned files that are to be deleted. Others stay on the board even when they are no longer planned."""

    @property
    def is_live(self) -> bool:
        """Whether the root is that of the running system, and not a mounted image or a folder."""
        return self.root == Path("/")

    def locate(self, path: str) -> Path:
        """Return where a board's path is on this computer.

        An absolute link in a mounted image points into the computer that holds the image, so it is refused.
        """
        file = self.root / path
        if not file.parent.resolve().is_relative_to(self.root):
            raise ConfigError(f"{file.parent}: a link that leads out of {self.root}; make it a folder")
        return file

    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if it is neither planned nor on disk."""
        if path in self.files:
            return self.files[path].content
        file = self.locate(path)
        if file.is_symlink() and not (file.is_file() and file.resolve().is_relative_to(self.root)):
            raise ConfigError(f"{file}: a link to {file.readlink()}; remove it, or unmask the unit")
        return file.read_bytes() if file.exists() else None

    def read_text(self, path: str) -> str:
        """Return a file's text, which is empty if there is no file. Bytes that are not UTF-8 become surrogates."""
        return (self.read(path) or b"").decode(errors="surrogateescape")

    def add_generated(self, path: str, text: str, mode: int = PUBLIC_MODE) -> None:
        """Plan a file that provisioning rewrites and removes, unless the owner has edited it."""
        self.files[path] = PlannedFile("generated", text.encode(), mode)

    def add_owned(self, path: str, content: bytes, mode: int = PUBLIC_MODE) -> None:
        """Plan a file that belongs to the owner, such as a config or a key. Undoing leaves it in place."""
        self.files[path] = PlannedFile("owned", content, mode)

    def add_block(self, path: str, lines: str, mode: int = PUBLIC_MODE) -> None:
        """Plan leafedge's lines between markers, in a file that also holds the owner's."""
        block = f"{_BLOCK_BEGIN}\n{lines}{_BLOCK_END}\n"
        text, replaced = _BLOCK_PATTERN.subn(lambda _: block, self.read_text(path), count=1)
        if not replaced:
            if "# leafedge: begin" in text:
                raise ConfigError(f"{self.locate(path)}: leafedge's block has lost its last line; add {_BLOCK_END!r}")
            text = append_lines(text, block)
        self.files[path] = PlannedFile("block", text.encode(errors="surrogateescape"), mode)

    def add_link(self, path: str, target: str) -> None:
        """Plan a symbolic link."""
        self.files[path] = PlannedFile("link", target.encode())

    def ensure_password(self, name: str, password: str | None = None) -> str:
        """Plan the password file of this name, and return its password: the given one, the board's, or a new one."""
        path = f"{SECRETS_DIR}/{name}"
        if not password:
            password = self.read_text(path).removeprefix("\ufeff").strip("\r\n") or _generate_password()
        if not password.isprintable():
            raise ConfigError(f"{self.locate(path)}: must hold a password, as one line of UTF-8 text")
        self.add_owned(path, password.encode() + b"\n", PRIVATE_MODE)
        return password


def remove_block(text: str) -> str:
    """Return a shared file's text without leafedge's block."""
    return _BLOCK_PATTERN.sub("", text)


def append_lines(text: str, lines: str) -> str:
    """Append lines to a file's text, whether or not its last line has been ended."""
    if text and not text.endswith("\n"):
        text += "\n"
    return text + lines


def _generate_password() -> str:
    """Return four groups of five random characters, which make 100 bits."""
    groups = ["".join(secrets.choice(_PASSWORD_ALPHABET) for _ in range(5)) for _ in range(4)]
    return "-".join(groups)
