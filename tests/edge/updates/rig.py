"""A device's `UpdateReceiver` beside a dict that holds retained messages, for tests that need no broker."""

import zlib
from dataclasses import replace

from paho.mqtt.client import topic_matches_sub

from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.updates.keys import SigningKey, generate_keys
from edge.updates.protocol import Manifest, Update, digest
from edge.updates.receiver import UpdateReceiver
from edge.vision.model_file import load_model
from tests.broker import wait_until

KEY = SigningKey(generate_keys()[0])
BEANS, COFFEE, SIMULATED = map(load_model, ("beans", "coffee", "simulated"))
UNLOADABLE = replace(BEANS, network=BEANS.network[:8] + bytes(2000))
"""Its card and checksum are in order."""


class Rig:
    def __init__(self, folder, **settings):
        self.folder, self.retained, self.delivered, self.version = folder, {}, [], 0
        self.files = folder / "state" / "updates"
        (folder / "key.pub").write_bytes(KEY.public)
        self.settings = {"model": "simulated", "update_key": folder / "key.pub"}
        self.restart(**settings)

    def restart(self, **edits):
        """Without closing, as after a kill."""
        self.settings |= edits
        self._subscribed = frozenset()
        config = DeviceConfig(
            device="bed-1", camera=SimulatedConfig(), state_dir=self.folder / "state", **self.settings
        )
        self.updates = UpdateReceiver(config)

    def put(self, content, slot="model", *, key=KEY, **fields):
        """Leave an update on the broker."""
        content = content if isinstance(content, bytes) else content.to_bytes()
        self.version += 1
        usual = {"target": "bed-1", "version": self.version, "size": len(content), "chunk": 1 << 17}
        update = Update.sign(Manifest(slot=slot, sha256=digest(content), **usual | fields), key)
        size = update.manifest.chunk
        for index, start in enumerate(range(0, len(content), size)):
            self.retained[f"{update.content_topic}/{index}"] = zlib.compress(content[start : start + size], 1)
        self.publish(update.topic, update.payload)
        return update

    def put_rollback(self, model, **fields):
        return self.put(b"", undoes=(digest(model.to_bytes()),), **fields)

    def publish(self, topic, payload):
        self.retained[topic] = payload
        self._deliver(topic, self._subscribed)

    def step(self):
        """One turn of the daemon's loop."""
        new, self._subscribed = self.updates.subscriptions - self._subscribed, self.updates.subscriptions
        for topic in self.retained:
            self._deliver(topic, new)
        return self.updates.poll()

    def outcome(self, update):
        return next((one for one in reversed(self.updates.health.outcomes) if one.id == update.id), None)

    def settle(self, update):
        def ended():
            self.step()
            outcome = self.outcome(update)
            return outcome and outcome.status not in ("downloading", "trying") and outcome

        return wait_until(ended, "the update's outcome")

    def install(self, content, slot="model", **fields):
        update = self.put(content, slot, **fields)
        assert self.settle(update).status == "installed"
        return update

    def stored(self, content):
        (path,) = self.files.glob(f"*-{digest(content if isinstance(content, bytes) else content.to_bytes())}.*")
        return path

    def _deliver(self, topic, filters):
        if topic in filters or any("+" in one and topic_matches_sub(one, topic) for one in filters):
            self.delivered.append(topic)
            self.updates.receive(topic, self.retained[topic])


def damage(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
