"""Boards as folders, the broker that one of them describes, and clients that log in to it."""

from contextlib import contextmanager

from edge.config.mqtt import MqttConfig
from edge.mqtt.client import make_client
from tests.broker import Mosquitto, wait_until
from tests.cli import leafedge


def provision(root, *options, status=0):
    return leafedge("provision", "--root", root, *options, status=status).output


def snapshot(root):
    """Everything under a folder, with its mode."""
    return {
        str(path.relative_to(root)): (
            path.lstat().st_mode,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in root.rglob("*")
    }


def put(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)
    return root / path


@contextmanager
def main_board(folder, *options):
    """Provision `folder`/main, and run Mosquitto on loopback with the settings that it was given."""
    root, broker = folder / "main", Mosquitto(folder)
    provision(root, "--port", broker.port, *options)
    listener, settings = (root / "etc/mosquitto/conf.d/leafedge.conf").read_text().split("\n", 1)
    assert listener == f"listener {broker.port}"
    broker.settings = settings.replace(" /etc/", f" {root}/etc/")
    with broker:
        yield root, broker


def join(main, device, *options):
    root, bundle = main.with_name(device), main.with_name(f"{device}.join")
    provision(main, "--invite", device, "--out", bundle, "--address", "127.0.0.1")
    provision(root, "--join", bundle, *options)
    return root


def reload_accounts(broker):
    log = broker.folder / "mosquitto.log"
    before = log.read_text().count("Reloading config")
    broker.reload("")
    wait_until(lambda: log.read_text().count("Reloading config") > before, "the broker to reload")


class Login:
    """One account's connection, with no thread: each call returns once the broker has answered it."""

    def __init__(self, root, port, account, secret=None):
        file = account and root / "etc/leafedge/secrets" / (secret or account)
        self._client = make_client(MqttConfig(username=account, password_file=file), "", reconnect=False)
        self._answers, self._topics = [], []
        self._client.on_connect = self._client.on_publish = lambda *given: self._answers.append(given[3])
        self._client.on_subscribe = lambda *_: self._answers.append(None)
        self._client.on_message = lambda _client, _data, message: self._topics.append(message.topic)
        self._client.connect("127.0.0.1", port)
        self.accepted = not self._answer().is_failure

    def may_write(self, topic, payload=b"x"):
        self._client.publish(topic, payload, qos=1)
        return not self._answer().is_failure

    def heard(self):
        """The topics that have reached it since it was last asked. The first call subscribes to them all."""
        self._client.subscribe("#")
        self._answer()
        topics, self._topics = set(self._topics), []
        return topics

    def _answer(self):
        while not self._answers:
            assert not self._client.loop(0.1) or self._answers, "the broker hung up"
        return self._answers.pop()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
