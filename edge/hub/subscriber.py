"""The hub's connection to the broker: messages in, and commands out."""

import asyncio
import logging
import math
import secrets
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from typing import Any

import msgspec
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.mqtt import MqttConfig
from edge.hub.errors import Refusal
from edge.mqtt.client import KEEPALIVE, explain_refusal, make_client
from edge.mqtt.messages import Command, ErrorReply, ReplyT
from edge.mqtt.topics import MAX_PACKET, Kind, topic

log = logging.getLogger(__name__)

KINDS: tuple[Kind, ...] = ("health", "state", "availability", "diagnosis", "alert", "advice", "photo", "image")
"""Pictures come last, as a broker that is short of room drops the last retained messages."""
_QUIET = 10.0
"""Seconds between two log lines about malformed messages."""
_MAX_WAITING = 32


class Subscriber:
    """Connects, and reconnects, inside an `async with` block. Both callbacks run in the event loop."""

    def __init__(
        self,
        config: MqttConfig,
        on_message: Callable[[str, str, bytes, bool], None],
        on_connection: Callable[[bool], None],
    ) -> None:
        """`on_message` takes a device's name, a kind, a payload, and whether it was retained."""
        self._config, self._take, self._on_connection = config, on_message, on_connection
        self._loop = asyncio.get_running_loop()
        self._troubled = self._closing = False
        self._complained_at = -math.inf
        self._room = threading.Semaphore(_MAX_WAITING)
        self._replies: dict[str, tuple[Command, asyncio.Future[Any]]] = {}
        self._client = make_client(config, f"leafedge-hub-{secrets.token_hex(4)}", reconnect=True)
        self._client.reconnect_delay_set(1, 10)
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = lambda *_: self._lost("no answer; check mqtt.host and mqtt.port")
        self._client.on_disconnect = lambda *_: self._lost("the connection was lost")
        self._client.on_subscribe = self._on_subscribe
        self._client.on_message = self._on_message

    async def __aenter__(self) -> "Subscriber":
        self._client.connect_async(self._config.host, self._config.port, KEEPALIVE)
        self._client.loop_start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closing = True
        self._client.disconnect()
        await asyncio.to_thread(self._client.loop_stop)

    async def ask(self, device: str, command: Command[ReplyT], *, patience: float, dated: bool) -> ReplyT:
        """The device's answer, or a `Refusal`. A `dated` command expires when the hub stops waiting for it."""
        request = secrets.token_hex(12)
        expires = datetime.now(timezone.utc) + timedelta(seconds=patience) if dated else None
        payload = msgspec.json.encode(msgspec.structs.replace(command, request=request, expires=expires))
        reply_topic = topic(device, "reply", request)
        future: asyncio.Future[ReplyT | ErrorReply] = self._loop.create_future()
        self._replies[reply_topic] = command, future
        try:
            # QoS 0, or paho would send it after an outage, when nobody is waiting for it any more.
            self._client.publish(topic(device, "command", type(command).__name__.lower()), payload)
            reply = await asyncio.wait_for(future, patience)
        except asyncio.TimeoutError:
            raise Refusal("no_answer", 504) from None
        finally:
            del self._replies[reply_topic]
        if isinstance(reply, ErrorReply):
            raise Refusal("device", 502, reply.error[:300])
        return reply

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any) -> None:
        if reason.is_failure:
            self._lost(explain_refusal(reason))
            return
        log.info("connected to the broker at %s", self._config.address)
        self._troubled = False
        # QoS 0, because a broker queues only so many QoS 1 messages. What is lost is asked for again.
        client.subscribe([(topic("+", kind), 0) for kind in ("reply/+", *KINDS)])

    def _on_subscribe(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._on_connection, True)

    def _lost(self, reason: str) -> None:
        if not (self._troubled or self._closing):
            log.warning("broker %s: %s. Trying again", self._config.address, reason)
            self._loop.call_soon_threadsafe(self._on_connection, False)
        self._troubled = True

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self._room.acquire()  # A flood then waits at the broker, and not in the hub's memory.
        self._loop.call_soon_threadsafe(self._deliver, message)

    def _deliver(self, message: MQTTMessage) -> None:
        self._room.release()
        try:
            _, device, kind, *_ = message.topic.split("/")
            if len(message.payload) > MAX_PACKET:
                raise ValueError(f"too large, at {len(message.payload)} bytes")
            if kind != "reply":
                self._take(device, kind, bytes(message.payload), bool(message.retain))
            elif (waiting := self._replies.get(message.topic)) and not waiting[1].done():
                waiting[1].set_result(waiting[0].decode_reply(bytes(message.payload)))
        except ValueError as error:
            if time.monotonic() - self._complained_at > _QUIET:
                self._complained_at = time.monotonic()
                log.warning("ignored a message on %.120r: %.200r", message.topic, str(error))
