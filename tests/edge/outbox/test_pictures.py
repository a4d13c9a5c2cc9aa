import math
from contextlib import closing

import pytest

from edge.config.mqtt import MqttConfig
from edge.outbox import pictures, publisher
from edge.outbox.outbox import Outbox
from edge.outbox.publisher import Publisher
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import store
from tests.link import SlowLink


@pytest.fixture
def outbox(tmp_path):
    with closing(Outbox(tmp_path / "state", budget=10**8)) as outbox:
        yield outbox


def test_text_overtakes_a_photo_that_is_on_its_way(broker, subscriber, outbox):
    store(outbox, photo=bytes(1_500_000))  # It would take longer than a test may wait.
    with SlowLink(broker.port, 90_000) as link, Publisher("bed-1", MqttConfig(port=link.port), outbox, print) as sender:
        wait_until(lambda: link.bytes > 5000)
        store(outbox)
        sender.reply("small", b"{}")
        subscriber.diagnoses(2)
        subscriber.wait_for("small")
        assert subscriber.received("photo") == []
        link.bits_per_second = math.inf
        sender.reply("large", bytes(100_000))
        assert [len(photo.payload) for photo in subscriber.wait_for("photo", 2)] == [1_500_000, 5]
        subscriber.wait_for("large")
        assert link.connections == 2


def test_no_picture_is_sent_while_diagnoses_are_behind(broker, subscriber, outbox):
    for _ in range(100):
        store(outbox)
    with Publisher("bed-1", MqttConfig(port=broker.port), outbox, print):
        subscriber.wait_for("photo", 100)
    kinds = [message.topic.rpartition("/")[2] for message in subscriber.messages]
    assert kinds[: min(kinds.index("image"), kinds.index("photo"))].count("diagnosis") >= 90


def test_photo_over_an_unannounced_limit_is_named_and_blocks_nothing(tmp_path, outbox, monkeypatch, caplog):
    monkeypatch.setattr(pictures, "MIN_RECONNECT_SECONDS", 0.01)
    for size in (250_000, 300_000, 1000):
        store(outbox, photo=bytes(size))
    with (
        Mosquitto(tmp_path, settings="max_packet_size 131072") as broker,
        Subscriber(broker.port) as subscriber,
        SlowLink(broker.port) as link,
        Publisher("bed-1", MqttConfig(port=link.port, protocol="3.1.1"), outbox, print) as sender,
    ):
        assert [len(photo.payload) for photo in subscriber.wait_for("photo")] == [1000]
        wait_until(lambda: outbox.queued == 2)
        assert "250,000 bytes or more" in sender.refused["photo"] and "packet limit" in caplog.text
        assert (len(subscriber.received("availability")), link.connections) == (1, 2 + pictures.MAX_DROPS)
    assert "this name" not in caplog.text


def test_two_devices_with_one_name_both_deliver_and_the_log_says_why(broker, subscriber, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(publisher, "MIN_RECONNECT_SECONDS", 0.02)
    config = MqttConfig(port=broker.port)
    with (
        closing(Outbox(tmp_path / "a", budget=10**6)) as first,
        closing(Outbox(tmp_path / "b", budget=10**6)) as second,
    ):
        ids = {store(first), store(second)}
        with Publisher("bed-1", config, first, print), Publisher("bed-1", config, second, print):
            assert {diagnosis["id"] for diagnosis in subscriber.diagnoses(2)} == ids
            wait_until(lambda: "no other device has this name" in caplog.text)


def test_link_that_stops_carrying_is_named_and_holds_up_no_stop(broker, outbox, monkeypatch, caplog):
    monkeypatch.setattr(publisher, "KEEPALIVE_SECONDS", 1)
    store(outbox, photo=bytes(1_500_000))
    with SlowLink(broker.port, 900_000) as link, Publisher("bed-1", MqttConfig(port=link.port), outbox, print):
        wait_until(lambda: link.bytes > 5000)
        link.bits_per_second = 0
        wait_until(lambda: "the link is down or too slow" in caplog.text)
    assert outbox.queued >= 1 and "this name" not in caplog.text
