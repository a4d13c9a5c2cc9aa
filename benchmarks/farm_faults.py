"""Run a farm of three devices through random faults, and check that nothing is lost and no card is wrongly healthy.

    python -m benchmarks.farm_faults [--faults 1000] [--seed 0]

The devices (model, rules, outbox, text publisher, commands and updates) and the hub (ingest, history, backfill, pings
and time) are the real code on real files. The clock, the cameras and the broker are simulated, so a seed gives the same
run each time. Photos are not sent, a shipped model skips its trial run, and a name clash lasts an hour and not a day.
"""

import argparse
import asyncio
import logging
import random
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from benchmarks.farm_parts import WILL_SECONDS, Board, Broker, FarmTime, HubProcess
from edge.cameras.drawing import BEAN_RUST, draw_leaf
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.hub.fleet import HEALTHY_PICTURES_TO_FORGET, SILENT_AFTER_HEARTBEATS
from edge.mqtt.fields import decode_message
from edge.mqtt.messages import DiagnosisMessage
from edge.system.retry import Backoff
from edge.system.sqlite import connect
from edge.vision.photo import Pixels
from tests.edge.updates.conftest import PassingSmokeTest
from tests.edge.updates.harness import BEANS_2, ReceiverHarness

TICK_SECONDS = 60
INTERVAL_SECONDS = 600
MAX_TICKS_BETWEEN_FAULTS = 10
MAX_OUTAGE_SECONDS = 1800
CLASH_SECONDS = 3600
FAULTS_PER_AUDIT = 25
MAX_SETTLING_TICKS = 45
LOST_REPLIES = 0.05
PHOTO_SETTINGS = {"bed-1": "all", "bed-2": "important", "bed-3": "none"}
SLEEPER = "bed-3"
FAULT_WEIGHTS = {
    "kill_device": 15,
    "cut_power": 8,
    "kill_hub": 12,
    "kill_broker": 12,
    "cut_link": 12,
    "cut_hub_link": 6,
    "restore": 9,
    "reflash": 2,
    "clone": 4,
    "jump_clock": 8,
    "jump_hub_clock": 3,
    "ship": 9,
}


@dataclass
class FarmReport:
    faults: Counter[str] = field(default_factory=Counter)
    cards: Counter[str] = field(default_factory=Counter)
    """How often a card had each status when it was checked."""
    audited: set[str] = field(default_factory=set)
    """The diagnoses and alerts that a device held at an audit."""
    installed: set[str] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)
    days: float = 0.0


