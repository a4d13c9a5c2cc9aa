"""A hub in a thread, a plain HTTP client for it, and the messages of a made-up device."""

import asyncio
import http.client
import json
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass

from edge.config.device import HubConfig
from edge.config.hub import HubServerConfig
from edge.config.mqtt import MqttConfig
from edge.hub.labelling.answers import make_label
from edge.hub.server import serving
from edge.hub.storage.labels import LabelChange
from edge.mqtt.fields import decode_message, to_message_time
from edge.mqtt.health import Health
from edge.mqtt.messages import DiagnosisMessage
from tests.broker import TIMEOUT_SECONDS, wait_until
from tests.device import diagnosis_message

LAN = "127.0.0.2"
"""This is still loopback, but a hub that listens here treats its clients as phones."""
BEAN_LABELS = ["angular_leaf_spot", "bean_rust", "healthy"]


class FakeClock:
    """Stands in for the `time` module, and moves only when it is advanced."""

    def __init__(self, now=1_700_000_000):
        self.now = now

    def time(self):
        return self.now

    def monotonic(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


def health_message(at=None, **changes):
    health = {
        "time": to_message_time(at or time.time()).isoformat(),
        "model": "model",
        "crop": "bean",
        "labels": BEAN_LABELS,
    }
    return json.dumps(health | {"healthy_labels": ["healthy"]} | changes).encode()


def alert_message(identifier, event="confirmed", at=None, **changes):
    alert = {
        "id": identifier,
        "device": "bed",
        "time": to_message_time(at or time.time()).isoformat(),
        "clock": "synchronized",
    }
    return json.dumps(alert | {"event_type": event, "labels": ["bean_rust"], "message": "Rust."} | changes).encode()


def make_diagnosis(identifier, at=1_700_000_000, status="healthy", *labels, **more):
    return decode_message(diagnosis_message(identifier, at, status, *labels, **more).encode(), DiagnosisMessage)


def make_health(**changes):
    return decode_message(health_message(**changes), Health)


def save_label(stores, subject, answer="healthy", *diseases, jpeg=b"jpeg", device="bed", **health):
    label = make_label(make_health(**health), answer, diseases)
    stores.labels.save([LabelChange(device, subject, label, jpeg)], budget_bytes=stores.budget_bytes)


def read_labelled_photo(stores, key):
    return stores.labels.read_photo(stores.labels.find(key))


def publish_device(publisher, device="bed", state="healthy", **health):
    """Publish the retained messages of a device that is online."""
    for kind, payload in {"health": health_message(**health), "state": state, "availability": "online"}.items():
        publisher.publish(f"leafedge/{device}/{kind}", payload, retain=True)


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class HubClient:
    """An HTTP client that sends the page's headers and keeps its cookie. A header given as None is left out."""

    def __init__(self, address):
        self.address = address
        self.cookie = None

    def request(self, method, path, body=None, headers=()):
        headers = {"X-Leafedge": "1", "Cookie": self.cookie} | dict(headers)
        body = json.dumps(body) if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection(self.address.split("/")[2], timeout=TIMEOUT_SECONDS)) as connection:
            connection.request(method, path, body, {name: value for name, value in headers.items() if value})
            response = connection.getresponse()
            self.cookie = response.headers.get("Set-Cookie", "").partition(";")[0] or self.cookie
            return Response(response.status, response.headers, response.read())

    def get(self, path, headers=()):
        return self.request("GET", path, None, headers)

    def post(self, path, body=None, headers=()):
        return self.request("POST", path, body or {}, headers)

    def upload(self, path, *files):
        parts = b"".join(b'--edge\r\nContent-Disposition: form-data; name="p"\r\n\r\n%b\r\n' % file for file in files)
        return self.post(path, parts + b"--edge--\r\n", {"Content-Type": "multipart/form-data; boundary=edge"})

    def card(self, matching=lambda card: True):
        """Wait for a card that `matching` accepts, and return it."""
        return wait_until(lambda: list(filter(matching, self.get("/api/overview").json()["cards"])), "the card")[0]


class RunningHub(HubClient):
    """A client for a hub in another thread, which can also reach into that hub."""

    def __init__(self, hub, loop):
        super().__init__(hub.address)
        self.hub = hub
        self._loop = loop

    def call_in_loop(self, job):
        """Call `job` with the hub, in the hub's own thread."""

        async def call():
            return job(self.hub)

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result(TIMEOUT_SECONDS)

    def create_code(self):
        return self.call_in_loop(lambda hub: hub.stores.pairing.create_code())

    def count_rows(self, table="diagnoses"):
        return self.call_in_loop(lambda hub: hub.stores.history.database.query(f"SELECT count(*) FROM {table}")[0][0])


@contextmanager
def hub_in_thread(folder, broker_port, *, language="en", advice=None, **hub_settings):
    """Run a hub on a free port, with its state in `folder`/state, and wait until it is connected to the broker."""
    config = HubConfig(
        mqtt=MqttConfig(port=broker_port),
        hub=HubServerConfig(**{"port": 0} | hub_settings),
        state_dir=folder / "state",
        language=language,
        advice=advice,
    )
    started = Future()

    async def serve():
        async with serving(config) as hub:
            stopped = asyncio.Event()
            started.set_result((hub, asyncio.get_running_loop(), stopped))
            await hub.run_until(stopped)

    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(asyncio.run, serve())
        wait([started, ended], return_when=FIRST_COMPLETED)
        if not started.done():
            raise ended.exception()
        hub, loop, stopped = started.result()
        try:
            wait_until(lambda: hub.fleet.connected, "the hub's subscription")
            yield RunningHub(hub, loop)
        finally:
            if not ended.done():
                loop.call_soon_threadsafe(stopped.set)
            ended.result()


def list_ids(stores, **filters):
    return [diagnosis.id for diagnosis in stores.history.list_diagnoses("bed", 100, **filters)]
