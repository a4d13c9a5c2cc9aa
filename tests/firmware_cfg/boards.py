"""Helpers that provision folders as boards, run a main board's broker, and log in to it."""

import json
from contextlib import contextmanager

from edge.config.mqtt import MqttConfig
from edge.mqtt.client import make_client
from tests.broker import Mosquitto, free_port, wait_until
from tests.cli import leafedge


def provision(root, *options, status=0):
    return leafedge("provision", "--root", root, *options, status=status).output


def snapshot(root):
    """Return the mode and the content of everything under a folder. A link's content is its target."""
    entries = {}
    for path in root.rglob("*"):
        content = None
        if path.is_symlink():
            content = path.readlink()
        elif path.is_file():
            content = path.read_bytes()
        entries[str(path.relative_to(root))] = (path.lstat().st_mode, content)
    return entries


def write_text(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)
    return root / path


@contextmanager
def running_main_board(folder, *options):
    """Provision `folder`/main, and run Mosquitto on loopback with the settings that it was given.

    The broker gets a `tls_port` beside its `port`.
    """
    root = folder / "main"
    broker = Mosquitto(folder)
    while (tls_port := free_port()) == broker.port:
        pass
    broker.tls_port = tls_port
    provision(root, "--port", broker.port, "--tls-port", tls_port, *options)
    listener, settings = (root / "etc/mosquitto/conf.d/leafedge.conf").read_text().split("\n", 1)
    assert listener == f"listener {broker.port} 127.0.0.1"
    tls_settings = (root / "etc/mosquitto/conf.d/leafedge-tls.conf").read_text()
    settings += tls_settings.replace(f"listener {tls_port}\n", f"listener {tls_port} 127.0.0.1\n")
    broker.settings = settings.replace(" /etc/", f" {root}/etc/")
    with broker:
        yield root, broker


def join_device(main, device, *options):
    """Invite a device on the main board, provision a folder beside it with the bundle, and return that folder."""
    root = main.with_name(device)
    bundle = main.with_name(f"{device}.join")
    provision(main, "--invite", device, "--out", bundle, "--address", "127.0.0.1")
    provision(root, "--join", bundle, *options)
    return root


def downgrade_record(root):
    """Rewrite a board's record as the release before TLS wrote it."""
    file = root / "etc/leafedge/provisioned.json"
    record = json.loads(file.read_text())
    for key in ("tls_port", "plain_mqtt", "plain_devices", "addresses", "has_ca"):
        del record["setup"][key]
    file.write_text(json.dumps(record | {"format": 1}))


def reload_accounts(broker):
    log = broker.folder / "mosquitto.log"
    before = log.read_text().count("Reloading config")
    broker.reload("")
    wait_until(lambda: log.read_text().count("Reloading config") > before, "the broker to reload")


class AccountClient:
    """One account's connection, with no thread: each call returns once the broker has answered it."""

    def __init__(self, root, port, account, secret=None):
        file = root / "etc/leafedge/secrets" / (secret or account) if account else None
        self._client = make_client(MqttConfig(username=account, password_file=file), "", reconnect=False)
        self._answers, self._topics = [], []
        self._client.on_connect = self._client.on_publish = lambda *given: self._answers.append(given[3])
        self._client.on_subscribe = lambda *_: self._answers.append(None)
        self._client.on_message = lambda _client, _data, message: self._topics.append(message.topic)
        self._client.connect("127.0.0.1", port)
        self.accepted = not self._wait_for_answer().is_failure

    def may_write(self, topic, payload=b"x"):
        self._client.publish(topic, payload, qos=1)
        return not self._wait_for_answer().is_failure

    def take_topics(self):
        """Return the topics of the messages since the last call. The first call subscribes to every topic."""
        self._client.subscribe("#")
        self._wait_for_answer()
        topics, self._topics = set(self._topics), []
        return topics

    def _wait_for_answer(self):
        while not self._answers:
            assert not self._client.loop(0.1) or self._answers, "the broker hung up"
        return self._answers.pop()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
