"""An `UpdateReceiver` with a dict of retained messages in place of a broker."""

import zlib
from dataclasses import replace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from paho.mqtt.client import topic_matches_sub

from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig, load_device_config
from edge.updates.crops import ModelInfo
from edge.updates.keys import SigningKey
from edge.updates.protocol import Manifest, Update, compute_crop_key, compute_sha256
from edge.updates.receiver import UpdateReceiver
from edge.vision.model_file import load_model
from tests.broker import wait_until

_PRIVATE_KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
KEY = SigningKey(_PRIVATE_KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
"""A fixed key, so that signatures and update ids are the same in every run."""
BEANS, COFFEE, SIMULATED = map(load_model, ("beans", "coffee", "simulated"))
BEANS_2 = SIMULATED.with_card(name="bean-2", crop="Beans")
"""Another model of the crop that `BEANS` and `SIMULATED` are for."""
UNLOADABLE = replace(BEANS, network=BEANS.network[:8] + bytes(2000))
"""A model with a valid card and checksum, whose network LiteRT cannot load."""


def to_bytes(content):
    return content if isinstance(content, bytes) else content.to_bytes()


class ReceiverHarness:
    def __init__(self, folder, **settings):
        self.folder = folder
        self.retained = {}
        self.delivered = []
        self.version = 0
        self.updates_dir = folder / "state" / "updates"
        (folder / "key.pub").write_bytes(KEY.public)
        self.settings = {"model": "simulated", "update_key": folder / "key.pub"}
        self.restart(**settings)

    def restart_from_file(self, text, path="device.yaml"):
        """Restart with a config file that has `text` besides the keys that every device here has."""
        (self.folder / path).write_text(f"device: bed-1\ncamera: {{type: simulated}}\nupdate_key: key.pub\n{text}")
        self._subscribed = frozenset()
        self.receiver = UpdateReceiver(load_device_config(self.folder / path), self.folder / path)

    def restart(self, **edits):
        """Make a new receiver without closing the old one, as after a kill. `edits` change the owner's config."""
        self.settings |= edits
        self._subscribed = frozenset()
        config = DeviceConfig(
            device="bed-1", camera=SimulatedConfig(), state_dir=self.folder / "state", **self.settings
        )
        self.receiver = UpdateReceiver(config)

    def ship(self, content, slot="model", *, key=KEY, **fields):
        """Leave a signed update on the broker. `fields` go into its manifest."""
        if not isinstance(content, bytes):
            info = ModelInfo.from_card(content.card)
            crop_key = compute_crop_key(info) if fields.get("target") == "@all" else ""
            fields = {"format": 2, "model": info, "crop_key": crop_key} | fields
        content = to_bytes(content)
        self.version += 1
        defaults = {"target": "bed-1", "version": self.version, "size": len(content), "chunk": 1 << 17}
        update = Update.sign(Manifest(slot=slot, sha256=compute_sha256(content), **defaults | fields), key)
        size = update.manifest.chunk
        for index, start in enumerate(range(0, len(content), size)):
            self.retained[f"{update.content_topic}/{index}"] = zlib.compress(content[start : start + size], 1)
        self.publish(update.topic, update.payload)
        return update

    def ship_rollback(self, model, **fields):
        return self.ship(b"", undoes=(compute_sha256(model.to_bytes()),), **fields)

    def publish(self, topic, payload):
        self.retained[topic] = payload
        self._deliver(topic, self._subscribed)

    def step(self):
        """Run one turn of the daemon's loop, and return whether the model or the config changed."""
        new_filters = self.receiver.subscriptions - self._subscribed
        self._subscribed = self.receiver.subscriptions
        for topic in self.retained:
            self._deliver(topic, new_filters)
        return self.receiver.poll()

    def find_outcome(self, update):
        return next((one for one in reversed(self.receiver.health.outcomes) if one.id == update.id), None)

    def wait_for_outcome(self, update):
        """Step until the update has a final outcome, and return it."""

        def step_to_outcome():
            self.step()
            outcome = self.find_outcome(update)
            return outcome if outcome and outcome.status not in ("downloading", "trying") else None

        return wait_until(step_to_outcome, "the update's outcome")

    def install(self, content, slot="model", **fields):
        update = self.ship(content, slot, **fields)
        assert self.wait_for_outcome(update).status == "installed"
        return update

    def find_file(self, content):
        (path,) = self.updates_dir.glob(f"*-{compute_sha256(to_bytes(content))}.*")
        return path

    def _deliver(self, topic, filters):
        if topic in filters or any("+" in one and topic_matches_sub(one, topic) for one in filters):
            self.delivered.append(topic)
            self.receiver.receive(topic, self.retained[topic])


def damage(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
