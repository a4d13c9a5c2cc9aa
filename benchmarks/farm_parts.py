"""The parts of the farm in `benchmarks.farm_faults`: the real device and hub code, on a simulated clock and broker."""

import shutil
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, cast

import msgspec
from paho.mqtt.client import topic_matches_sub

from edge.cameras.camera import Frame
from edge.cameras.simulated import SimulatedCamera
from edge.config.device import DeviceConfig
from edge.daemon.controller import DeviceController, open_device
from edge.hub.backfill import Backfill
from edge.hub.errors import RequestError
from edge.hub.fleet import Fleet, TrackedDevice
from edge.hub.ingest import Ingest
from edge.hub.presence import PresenceCheck
from edge.hub.storage.database import HubDatabase
from edge.hub.storage.history import HISTORY_DB, HistoryStore
from edge.hub.subscriber import KINDS
from edge.hub.timekeeper import Timekeeper
from edge.mqtt.commands import Command, ErrorReply, ReplyT
from edge.mqtt.fields import decode_message
from edge.mqtt.health import Health
from edge.mqtt.topics import topic
from edge.outbox.connection import DeviceConnection, IncomingMessage, OutgoingMessage
from edge.outbox.publisher import Publisher
from edge.system.board import Clock
from edge.vision.photo import Pixels

WILL_SECONDS = 90.0
"""How long the broker takes to notice a connection that has died silently."""


class FarmTime:
    """The true time. It stands in for the `time` module of the hub's code."""

    def __init__(self) -> None:
        self.elapsed = 0.0
        self.hub_error = 0.0

    def monotonic(self) -> float:
        return self.elapsed

    def true_time(self) -> float:
        return 1_800_000_000 + self.elapsed

    def time(self) -> float:
        return self.true_time() + self.hub_error


class BoardClock(Clock):
    """A clock with no time server, which is wrong by `error` seconds."""

    def __init__(self, farm_time: FarmTime, error: Callable[[], float]) -> None:
        self._farm_time = farm_time
        self._error = error
        super().__init__()

    @property
    def source(self) -> None:
        return None

    def time(self) -> float:
        return self._farm_time.true_time() + self._error()

    def monotonic(self) -> float:
        return self._farm_time.elapsed


class Broker:
    """Keeps retained messages, wills and one session for each name. A crash goes back to its last save."""

    def __init__(self, farm_time: FarmTime) -> None:
        self.time = farm_time
        self.is_up = True
        self.retained: dict[str, bytes] = {}
        self.saved: dict[str, bytes] = {}
        self.sessions: dict[str, Session] = {}
        self.hub: Callable[[str, bytes], None] | None = None
        self.last_health: dict[str, tuple[float, Health]] = {}
        """What each name last said and when, whatever has become of the message."""

    def publish(self, name: str, payload: bytes, *, retain: bool) -> None:
        if retain:
            self.retained[name] = payload
        if name.endswith("/health"):
            self.last_health[name.split("/")[1]] = (self.time.elapsed, decode_message(payload, Health))
        if self.hub:
            self.hub(name, payload)
        if "/update/" in name:
            for session in self.sessions.values():
                session.deliver(name, payload, session.filters)

    def end_session(self, device: str, *, with_will: bool = True) -> None:
        if self.sessions.pop(device, None) and with_will:
            self.publish(topic(device, "availability"), b"offline", retain=True)

    def send_due_wills(self) -> None:
        for device, session in list(self.sessions.items()):
            if session.cut_at is not None and self.time.elapsed - session.cut_at >= WILL_SECONDS:
                self.end_session(device)

    def crash(self) -> None:
        self.is_up = False
        self.hub = None
        self.sessions.clear()
        self.retained = dict(self.saved)


class Session:
    """Takes the place of a `DeviceConnection`. A message is acknowledged in the round after it was published."""

    bytes_in_flight = 0

    def __init__(self, broker: Broker, board: "Board") -> None:
        self.board = board
        self.cut_at: float | None = None
        self.filters: frozenset[str] = frozenset()
        self.inbox: deque[IncomingMessage] = deque()
        self._broker = broker
        self._in_flight: list[OutgoingMessage] = []

    def deliver(self, name: str, payload: bytes, filters: frozenset[str]) -> None:
        if any(topic_matches_sub(one, name) if "+" in one else one == name for one in filters):
            self.inbox.append(IncomingMessage(name, payload, retained=False))

    def set_subscriptions(self, filters: frozenset[str]) -> None:
        if added := filters - self.filters:
            for name, payload in self._broker.retained.items():
                self.deliver(name, payload, added)
        self.filters = filters

    def count_in_flight(self, kind: str | None = None) -> int:
        return sum(kind in (None, message.kind) for message in self._in_flight)

    def publish(self, message: OutgoingMessage) -> None:
        self._in_flight.append(message)
        self._broker.publish(message.topic, message.payload, retain=message.retain)

    def take_results(self) -> Iterator[tuple[OutgoingMessage, None]]:
        acknowledged, self._in_flight = self._in_flight, []
        return ((message, None) for message in acknowledged)


class BedCamera(SimulatedCamera):
    def __init__(self, look: Callable[[], Pixels]) -> None:
        super().__init__()
        self._look = look

    def capture(self) -> Frame:
        return Frame(self._look(), source="simulated")


