"""Downloading an accepted update a few chunks at a time, and checking it before it is installed."""

import errno
import hashlib
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from edge.mqtt.health import UpdateOutcome
from edge.updates.contents import validate_yaml_content
from edge.updates.protocol import MAX_CONTENT_BYTES, Update, UpdateError
from edge.updates.smoke_test import SmokeTest
from edge.updates.store import PARTIAL_SUFFIX, UpdateStore

# A broker sends everything that is subscribed to at once. So only a window of chunks is subscribed to, which bounds
# the memory, and the work of one `advance`.
MAX_WINDOW_BYTES = 2 << 20
MAX_WINDOW_CHUNKS = 64
SPARE_DISK_BYTES = 1 << 20
RESUBSCRIBE_SECONDS = 120.0
"""A chunk that has not come in this time is requested again, since a broker whose queue is full drops messages."""
MAX_UNFINISHED_TESTS = 3


class Download:
    """Writes an update's chunks to `partial_path`. The caller subscribes to `topics`, and passes on what arrives.

    It raises `UpdateError` for content that is not what was signed, and `OSError` for trouble with the disk.
    """

    def __init__(self, update: Update, path: Path) -> None:
        self.partial_path = path.with_suffix(PARTIAL_SUFFIX)
        self.chunks_written = 0
        self.topics: frozenset[str] = frozenset()
        self._manifest = update.manifest
        self._content_topic = update.content_topic
        self._requested_at = 0.0
        self._received: dict[str, bytes] = {}
        self._hash = hashlib.sha256()
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free < update.manifest.size + SPARE_DISK_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self.partial_path.write_bytes(b"")
        self._request_window()

    def receive(self, topic: str, payload: bytes) -> None:
        # An empty payload only clears a chunk from the broker.
        if payload and topic in self.topics:
            # No genuine chunk comes near twice its unpacked size, so cutting there only bounds the memory.
            self._received[topic] = payload[: 2 * self._manifest.chunk]

    def advance(self) -> bool:
        """Write the chunks that have arrived, and return whether the file is complete."""
        if self._next_topic in self._received:
            self._write_received()
            self._request_window()
        elif not self.topics:
            self._request_window()
        elif time.monotonic() - self._requested_at > RESUBSCRIBE_SECONDS:
            # Unsubscribe until the next call, since only a new subscription brings retained messages.
            self.topics = frozenset()
        if self.chunks_written < self._manifest.chunk_count:
            return False
        if self._hash.hexdigest() != self._manifest.sha256:
            raise UpdateError("its content is not what was signed; ship it again")
        return True

    def close(self) -> None:
        with suppress(OSError):
            self.partial_path.unlink()

    @property
    def _next_topic(self) -> str:
        return f"{self._content_topic}/{self.chunks_written}"

    def _request_window(self) -> None:
        window = min(MAX_WINDOW_BYTES // self._manifest.chunk, MAX_WINDOW_CHUNKS)
        end = min(self.chunks_written + window, self._manifest.chunk_count)
        self.topics = frozenset(f"{self._content_topic}/{index}" for index in range(self.chunks_written, end))
        self._requested_at = time.monotonic()

    def _write_received(self) -> None:
        with self.partial_path.open("ab") as file:
            while compressed := self._received.pop(self._next_topic, None):
                content = self._manifest.decompress_chunk(self.chunks_written, compressed)
                self._hash.update(content)
                file.write(content)
                self.chunks_written += 1
            file.flush()
            os.fsync(file.fileno())


class PendingUpdate:
    """An accepted update that is being downloaded, unless the store has its content, and then checked.

    A model gets a smoke test, and settings and advice are validated. It raises a `LeafedgeError` if the update must
    be refused, and `OSError` if it may work later.
    """

    def __init__(self, update: Update, store: UpdateStore) -> None:
        manifest = update.manifest
        max_bytes = MAX_CONTENT_BYTES[manifest.slot]
        if manifest.size > max_bytes:
            raise UpdateError(f"it has {manifest.size} bytes, and the limit is {max_bytes}")
        if store.ledger.unfinished_tests.count(update.id) >= MAX_UNFINISHED_TESTS:
            raise UpdateError(
                f"the daemon ended during each of {MAX_UNFINISHED_TESTS} smoke tests; it may need too much memory"
            )
        self.update = update
        self.path = store.locate(manifest.slot, manifest.sha256)
        self._store = store
        self._download = None if store.contains(manifest.slot, manifest.sha256) else Download(update, self.path)
        self._smoke_test: SmokeTest | None = None

    @property
    def topics(self) -> frozenset[str]:
        """The topics of the chunks that it is waiting for."""
        return self._download.topics if self._download else frozenset()

    @property
    def progress(self) -> UpdateOutcome:
        if self._download and not self._smoke_test:
            detail = f"{self._download.chunks_written} of {self.update.manifest.chunk_count}"
            return self.update.make_outcome("downloading", detail)
        return self.update.make_outcome("trying")

    def receive(self, topic: str, payload: bytes) -> None:
        if self._download:
            self._download.receive(topic, payload)

    def advance(self) -> tuple[str, ...] | None:
        """Take one step. Return None until the content is checked and at `path`, then the config keys it overrides."""
        if self._download and not self._download.advance():
            return None
        file = self._download.partial_path if self._download else self.path
        slot = self.update.manifest.slot
        if not self.update.manifest.has_model:
            keys = validate_yaml_content(slot, Path(slot), file.read_bytes())
        elif self._poll_smoke_test(file):
            keys = ("model",)
        else:
            return None
        file.replace(self.path)
        return keys

    def close(self) -> None:
        if self._download:
            self._download.close()
        if self._smoke_test:
            self._smoke_test.close()

    def _poll_smoke_test(self, file: Path) -> bool:
        if not self._smoke_test:
            # The start is recorded first, so that a model whose test keeps ending the daemon is refused at last.
            ledger = self._store.ledger
            unfinished_tests = (*ledger.unfinished_tests, self.update.id)[-MAX_UNFINISHED_TESTS:]
            self._store.save_ledger(replace(ledger, unfinished_tests=unfinished_tests))
            self._smoke_test = SmokeTest(file)
        return self._smoke_test.poll()
