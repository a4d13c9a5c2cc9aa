"""A hub in a thread, a plain HTTP client for it, and the messages of a made-up device."""

import asyncio
import http.client
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass

from edge.config.device import HubConfig
from edge.config.hub import PageConfig
from edge.config.mqtt import MqttConfig
from edge.hub.server import serving
from edge.mqtt.fields import decode_message, to_message_time
from edge.mqtt.messages import DiagnosisMessage
from tests.broker import PATIENCE, wait_until
from tests.device import diagnosis_message

LAN = "127.0.0.2"
"""Still loopback, but a hub that listens there treats its visitors as phones."""
BEAN_LABELS = ["angular_leaf_spot", "bean_rust", "healthy"]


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


def reading(identifier, at=1_700_000_000, status="healthy", *labels, **more):
    return decode_message(diagnosis_message(identifier, at, status, *labels, **more).encode(), DiagnosisMessage)


def appear(publisher, device="bed", state="healthy", **health):
    for kind, payload in {"health": health_message(**health), "state": state, "availability": "online"}.items():
        publisher.publish(f"leafedge/{device}/{kind}", payload, retain=True)


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class Visitor:
    """Sends what the page does, unless a header is given as None, and keeps the cookie that it is given."""

    def __init__(self, address):
        self.address, self.cookie = address, None

    def request(self, method, path, body=None, headers=()):
        headers = {"X-Leafedge": "1", "Cookie": self.cookie} | dict(headers)
        body = json.dumps(body) if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection(self.address.split("/")[2], timeout=PATIENCE)) as connection:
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
        """The first card that `matching` accepts, once there is one."""
        return wait_until(lambda: list(filter(matching, self.get("/api/overview").json()["cards"])), "the card")[0]


class RunningHub(Visitor):
    def __init__(self, hub, loop):
        super().__init__(hub.address)
        self.hub, self._loop = hub, loop

    def inside(self, job):
        """Call `job` with the hub, in the hub's own thread."""

        async def call():
            return job(self.hub)

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result(PATIENCE)

    def invite(self):
        return self.inside(lambda hub: hub.stores.pairing.invite())

    def count(self, table="diagnoses"):
        return self.inside(lambda hub: hub.stores.history.database.rows(f"SELECT count(*) FROM {table}")[0][0])


@contextmanager
def hub_in_thread(folder, broker_port, *, language="en", advice=None, **page):
    """On a free port, with its state in `folder`/state, and connected to the broker."""
    page, mqtt, started, ready = PageConfig(**{"port": 0} | page), MqttConfig(port=broker_port), [], threading.Event()

    async def serve():
        config = HubConfig(mqtt=mqtt, hub=page, state_dir=folder / "state", language=language, advice=advice)
        async with serving(config) as hub:
            started.extend((hub, asyncio.get_running_loop(), asyncio.Event()))
            ready.set()
            await hub.run_until(started[-1])

    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(asyncio.run, serve())
        ended.add_done_callback(lambda _: ready.set())
        ready.wait()
        hub, loop, stopped = started or ended.result()
        try:
            wait_until(lambda: hub.fleet.connected, "the hub's subscription")
            yield RunningHub(hub, loop)
        finally:
            if not ended.done():
                loop.call_soon_threadsafe(stopped.set)
            ended.result()