class Board:
    """One board and its card. With `sleeps`, it runs as `leafedge run --once` does."""

    def __init__(self, config: DeviceConfig, broker: Broker, look: Callable[[], Pixels], *, sleeps: bool) -> None:
        self.config = config
        self.sleeps = sleeps
        self.clock_error = 0.0
        self.down_until = 0.0
        self.cut_until = 0.0
        self.reconnect_at = 0.0
        self.session: Session | None = None
        self.replies: dict[str, bytes] = {}
        self._broker = broker
        self._look = look
        self._process: ExitStack | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None

    @property
    def is_connected(self) -> bool:
        return self.session is not None and self._broker.sessions.get(self.config.device) is self.session

    def start(self) -> None:
        self._process = ExitStack()
        parts = self._process.enter_context(open_device(self.config, once=self.sleeps))
        self.parts = parts._replace(camera=BedCamera(self._look))
        clock = BoardClock(self._broker.time, lambda: self.clock_error)
        self.controller = DeviceController(self.parts, clock, self.replies.__setitem__)
        self._publisher = Publisher(self.config.device, self.config.mqtt, parts.outbox, self.controller.receive)

    def stop(self, *, with_will: bool) -> None:
        if self.is_connected:
            self._broker.end_session(self.config.device, with_will=with_will)
        self.session = None
        if self._process:
            self._process.close()
        self._process = None

    def copy_card(self, target: Path) -> Path:
        """Copy the state folder as it is on the disk at this moment, write-ahead log and all."""
        shutil.rmtree(target, ignore_errors=True)
        self.config.state_dir.mkdir(exist_ok=True)
        return Path(shutil.copytree(self.config.state_dir, target))

    def replace_card(self, source: Path | None) -> None:
        """Kill the daemon, and give it a copy of another state folder, or a blank one."""
        self.stop(with_will=True)
        shutil.rmtree(self.config.state_dir, ignore_errors=True)
        if source:
            shutil.copytree(source, self.config.state_dir)

    def cut_link(self) -> None:
        if self.session:
            self.session.cut_at = self._broker.time.elapsed
        self.session = None

    def exchange(self, rounds: int) -> None:
        """Connect if that is possible, and run up to `rounds` of the publisher."""
        broker, now = self._broker, self._broker.time.elapsed
        retained = self.controller.build_retained({})
        self._publisher.update(retained, self.controller.subscriptions, self.parts.deployment.config.photo_setting)
        if not self.is_connected:
            if not broker.is_up or now < max(self.cut_until, self.reconnect_at):
                return
            broker.end_session(self.config.device)
            self.session = broker.sessions[self.config.device] = Session(broker, self)
            self._publisher.begin_connection()
        assert self.session
        for _ in range(rounds):
            self._publisher.publish_round(cast(DeviceConnection, self.session))
            while self.session.inbox:
                self.controller.receive(self.session.inbox.popleft())
            if not self.session.count_in_flight():
                break


class HubProcess(ExitStack):
    """The hub from its start until it is killed. Nothing is saved as it ends."""

    def __init__(self, folder: Path, broker: Broker, announced: Counter[str], loses_reply: Callable[[], bool]) -> None:
        super().__init__()
        self.history = HistoryStore(self.enter_context(closing(HubDatabase(folder, HISTORY_DB))))
        self.fleet = Fleet()
        self.ingest = Ingest(self.fleet, self.history, lambda _, alert: announced.update([alert.id]))
        self.timekeeper = Timekeeper(self.fleet, self._send, BoardClock(broker.time, lambda: broker.time.hub_error))
        self._backfill = Backfill(self.fleet, self.history, self.ingest, self._send)
        self._presence = PresenceCheck(self.fleet, self._send)
        self._broker = broker
        self._loses_reply = loses_reply
        self._requests = 0

    def connect(self) -> None:
        self._broker.hub = self._receive
        self.fleet.set_connected(True)
        for kind in KINDS:
            for name, payload in self._broker.retained.items():
                if name.split("/")[2:] == [kind]:
                    self._receive(name, payload, retained=True)

    def disconnect(self) -> None:
        self._broker.hub = None
        self.fleet.set_connected(False)

    async def run_tasks(self) -> None:
        self.fleet.update_connections()
        await self._presence.ping_due()
        await self.timekeeper.send_due()
        while await self._backfill.fill_due():
            pass

    def _receive(self, name: str, payload: bytes, *, retained: bool = False) -> None:
        _, device, kind, *_ = name.split("/")
        if name == topic(device, kind) and kind in KINDS:
            self.ingest.handle_message(device, kind, payload, retained)

    async def _send(self, device: TrackedDevice, command: Command[ReplyT]) -> ReplyT:
        session = self._broker.sessions.get(device.name)
        if not session or session.cut_at is not None or not self.fleet.connected:
            raise RequestError("no_answer", 504)
        self._requests += 1
        request = f"{id(self)}-{self._broker.time.elapsed:.0f}-{self._requests}"
        payload = msgspec.json.encode(msgspec.structs.replace(command, request=request))
        name = topic(device.name, "command", type(command).__name__.lower())
        session.board.controller.receive(IncomingMessage(name, payload, retained=False))
        reply: Any = command.decode_reply(session.board.replies.pop(request))
        if self._loses_reply():
            raise RequestError("no_answer", 504)
        if isinstance(reply, ErrorReply):
            raise RequestError("device", 502, reply.error)
        return cast(ReplyT, reply)