class Farm:
    def __init__(self, folder: Path, farm_time: FarmTime, rng: random.Random) -> None:
        self.report = FarmReport()
        self._folder = folder
        self._time = farm_time
        self._rng = rng
        self._broker = Broker(farm_time)
        self._operator = ReceiverHarness(folder)
        self._announced = Counter[str]()
        self._hub: HubProcess | None = None
        self._hub_down_until = self._hub_cut_until = self._broker_down_until = 0.0
        self._is_settling = False
        drawing = np.random.default_rng(0)
        self._leaves = [[draw_leaf(drawing, kind).pixels for _ in range(12)] for kind in ((), (BEAN_RUST,))]
        self._is_diseased = dict.fromkeys(PHOTO_SETTINGS, False)
        self._shown_diseased: set[str] = set()
        """The beds whose card has shown a disease that no board has since seen the end of."""
        self._healthy_pictures = Counter[str]()
        self._heard: dict[str, list[tuple[float, Board]]] = defaultdict(list)
        self._backups: dict[str, dict[int, Path]] = defaultdict(dict)
        self._boards = [self._make_board(name, folder / name) for name in PHOTO_SETTINGS]

    def close(self) -> None:
        for board in self._boards:
            board.stop(with_will=False)
        if self._hub:
            self._hub.close()

    async def run(self, faults: int) -> None:
        rng = self._rng
        for number in range(1, faults + 1):
            for _ in range(rng.randint(1, MAX_TICKS_BETWEEN_FAULTS)):
                await self._tick()
            board = rng.choice(self._boards)
            name = board.config.device
            if rng.random() < 0.3:
                slot = rng.randrange(3)
                self._backups[name][slot] = board.copy_card(self._folder / f"backup-{name}-{slot}")
            if rng.random() < (0.3 if self._is_diseased[name] else 0.08):
                self._is_diseased[name] = not self._is_diseased[name]
            (fault,) = rng.choices(list(FAULT_WEIGHTS), list(FAULT_WEIGHTS.values()))
            self.report.faults[fault] += 1
            self._inject(fault, board, self._time.elapsed + MAX_OUTAGE_SECONDS * rng.random() ** 2)
            if number % FAULTS_PER_AUDIT == 0 or number == faults:
                await self._audit()
        self.report.days = self._time.elapsed / 86400

    def _make_board(self, name: str, state_dir: Path) -> Board:
        config = DeviceConfig(
            device=name,
            camera=SimulatedConfig(),
            model="simulated",
            interval=INTERVAL_SECONDS,
            photos=PHOTO_SETTINGS[name],  # type: ignore[arg-type]
            outbox_mb=2,
            state_dir=state_dir,
            update_key=self._folder / "key.pub",
        )
        return Board(config, self._broker, partial(self._look, name), sleeps=name == SLEEPER)

    def _look(self, name: str) -> Pixels:
        return self._rng.choice(self._leaves[self._is_diseased[name]])

    def _inject(self, fault: str, board: Board, until: float) -> None:
        rng, name = self._rng, board.config.device
        match fault:
            case "kill_device" | "cut_power":
                if fault == "cut_power":
                    board.cut_link()
                board.replace_card(board.copy_card(self._folder / "killed"))
                board.down_until = until
            case "kill_hub":
                if self._hub:
                    self._hub.disconnect()
                    self._hub.close()
                self._hub, self._hub_down_until = None, until
            case "kill_broker":
                self._broker.crash()
                self._broker_down_until = until
            case "cut_link":
                board.cut_link()
                board.cut_until = until
            case "cut_hub_link":
                self._broker.hub, self._hub_cut_until = None, until
            case "restore":
                board.replace_card(rng.choice([*self._backups[name].values()] or [None]))
            case "reflash":
                board.replace_card(None)
                board.clock_error = -rng.uniform(0, 100 * 86400)
            case "clone":
                state_dir = board.copy_card(self._folder / f"clone-{self.report.faults[fault]}")
                self._boards.append(self._make_board(name, state_dir))
            case "jump_clock":
                board.clock_error = rng.uniform(-1, 1) * rng.choice([0, 600, 43200, 30 * 86400])
            case "jump_hub_clock":
                self._time.hub_error = rng.uniform(-1, 1) * rng.choice([0, 600, 43200, 30 * 86400])
            case "ship":
                self._ship(name)

    def _ship(self, name: str) -> None:
        operator = self._operator
        operator.retained.clear()
        settings = b"interval: %d" % self._rng.choice([480, INTERVAL_SECONDS])
        self._rng.choice(
            [
                partial(operator.ship, settings, "settings"),
                partial(operator.ship, BEANS_2),
                partial(operator.ship_rollback, BEANS_2),
                partial(operator.ship, b"", "reset", format=2),
            ]
        )(target=name)
        for update_topic, payload in operator.retained.items() if self._broker.is_up else ():
            self._broker.publish(update_topic, payload, retain=True)

    async def _tick(self) -> None:
        self._time.elapsed += TICK_SECONDS
        now, broker = self._time.elapsed, self._broker
        if self._hub and self._hub.fleet.connected and not broker.hub:
            self._hub.disconnect()
        broker.is_up = now >= self._broker_down_until
        if self._rng.random() < 0.05:
            broker.saved = dict(broker.retained)
        broker.send_due_wills()
        if not self._hub and now >= self._hub_down_until:
            self._hub = HubProcess(self._folder / "hub", broker, self._announced, self._loses_reply)
        if self._hub and not broker.hub and broker.is_up and now >= self._hub_cut_until:
            self._hub.connect()
            self._check_cards()
        if self._hub and self._rng.random() < 0.02:
            self._hub.timekeeper.take_phone_time(self._time.true_time())
        for board in self._rng.sample(self._boards, len(self._boards)):
            if now >= board.down_until:
                await self._run_board(board)
        if self._hub and self._rng.random() < 0.9:  # A kill sometimes comes before the snapshots are saved.
            self._hub.ingest.save_snapshots()
        await self._run_hub()

    def _loses_reply(self) -> bool:
        return not self._is_settling and self._rng.random() < LOST_REPLIES

    async def _run_board(self, board: Board) -> None:
        if not board.is_running:
            board.start()
        self._step(board, scheduled=True)
        if board.sleeps or len(self._boards) > len(PHOTO_SETTINGS):  # It does not stay connected until the next tick.
            for _ in range(2):
                self._time.elapsed += 3
                await self._run_hub()
                self._step(board, scheduled=False)
        if board.sleeps:
            board.controller.fall_asleep()
            board.exchange(1)
            board.stop(with_will=False)
            board.down_until = self._time.elapsed + INTERVAL_SECONDS - TICK_SECONDS

    def _step(self, board: Board, *, scheduled: bool) -> None:
        name, outbox = board.config.device, board.parts.outbox
        was_diseased = outbox.state.crop.confirmed
        diagnosis = board.controller.step(scheduled=scheduled)
        if diagnosis and diagnosis.status == "healthy":
            self._healthy_pictures[name] += 1
        if was_diseased and not outbox.state.crop.confirmed:
            self._shown_diseased.discard(name)
        board.exchange(100 if self._is_settling else self._rng.choice([1, 2, 100]))
        outcomes = board.parts.deployment.update_report.outcomes
        self.report.installed.update(outcome.id for outcome in outcomes if outcome.status == "installed")
        heard = self._heard[name]
        if board.is_connected and self._broker.hub and not (heard and heard[-1][1] is board):
            heard.append((self._time.elapsed, board))
        self._check_cards()

    async def _run_hub(self) -> None:
        if self._hub:
            await self._hub.run_tasks()
            self._check_cards()

    def _check_cards(self) -> None:
        if not self._hub:
            return
        self._hub.fleet.update_connections()
        for name, device in self._hub.fleet.devices.items():
            status = device.card_status
            self.report.cards[status] += 1
            if status == "diseased" and device.is_in_contact and name not in self._shown_diseased:
                boards = [board for board in self._boards if board.config.device == name and board.is_connected]
                if any(board.parts.outbox.state.crop.confirmed for board in boards):
                    self._shown_diseased.add(name)
                    self._healthy_pictures[name] = 0
            if self._healthy_pictures[name] >= HEALTHY_PICTURES_TO_FORGET:
                self._shown_diseased.discard(name)
            if status == "healthy" and (objection := self._object_to_healthy(name)):
                self._fail(f"{name} is shown as healthy, though {objection}")

    def _object_to_healthy(self, name: str) -> str | None:
        """Return why the card should not say healthy, judging by the farm itself and not by the hub's records."""
        now = self._time.elapsed
        said_at, health = self._broker.last_health[name]
        session = self._broker.sessions.get(name)
        if not self._broker.hub:
            return "the hub has no broker"
        if health.state != "healthy" or health.suspected:
            return "the device last said otherwise"
        if now - said_at > SILENT_AFTER_HEARTBEATS * health.heartbeat:
            return "it has missed its heartbeats"
        is_gone = not session or (session.cut_at is not None and now - session.cut_at > WILL_SECONDS + TICK_SECONDS)
        if is_gone and health.paused != "asleep":
            return "it is not connected"
        if name in self._shown_diseased:
            return "its disease was forgotten and has not cleared"
        turns = [board for at, board in self._heard[name][-4:] if now - at < CLASH_SECONDS / 2]
        return "two boards take turns with its name" if len(turns) == 4 and len(set(turns)) == 2 else None

    async def _audit(self) -> None:
        """Unplug all but one board of each name, end the outages, and wait for the hub to have all that is held."""
        self._rng.shuffle(self._boards)
        kept = {board.config.device: board for board in self._boards}
        for board in self._boards:
            board.down_until = board.cut_until = 0
            if kept[board.config.device] is not board:
                board.stop(with_will=True)
        self._boards = list(kept.values())
        self._hub_down_until = self._hub_cut_until = self._broker_down_until = 0
        self._is_settling = True
        for _ in range(MAX_SETTLING_TICKS):
            await self._tick()
            if not (problems := self._compare_stores()):
                break
        for problem in problems:
            self._fail(problem)
        self._is_settling = False

    def _compare_stores(self) -> list[str]:
        assert self._hub
        history = self._hub.history
        problems = [f"the alert {alert} was announced twice" for alert, count in self._announced.items() if count > 1]
        ((stored, counted),) = history.database.query(
            "SELECT (SELECT count(*) FROM diagnoses), (SELECT total(diseased + healthy + declined) FROM hours)"
        )
        if stored != counted:
            problems.append(f"{stored} diagnoses are counted {counted} times")
        for board in self._boards:
            name = board.config.device
            latest = None
            for kind, identifier, payload in self._read_held(board):
                self.report.audited.add(f"{kind} {identifier}")
                if kind == "alert":
                    has_arrived = identifier in self._announced
                else:
                    held = decode_message(payload, DiagnosisMessage)
                    arrived = history.get_diagnosis(name, identifier)
                    has_arrived = arrived is not None and (held.time, held.status) == (arrived.time, arrived.status)
                    latest = identifier
                if not has_arrived:
                    problems.append(f"the {kind} {identifier} of {name} has not reached the hub")
            device = self._hub.fleet.devices.get(name)
            shown = [device and device.latest, *history.list_diagnoses(name, 1)]
            if latest and any(not diagnosis or diagnosis.id != latest for diagnosis in shown):
                problems.append(f"the newest diagnosis of {name}, {latest}, is not shown as the newest")
        return problems

    def _read_held(self, board: Board) -> list[tuple[str, str, bytes]]:
        path = board.copy_card(self._folder / "audited") / "outbox.sqlite"
        with closing(connect(path, timeout_seconds=0)) as outbox:
            sql = "SELECT kind, epoch || '-' || sequence, payload FROM messages WHERE kind != 'photo' ORDER BY place"
            return outbox.execute(sql).fetchall()

    def _fail(self, problem: str) -> None:
        self.report.errors.append(f"after fault {self.report.faults.total()}: {problem}")


