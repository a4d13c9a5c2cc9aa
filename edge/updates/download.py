"""Fetching an update's content into a file, a few chunks at a time."""

import errno
import hashlib
import os
import shutil
import time
import zlib
from contextlib import suppress
from pathlib import Path

from edge.updates.protocol import Update, UpdateError

PART = ".part"
_WINDOW_BYTES, _WINDOW_CHUNKS = 2 << 20, 64
"""A broker sends all that is subscribed to at once, so this bounds the memory, and the work of one `advance`."""
_SPARE_BYTES = 1 << 20
PATIENCE = 120.0
"""Seconds without a chunk, after which it is asked for again: a broker whose queue is full drops messages."""


class Download:
    """Raises `UpdateError` for content that is not what was signed, and `OSError` for trouble with the disk."""

    def __init__(self, update: Update, path: Path) -> None:
        self.done = 0
        self.topics: frozenset[str] = frozenset()
        self._asked_at = 0.0
        self._manifest, self._topic = update.manifest, update.content_topic
        self._arrived: dict[str, bytes] = {}
        self._hash = hashlib.sha256()
        self.part = path.with_suffix(PART)
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free < update.manifest.size + _SPARE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self.part.write_bytes(b"")
        self._ask()

    def receive(self, topic: str, payload: bytes) -> None:
        # An empty payload only clears a chunk from the broker. No true one is near twice its unpacked size.
        if payload and topic in self.topics:
            self._arrived[topic] = payload[: 2 * self._manifest.chunk]

    def advance(self) -> bool:
        """Write what has arrived, and say whether the file is whole."""
        if f"{self._topic}/{self.done}" in self._arrived:
            with self.part.open("ab") as file:
                while packed := self._arrived.pop(f"{self._topic}/{self.done}", None):
                    content = self._unpack(packed)
                    self._hash.update(content)
                    file.write(content)
                    self.done += 1
                file.flush()
                os.fsync(file.fileno())
            self._ask()
        elif not self.topics:
            self._ask()
        elif time.monotonic() - self._asked_at > PATIENCE:
            self.topics = frozenset()  # For one turn, since only a new subscription brings retained messages.
        if self.done < self._manifest.chunks:
            return False
        if self._hash.hexdigest() != self._manifest.sha256:
            raise UpdateError("its content is not what was signed; ship it again")
        return True

    def close(self) -> None:
        with suppress(OSError):
            self.part.unlink()

    def _ask(self) -> None:
        end = min(self.done + min(_WINDOW_BYTES // self._manifest.chunk, _WINDOW_CHUNKS), self._manifest.chunks)
        self.topics = frozenset(f"{self._topic}/{index}" for index in range(self.done, end))
        self._asked_at = time.monotonic()

    def _unpack(self, packed: bytes) -> bytes:
        size = min(self._manifest.chunk, self._manifest.size - self.done * self._manifest.chunk)
        unpacker = zlib.decompressobj()
        with suppress(zlib.error):
            content = unpacker.decompress(packed, size + 1)
            if unpacker.eof and len(content) == size:
                return content
        raise UpdateError(f"its chunk {self.done} is damaged or too large; ship it again")
