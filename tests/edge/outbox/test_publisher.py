import json
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

from edge.config.mqtt import MqttConfig
from edge.outbox import progress
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import Publisher
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import store

pytestmark = pytest.mark.usefixtures("patient_publisher")


@pytest.fixture
def outbox(tmp_path):
    with closing(Outbox(tmp_path / "state", budget=10**8)) as outbox:
        yield outbox


def publisher_to(broker, outbox, protocol="5"):
    return Publisher("bed-1", MqttConfig(port=broker.port, protocol=protocol), outbox, print)


def read_retained(broker, kind):
    with Subscriber(broker.port) as latecomer:
        message, *_ = latecomer.wait_for(kind)  # A publisher that is still retrying may send a live one after it.
    assert message.retained
    return message.payload


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_newest_goes_ahead_of_the_backlog_and_alone_is_retained(tmp_path, outbox, protocol):
    ids = [store(outbox) for _ in range(30)]
    with Mosquitto(tmp_path) as broker, Subscriber(broker.port) as subscriber:
        with publisher_to(broker, outbox, protocol):
            assert [one["id"] for one in subscriber.diagnoses(30)] == [ids[-1], *ids[:-1]]
            assert read_retained(broker, "availability") == b"online"
        assert {message.qos for message in subscriber.wait_for("photo", 30)} == {1}
        assert outbox.queued == 0
        assert json.loads(read_retained(broker, "diagnosis"))["id"] == ids[-1]
        assert read_retained(broker, "image").decode() == ids[-1]
        assert read_retained(broker, "availability") == b"offline"


def test_broker_that_lost_its_retained_messages_gets_them_again(tmp_path, outbox):
    identifier = store(outbox)
    with Mosquitto(tmp_path) as broker, publisher_to(broker, outbox) as publisher:
        publisher.update({"state": b"diseased"})
        wait_until(lambda: outbox.queued == 0)
        broker.stop()
        broker.start()
        with Subscriber(broker.port) as subscriber:
            subscriber.wait_for("diagnosis")
        assert json.loads(read_retained(broker, "diagnosis"))["id"] == identifier
        assert read_retained(broker, "state") == b"diseased"


def test_refused_message_stays_and_is_sent_once_it_is_allowed(tmp_path, outbox, caplog):
    identifier = store(outbox)
    with Mosquitto(tmp_path, acl="topic read #") as broker, publisher_to(broker, outbox) as publisher:
        wait_until(lambda: "photo" in publisher.refused)
        assert (publisher.refused["diagnosis"], outbox.queued) == ("Not authorized", 2)
        assert "refused diagnosis (Not authorized)" in caplog.text
        broker.stop()
        broker.acl = None
        broker.start()
        wait_until(lambda: outbox.queued == 0)
        assert json.loads(read_retained(broker, "diagnosis"))["id"] == identifier
        wait_until(lambda: publisher.refused == {})


def test_oversize_message_blocks_nothing(tmp_path, outbox):
    store(outbox, photo=bytes(5000))
    store(outbox, photo=b"small")
    with (
        Mosquitto(tmp_path, settings="max_packet_size 2000") as broker,
        Subscriber(broker.port) as subscriber,
        publisher_to(broker, outbox) as publisher,
    ):
        assert [message.payload for message in subscriber.wait_for("photo")] == [b"small"]
        wait_until(lambda: outbox.queued == 1)
        assert "limit of 2000 bytes" in publisher.refused["photo"]
        assert len(subscriber.received("availability")) == 1


def test_retried_old_diagnosis_does_not_replace_the_retained_one(tmp_path, outbox, monkeypatch):
    monkeypatch.setattr(progress, "MIN_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(progress, "MAX_RETRY_SECONDS", 0.1)
    old, new = store(outbox, padding="x" * 1000), store(outbox)
    with (
        Mosquitto(tmp_path, settings="message_size_limit 500") as broker,
        Subscriber(broker.port) as subscriber,
        publisher_to(broker, outbox),
    ):
        assert [one["id"] for one in subscriber.diagnoses(1)] == [new]
        broker.reload("message_size_limit 5000")
        assert [one["id"] for one in subscriber.diagnoses(2)] == [new, old]
        assert json.loads(read_retained(broker, "diagnosis"))["id"] == new


def test_5000_diagnoses_arrive_through_restarts_of_broker_and_publisher(tmp_path, outbox, monkeypatch):
    ids = [store(outbox) for _ in range(5000)]
    outbox.mark_sent(("photo", identifier) for identifier in ids)
    settings = f"persistence true\npersistence_location {tmp_path}/"
    with (
        Mosquitto(tmp_path, settings=settings) as broker,
        Subscriber(broker.port, session="reader") as reader,
    ):
        mark_sent = outbox.mark_sent
        stopped = threading.Event()

        def stop_broker_midway(messages):
            """This runs on the publisher's thread, which therefore cannot finish before the broker stops."""
            mark_sent(messages)
            if outbox.queued < 4500 and not stopped.is_set():
                broker.stop(signal.SIGTERM)
                stopped.set()

        monkeypatch.setattr(outbox, "mark_sent", stop_broker_midway)
        with publisher_to(broker, outbox):
            wait_until(stopped.is_set)
        assert outbox.queued > 0
        broker.start()
        with publisher_to(broker, outbox):
            assert {one["id"] for one in reader.diagnoses(5000)} == set(ids)
        assert outbox.queued == 0


def test_failure_of_the_thread_reaches_the_caller(tmp_path, outbox):
    store(outbox)
    outbox.close()
    with Mosquitto(tmp_path) as broker, publisher_to(broker, outbox) as publisher, pytest.raises(sqlite3.Error):
        wait_until(lambda: publisher.update({}))