def simulate_farm(folder: Path, *, faults: int, seed: int) -> FarmReport:
    farm_time = FarmTime()
    rng = random.Random(seed)
    replacements = {
        **{f"edge.hub.{module}.time": farm_time for module in ("fleet", "ingest", "backfill")},
        "edge.hub.epochs.CLASH_SECONDS": CLASH_SECONDS,
        "edge.mqtt.topics.secrets": SimpleNamespace(token_hex=lambda count: rng.randbytes(count).hex()),
        "edge.updates.download.SmokeTest": PassingSmokeTest,
    }
    with ExitStack() as stack:
        for name, replacement in replacements.items():
            stack.enter_context(patch(name, replacement))
        stack.enter_context(patch.dict(Backoff.__init__.__kwdefaults__, now=farm_time.monotonic))
        farm = stack.enter_context(closing(Farm(folder, farm_time, rng)))
        asyncio.run(farm.run(faults))
    return farm.report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        report = simulate_farm(Path(folder), faults=arguments.faults, seed=arguments.seed)
    print(f"{report.faults.total()} faults in {report.days:.1f} days: {dict(report.faults.most_common())}")
    print(f"{len(report.installed)} updates installed; {len(report.audited)} held diagnoses and alerts audited")
    print(f"{report.cards.total()} cards checked: {dict(report.cards.most_common())}")
    errors = list(dict.fromkeys(report.errors))
    print(f"{len(errors)} errors", *errors[:20], sep="\n")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
