"""A real Mosquitto on a free loopback port, and a subscriber that collects what it is sent.

with Mosquitto(tmp_path) as broker, Subscriber(broker.port) as subscriber:
    ...  # start a device with mqtt: {port: broker.port}
    first, second = subscriber.diagnoses(2)
"""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from dataclasses import dataclass

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

TIMEOUT_SECONDS = 120
"""The seconds that a test waits for something that must happen. It is generous, because the machine may be busy."""


def wait_until(condition, what="the condition", timeout=TIMEOUT_SECONDS):
    """Poll `condition()` until it is true and return its value. Fail the test after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def free_port():
    """Return a loopback port that nothing listens on just now."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Mosquitto:
    """A broker that runs during a `with` block. `stop` and `start` simulate an outage, and keep the port.

    `acl` is the text of an ACL file, and `settings` holds more lines of mosquitto.conf. Both are read at `start`.
    """

    def __init__(self, folder, *, acl=None, settings=""):
        self.folder = folder
        self.acl = acl
        self.settings = settings
        self.port = free_port()
        self._process = None

    def start(self):
        # Debian puts it in /usr/sbin, which is not on an ordinary user's PATH.
        program = shutil.which("mosquitto", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
        assert program, "Mosquitto is not installed; `make test` installs it"
        lines = [
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
            f"user {getpass.getuser()}",  # Otherwise root drops to a user who cannot read the folder.
            "max_queued_messages 100000",  # Not 0 (unlimited): 2.0.11 then disconnects after a refused message.
            "set_tcp_nodelay true",
            self.settings,
        ]
        if self.acl is not None:
            (self.folder / "mosquitto.acl").write_text(self.acl + "\n")
            lines.append(f"acl_file {self.folder / 'mosquitto.acl'}")
        config = self.folder / "mosquitto.conf"
        log = self.folder / "mosquitto.log"
        config.write_text("\n".join(lines) + "\n")
        with log.open("w") as output:
            self._process = subprocess.Popen([program, "-c", config], stdout=output, stderr=output)
        wait_until(lambda: " running" in log.read_text() or self._process.poll() is not None, "Mosquitto")
        assert self._process.poll() is None, log.read_text()

    def reload(self, setting):
        """Add a line of configuration while clients stay connected."""
        with (self.folder / "mosquitto.conf").open("a") as config:
            config.write(setting + "\n")
        self._process.send_signal(signal.SIGHUP)

    def stop(self, signal_number=signal.SIGKILL):
        """Stop the broker. By default it is killed, as by a power cut, so that retained messages are lost."""
        if self._process:
            self._process.send_signal(signal_number)
            self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    qos: int
    retained: bool
    """True if the broker had it stored from before the subscription."""

    def json(self):
        return json.loads(self.payload)


class Subscriber:
    """A client that collects the messages on `topics` during a `with` block. A `kind` is a topic's last level.

    With a `session` name, the broker keeps messages for it while it is away.
    """

    def __init__(self, port, topics="leafedge/#", *, session=""):
        self.messages = []
        self._port = port
        self._subscribed = threading.Event()
        self._client = Client(CallbackAPIVersion.VERSION2, session, clean_session=not session)
        self._client.reconnect_delay_set(0.05, 0.05)
        self._client.on_connect = lambda client, *_: client.subscribe(topics, qos=1)
        self._client.on_subscribe = lambda *_: self._subscribed.set()
        self._client.on_message = lambda _client, _data, message: self.messages.append(
            Message(message.topic, message.payload, message.qos, bool(message.retain))
        )

    def __enter__(self):
        self._client.connect("127.0.0.1", self._port)
        self._client.loop_start()
        assert self._subscribed.wait(TIMEOUT_SECONDS), "the broker did not confirm the subscription"
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    def received(self, kind):
        return [message for message in self.messages if message.topic.endswith(f"/{kind}")]

    def wait_for(self, kind, count=1):
        """Wait for at least `count` messages of a kind, and return all of that kind."""
        wait_until(lambda: len(self.received(kind)) >= count, f"{count} of {kind}")
        return self.received(kind)

    def latest(self, kind, matching=lambda message: True):
        """Wait until the last message of a kind is one that `matching` accepts, and return it."""

        def find_match():
            messages = self.received(kind)
            if messages and matching(messages[-1]):
                return messages[-1]
            return None

        return wait_until(find_match, kind)

    def diagnoses(self, count):
        """Wait for at least `count` diagnoses, and return them all as dicts, with repeats dropped."""

        def distinct():
            diagnoses = [message.json() for message in self.received("diagnosis")]
            return list({diagnosis["id"]: diagnosis for diagnosis in diagnoses}.values())

        wait_until(lambda: len(distinct()) >= count, f"{count} diagnoses")
        return distinct()

    def publish(self, topic, payload, *, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(TIMEOUT_SECONDS)
