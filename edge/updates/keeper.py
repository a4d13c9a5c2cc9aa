"""Puts back the rollbacks that a broker forgets in a crash.

Mosquitto saves its retained messages only every few minutes. After a power cut it may offer a model again that has
since been rolled back, and a device that was offline cannot know better. The hub is always connected and has a disk, so
it keeps a copy of each update that undoes something. It needs no key: the copies are signed, and devices check them.
"""

import logging
import secrets
import threading
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from edge.config.mqtt import MqttConfig
from edge.errors import LeafedgeError
from edge.mqtt.blocking import BlockingClient
from edge.system.files import atomic_write
from edge.system.retry import Backoff
from edge.system.versioned import NewerFormatError, decode_versioned
from edge.updates.protocol import Update, UpdateError, update_topic

log = logging.getLogger(__name__)

KEEPER_FORMAT = 1
MAX_KEPT = 1000
BROKER_TIMEOUT_SECONDS = 30.0
FIRST_RETRY_SECONDS = 0.5
MAX_RETRY_SECONDS = 5.0


class _KeptUpdate(msgspec.Struct, frozen=True):
    payload: bytes
    version: int
    superseded: bool = False
    """Whether its topic has since been cleared or given a newer update. It is then put back only over an older one."""


class _KeeperFile(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    updates: dict[str, _KeptUpdate]


class RollbackKeeper:
    """Watches the broker from a thread of its own during a `with` block, and keeps its copies in the file at `path`.

    It keeps every update that has no content: rollbacks, the ends of trials, and resets.
    """

    def __init__(self, mqtt: MqttConfig, path: Path) -> None:
        self._mqtt = mqtt
        self._path = path
        self._kept: dict[str, _KeptUpdate] = {}
        self._retained: dict[str, bytes] | None = None
        """What the broker held when this connection began, while that is still arriving."""
        self._last_problem = ""
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="rollback keeper", daemon=True)

    def __enter__(self) -> "RollbackKeeper":
        try:
            self._kept = decode_versioned(self._path.read_bytes(), _KeeperFile, newest=KEEPER_FORMAT).updates
        except FileNotFoundError:
            pass
        except NewerFormatError as error:
            log.warning("%s %s. Until then, no rollback is put back after a broker crash.", self._path, error)
            return self
        except (OSError, ValueError) as error:
            log.warning("%s cannot be read (%s), so it is filled again from the broker.", self._path, error)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()  # The thread is not waited for, since a silent broker could hold it for half a minute.

    def _run(self) -> None:
        backoff = Backoff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS)
        client_id = f"leafedge-keeper-{secrets.token_hex(4)}"
        while not self._stopped.is_set():
            retained: dict[str, bytes] = {}
            self._retained = retained
            try:
                with BlockingClient(
                    self._mqtt, client_id, self._receive, timeout_seconds=BROKER_TIMEOUT_SECONDS
                ) as client:
                    client.subscribe(update_topic("+", "+"))
                    self._retained = None
                    self._restore(retained, client)
                    backoff.reset()
                    client.wait_until(self._stopped.is_set, float("inf"))
            except LeafedgeError as error:
                if self._kept:
                    self._warn_once(f"Rollbacks cannot be checked on the broker ({error}).")
                self._stopped.wait(backoff.fail())

    def _receive(self, topic: str, payload: bytes) -> None:
        if self._retained is not None:
            self._retained[topic] = payload
        else:
            self._remember(topic, payload)

    def _restore(self, retained: dict[str, bytes], client: BlockingClient) -> None:
        """Publish each kept update whose topic has gone back to an older one, or has been lost."""
        lost = {}
        for topic, kept in self._kept.items():
            found = _decode(topic, retained.get(topic, b""))
            if found.manifest.version < kept.version if found else not kept.superseded:
                lost[topic] = kept.payload
        for topic, payload in retained.items():
            if topic not in lost:
                self._remember(topic, payload)
        for topic, payload in lost.items():
            client.publish(topic, payload, retain=True)
            client.flush()
            log.warning("The broker had lost the last update on %s, so it was sent again.", topic)

    def _remember(self, topic: str, payload: bytes) -> None:
        """Follow what was published on purpose. That always wins, so that no forged version can block a topic."""
        update = _decode(topic, payload)
        before = self._kept.get(topic)
        if update and not update.manifest.size:
            self._kept[topic] = _KeptUpdate(payload, update.manifest.version)
        elif before and update and update.manifest.version < before.version:
            del self._kept[topic]
        elif before:
            self._kept[topic] = replace(before, superseded=True)
        if self._kept.get(topic) != before:
            self._kept = dict(sorted(self._kept.items(), key=lambda item: item[1].version)[-MAX_KEPT:])
            self._save()

    def _save(self) -> None:
        try:
            with atomic_write(self._path) as draft:
                draft.write_bytes(msgspec.json.encode(_KeeperFile(updates=self._kept)))
        except OSError as error:
            self._warn_once(f"{self._path} cannot be written ({error.strerror}), so a power cut may undo a rollback.")

    def _warn_once(self, problem: str) -> None:
        if problem != self._last_problem:
            log.warning("%s", problem)
        self._last_problem = problem


def _decode(topic: str, payload: bytes) -> Update | None:
    with suppress(UpdateError):
        update = Update.decode(payload)
        if update.topic == topic:
            return update
    return None
