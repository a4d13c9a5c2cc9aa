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
from edge.mqtt.commands import COMMANDS, ErrorReply
from edge.mqtt.fields import to_message_time
from edge.outbox.entries import OutboxEntry, PicturePayloads
from edge.system.board import Clock
from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import encode_jpeg
from tests.broker import TIMEOUT_SECONDS, wait_until


def leaf_jpeg(*diseases, seed=0, size=(320, 240), comment=b""):
    return encode_jpeg(draw_leaf(np.random.default_rng(seed), diseases, size=size).pixels, comment=comment)


def read_jpeg_comment(jpeg):
    return Image.open(io.BytesIO(jpeg)).info["comment"].decode()


def make_diagnosis(status, *labels):
    """Make a diagnosis with no heat map, for code that only passes one on."""
    return Diagnosis(None, "model", "bean", status, list(labels), 0.9, {}, "", None, {})


def diagnosis_message(identifier, time, status="healthy", *labels, **more):
    """Return the JSON of a `diagnosis` message. `more` may hold values that no device would send."""
    stamp = {"id": identifier, "time": to_message_time(time).isoformat()}
    return json.dumps(make_diagnosis(status, *labels).to_dict() | stamp | more)


def store(outbox, *, photo=b"photo", padding="", receipt=None, **changes):
    """Add one picture's messages to an outbox, and return their id. `changes` go into the device's state."""

    def build(state):
        identifier = state.next_diagnosis_id
        diagnosis = json.dumps({"id": identifier, "padding": padding}).encode()
        payloads = PicturePayloads(diagnosis, photo, image=identifier.encode())
        return OutboxEntry(replace(state, **changes)).with_picture(payloads, receipt)

    return outbox.write(build).newest.id


class ManualClock(Clock):
    """A clock that stands still. Add to `elapsed` to let time pass, and to `offset` to set the wall clock."""

    elapsed = 0.0
    offset = 1_800_000_000.0
    source = "ntp"

    def time(self):
        return self.offset + self.elapsed

    def monotonic(self):
        return self.elapsed


def decode_reply(name, payload):
    """Decode the reply to the command `name`, which may be one that does not exist."""
    kind = COMMANDS[name].reply_type if json.loads(payload)["ok"] else ErrorReply
    return msgspec.json.decode(payload, type=kind)


def ask(subscriber, name, device="bed-1", **fields):
    """Send a command through the broker, and return its reply."""
    request = secrets.token_hex(8)
    subscriber.publish(f"leafedge/{device}/command/{name}", msgspec.json.encode({"request": request} | fields))
    return decode_reply(name, subscriber.wait_for(request)[0].payload)


@contextmanager
def running_daemon(folder, port, *, clock=None, **settings):
    """Run a daemon in a thread, watching `folder`/photos with the model for drawn leaves."""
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


class LeafedgeProcess:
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
        """Wait for `text` in the output, and return the word that follows it."""
        wait_until(lambda: text in self.output or not self._reader.is_alive(), repr(text))
        assert text in self.output
        return self.output.partition(text)[2].split()[0]

    def wait(self, signal=None):
        """Send `signal`, if one is given, and return the exit status once the process has ended."""
        if signal:
            self.process.send_signal(signal)
        status = self.process.wait(TIMEOUT_SECONDS)
        self._reader.join()
        return status

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.wait()
