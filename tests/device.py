"""Drawn photos, messages and running commands for the tests of the daemon and the hub."""

import io
import json
import secrets
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import msgspec
import numpy as np
from msgspec.structs import replace
from PIL import Image

from edge.cameras.drawing import draw_leaf
from edge.config.camera import FolderConfig
from edge.config.device import DeviceConfig
from edge.config.mqtt import MqttConfig
from edge.daemon.loop import Daemon
from edge.daemon.payloads import timestamp
from edge.mqtt.messages import Reply
from edge.outbox.entries import NewestDiagnosis, OutboxEntry, QueuedMessage
from edge.system.board import Clock
from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import encode_jpeg
from tests.broker import wait_until


def leaf_jpeg(*diseases, seed=0, size=(320, 240), comment=b""):
    return encode_jpeg(draw_leaf(np.random.default_rng(seed), diseases, size=size).pixels, comment=comment)


def comment_of(jpeg):
    return Image.open(io.BytesIO(jpeg)).info["comment"].decode()


def verdict(status, *labels):
    """A diagnosis with no heat map, for code that only passes one on."""
    return Diagnosis(None, "model", "bean", status, list(labels), 0.9, {}, "", None, {})


def diagnosis_message(identifier, time, status="healthy", *labels, **more):
    return json.dumps(verdict(status, *labels).to_dict() | {"id": identifier, "time": timestamp(time)} | more)


def store(outbox, *, photo=b"photo", padding="", receipt=None, **changes):
    """Add one picture's messages to an outbox, and return their id. `changes` go into its notes."""

    def build(notes):
        identifier = notes.id(notes.diagnoses + 1)
        diagnosis = json.dumps({"id": identifier, "padding": padding}).encode()
        messages = QueuedMessage("diagnosis", identifier, diagnosis), QueuedMessage("photo", identifier, photo)
        notes = replace(notes, diagnoses=notes.diagnoses + 1, **changes)
        return OutboxEntry(notes, messages, NewestDiagnosis(identifier, diagnosis, identifier.encode()), receipt)

    return outbox.write(build).newest.id


class SteppedClock(Clock):
    """Runs with the real one, and can be moved: `passed` adds time that goes by, and `error` sets it wrong."""

    passed = error = 0.0
    synchronized = True

    def time(self):
        return super().time() + self.passed + self.error

    def monotonic(self):
        return super().monotonic() + self.passed


def ask(subscriber, name, device="bed-1", **fields):
    """Send a command, and return its reply."""
    request = secrets.token_hex(4)
    subscriber.publish(f"leafedge/{device}/command/{name}", msgspec.json.encode({"request": request} | fields))
    return msgspec.json.decode(subscriber.wait_for(request)[0].payload, type=Reply)


@contextmanager
def running_daemon(folder, port, *, clock=None, **settings):
    """A daemon in a thread, watching `folder`/photos with the model for drawn leaves."""
    defaults = {"camera": FolderConfig(path=folder / "photos"), "interval": 0, "model": "simulated"}
    defaults |= {"device": "bed-1", "state_dir": folder / "state", "mqtt": MqttConfig(port=port)}
    daemon = Daemon(DeviceConfig(**defaults | settings), clock=clock)
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(daemon.run)
        try:
            yield
        finally:
            daemon.stop()
            ended.result()


class Command:
    """`leafedge ...` in a process of its own, with both of its streams collected in `output`."""

    def __init__(self, *arguments):
        self.output = ""
        self.process = subprocess.Popen(
            [sys.executable, "-m", "leafedge", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self.output += line

    def word_after(self, text):
        wait_until(lambda: text in self.output or not self._reader.is_alive(), repr(text))
        assert text in self.output
        return self.output.partition(text)[2].split()[0]

    def wait(self, signal=None):
        if signal:
            self.process.send_signal(signal)
        status = self.process.wait(60)
        self._reader.join()
        return status

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.wait()
