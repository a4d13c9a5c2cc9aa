"""The hub's connection to the MQTT broker, which receives the devices' messages and sends them commands."""

import asyncio
import logging
import secrets
import threading
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from typing import Any

import msgspec
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.mqtt import MqttConfig
from edge.hub.errors import RequestError
from edge.mqtt.client import KEEPALIVE_SECONDS, explain_refusal, make_client
from edge.mqtt.commands import Command, ErrorReply, ReplyT
from edge.mqtt.topics import MAX_PAYLOAD_BYTES, TopicKind, topic
from edge.system.retry import ThrottledLog

log = logging.getLogger(__name__)

KINDS: tuple[TopicKind, ...] = ("health", "state", "availability", "diagnosis", "alert", "advice", "photo", "image")
"""The topics to subscribe to. Pictures come last, because a broker that is short of room drops the last retained."""
MAX_QUEUED_MESSAGES = 32
MAX_ERROR_CHARACTERS = 300
MALFORMED_LOG_SECONDS = 10.0
REASON_BY_ERROR_CODE = {
    "unknown_command": "old_device",
    "expired": "no_answer",
    "too_often": "too_often",
    "busy": "busy",
    "no_model": "no_model",
    "outbox_full": "device_full",
    "camera_failed": "camera",
    "camera_timeout": "camera",
    "no_new_picture": "no_new_picture",
    "no_live_view": "no_live_view",
    "bad_photo": "picture_failed",
    "picture_failed": "picture_failed",
    "collect_is_set": "collect_fixed",
    "photo_gone": "no_photo",
    "too_many_withdrawals": "too_many_withdrawals",
}
"""The reason of the `RequestError` for each code in a device's reply. Any other code, or none, gives `device`."""


class Subscriber:
    """Connects, and keeps reconnecting, for the length of an `async with` block.

    `on_message` gets a device's name, the kind of message, its payload, and whether it was retained. `on_connection`
    gets whether the hub is connected. Paho has its own thread, but both callbacks run in the event loop.
    """

    def __init__(
        self,
        config: MqttConfig,
        on_message: Callable[[str, str, bytes, bool], None],
        on_connection: Callable[[bool], None],
    ) -> None:
        self._config = config
        self._on_message = on_message
        self._on_connection = on_connection
        self._loop = asyncio.get_running_loop()
        self._outage_reported = False
        self._closing = False
        self._malformed_log = ThrottledLog(log, MALFORMED_LOG_SECONDS)
        self._queue_slots = threading.Semaphore(MAX_QUEUED_MESSAGES)
        self._pending: dict[str, tuple[Command, asyncio.Future[Any]]] = {}
        """The commands that wait for a reply, by the reply's topic."""
        self._client = make_client(config, f"leafedge-hub-{secrets.token_hex(4)}", reconnect=True)
        self._client.reconnect_delay_set(min_delay=1, max_delay=10)
        self._client.on_connect = self._subscribe
        self._client.on_connect_fail = lambda *_: self._report_outage("no answer; check mqtt.host and mqtt.port")
        self._client.on_disconnect = lambda *_: self._report_outage("the connection was lost")
        self._client.on_subscribe = self._report_subscribed
        self._client.on_message = self._enqueue

    async def __aenter__(self) -> "Subscriber":
        self._client.connect_async(self._config.host, self._config.port, KEEPALIVE_SECONDS)
        self._client.loop_start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closing = True
        self._client.disconnect()
        await asyncio.to_thread(self._client.loop_stop)

    async def request(
        self, device: str, command: Command[ReplyT], *, timeout_seconds: float, with_expiry: bool
    ) -> ReplyT:
        """Send a command and return the reply. Raises `RequestError` if none comes in time, or it is an error.

        `with_expiry` tells the device not to run the command once the hub has stopped waiting. It needs a right clock.
        """
        request_id = secrets.token_hex(12)
        expires = datetime.now(timezone.utc) + timedelta(seconds=timeout_seconds) if with_expiry else None
        payload = msgspec.json.encode(msgspec.structs.replace(command, request=request_id, expires=expires))
        reply_topic = topic(device, "reply", request_id)
        future: asyncio.Future[ReplyT | ErrorReply] = self._loop.create_future()
        self._pending[reply_topic] = (command, future)
        try:
            # With a higher QoS, paho would send it after an outage, when nobody is waiting for the reply any more.
            self._client.publish(topic(device, "command", type(command).__name__.lower()), payload, qos=0)
            reply = await asyncio.wait_for(future, timeout_seconds)
        except asyncio.TimeoutError:
            raise RequestError("no_answer", 504) from None
        finally:
            del self._pending[reply_topic]
        if isinstance(reply, ErrorReply):
            raise RequestError(
                REASON_BY_ERROR_CODE.get(reply.code or "", "device"), 502, reply.error[:MAX_ERROR_CHARACTERS]
            )
        return reply

    def _subscribe(self, client: Client, _userdata: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        if reason.is_failure:
            self._report_outage(explain_refusal(reason))
            return
        log.info("connected to the broker at %s", self._config.address)
        self._outage_reported = False
        # QoS 0, because a broker queues only so many QoS 1 messages. The backfill asks again for whatever is lost.
        client.subscribe([(topic("+", kind), 0) for kind in ("reply/+", *KINDS)])

    def _report_subscribed(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._on_connection, True)

    def _report_outage(self, reason: str) -> None:
        if not (self._outage_reported or self._closing):
            log.warning("broker %s: %s. Trying again", self._config.address, reason)
            self._loop.call_soon_threadsafe(self._on_connection, False)
        self._outage_reported = True

    def _enqueue(self, _client: Client, _userdata: Any, message: MQTTMessage) -> None:
        # Blocking paho's thread makes a flood of messages wait at the broker, and not in the hub's memory.
        self._queue_slots.acquire()
        self._loop.call_soon_threadsafe(self._dispatch, message)

    def _dispatch(self, message: MQTTMessage) -> None:
        self._queue_slots.release()
        try:
            _, device, kind, *_ = message.topic.split("/")
            if len(message.payload) > MAX_PAYLOAD_BYTES:
                raise ValueError(f"too large, at {len(message.payload)} bytes")
            if kind != "reply":
                self._on_message(device, kind, bytes(message.payload), bool(message.retain))
            elif message.topic in self._pending:
                command, future = self._pending[message.topic]
                if not future.done():
                    future.set_result(command.decode_reply(bytes(message.payload)))
        except ValueError as error:
            self._malformed_log.warning("ignored a message on %.120r: %.200r", message.topic, str(error))
