"""A device with no broker and no thread, which a test moves one step at a time."""

import json
import os
import time
from contextlib import ExitStack
from itertools import count

import msgspec

from edge.cameras.camera import Frame
from edge.cameras.simulated import SimulatedCamera
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.daemon.controller import DeviceController, open_device
from edge.outbox.connection import IncomingMessage
from edge.vision.model_file import load_model
from tests.device import decode_reply

_request_numbers = count()


class OfflineDevice(ExitStack):
    """Starts with one step, in which it takes its first picture. By default the next is not due for a day."""

    def __init__(self, folder, clock, **settings):
        super().__init__()
        defaults = {"device": "bed-1", "camera": SimulatedConfig(), "model": "simulated", "interval": 86400}
        config = DeviceConfig(state_dir=folder / "state", **defaults | settings)
        self._name = config.device
        self.clock = clock
        self.replies = {}
        self.retained = {}
        parts = self.enter_context(open_device(config))
        self.outbox = parts.outbox
        self._controller = DeviceController(parts, clock, self.replies.__setitem__)
        self.step(0)

    def step(self, seconds=1):
        """Let `seconds` pass, do what is due, and bring `retained` up to date."""
        self.clock.elapsed += seconds
        self._controller.step()
        for kind, payload in self._controller.build_retained({}).items():
            self.retained[kind] = payload() if callable(payload) else payload

    @property
    def health(self):
        return json.loads(self.retained["health"])

    def stored(self, kind):
        """Return the diagnoses or the alerts in the outbox, as dicts."""
        return [json.loads(message.payload) for _, message in self.outbox.read_unsent(kind, after=0, limit=1000)]

    def send(self, name, payload):
        self.receive(f"leafedge/{self._name}/command/{name}", payload)

    def receive(self, topic, payload):
        self._controller.receive(IncomingMessage(topic, payload, retained=False))

    def ask(self, name, **fields):
        """Send a command, take a step, and return the reply."""
        request = f"request-{next(_request_numbers)}"
        self.send(name, msgspec.json.encode({"request": request} | fields))
        self.step()
        return decode_reply(name, self.replies[request])


def show_camera(monkeypatch, pixels):
    """Have the simulated camera see this picture from now on, or nothing if it is None."""
    monkeypatch.setattr(SimulatedCamera, "capture", lambda _: None if pixels is None else Frame(pixels))


def add_photos(folder, *photos, age=1000):
    """Add files to `folder`/photos, numbered in order, and dated a second apart from `age` seconds ago."""
    (folder / "photos").mkdir(exist_ok=True)
    for content in photos:
        number = len(list((folder / "photos").iterdir()))
        (folder / f"photos/{number}.jpg").write_bytes(content)
        os.utime(folder / f"photos/{number}.jpg", (time.time() - age + number,) * 2)


def write_model(folder, *, task=None, checks=None):
    """Save the simulated model with these changes to its task and its checks, and return its path."""
    model = load_model("simulated")
    changed = model.with_card(
        task=msgspec.structs.replace(model.card.task, **task or {}),
        checks=msgspec.structs.replace(model.card.checks, **checks or {}),
    )
    (folder / "changed.tflite").write_bytes(changed.to_bytes())
    return str(folder / "changed.tflite")
