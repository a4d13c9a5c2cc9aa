"""An operator's computer, which ships to a real broker."""

from edge.mqtt.fields import to_message_time
from edge.mqtt.health import Health, UpdateReport
from edge.updates.keys import compute_fingerprint, write_key_pair
from edge.updates.protocol import Update, parse_manifest_topic
from edge.vision.card import CARD_FORMAT
from tests.broker import Subscriber
from tests.cli import leafedge
from tests.device import LeafedgeProcess


class Workstation:
    """An operator's key and config, from which devices that trust the key can be started."""

    def __init__(self, folder, broker, mqtt=""):
        self.folder = folder
        self.port = broker.port
        self.public = write_key_pair(folder / "farm.key")
        self.config = self.write("operator.yaml", f"mqtt: {{port: {self.port}{mqtt}}}\nsigning_key: farm.key\n")

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def ship(self, *arguments, to="bed-1", status=0):
        return leafedge("ship", *arguments, "--to", to, "--config", self.config, status=status).output

    def start_device(self, name):
        (self.folder / name / "photos").mkdir(parents=True, exist_ok=True)
        text = (
            f"device: {name}\nmodel: simulated\ncamera: {{type: folder, path: photos}}\ninterval: 0\n"
            f"mqtt: {{port: {self.port}}}\nupdate_key: {self.public}\n"
        )
        return LeafedgeProcess("run", "--config", self.write(f"{name}/config.yaml", text))

    def read_retained(self):
        with Subscriber(self.port, "leafedge/+/update/#") as subscriber:
            subscriber.publish("leafedge/test/update/end", b"end")
            subscriber.wait_for("end")
        return {message.topic: message.payload for message in subscriber.messages if message.retained}

    def publish_retained(self, topic, payload):
        with Subscriber(self.port, "none") as subscriber:
            subscriber.publish(f"leafedge/{topic}", payload, retain=True)

    def read_updates(self):
        return [
            Update.decode(payload) for topic, payload in self.read_retained().items() if parse_manifest_topic(topic)
        ]

    def announce(self, name, model, /, *, is_old=False, **report):
        """Leave the health of an offline device on the broker. An old one reports only what release 0.2.0 does."""
        report["key"] = compute_fingerprint(self.public.read_bytes())
        formats = {"manifest_format": 2, "model_format": CARD_FORMAT}
        health = Health(
            time=to_message_time(0),
            model=model.card.name,
            crop=model.card.crop,
            labels=model.card.task.labels,
            healthy_labels=model.card.task.healthy,
            update=UpdateReport(**report if is_old else formats | report),
        )
        self.publish_retained(f"{name}/health", health.encode())
