import json

import numpy as np

from edge.cameras.drawing import draw_leaf
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.config.mqtt import MqttConfig
from edge.daemon.alerts import DAY
from edge.outbox.publisher import Publisher
from tests.season import lit, watching


def test_week_offline_gives_one_alert_for_one_disease_and_loses_no_diagnosis(tmp_path, broker, subscriber, rng):
    well, ill = (draw_leaf(np.random.default_rng(0), found, size=(240, 180)).pixels for found in ([], ["bean_rust"]))
    config = DeviceConfig(
        device="bed-1", camera=SimulatedConfig(), model="simulated", interval=3600, state_dir=tmp_path, outbox_mb=1
    )
    moments = np.arange(0, 14 * DAY, config.interval)
    with watching(config) as (outbox, take):
        statuses = [take(lit(well if now < 7 * DAY else ill, now, rng)).status for now in moments]
        assert {"healthy", "diseased", "poor_image"} <= set(statuses) and outbox.notes.dropped_photos
        with Publisher("bed-1", MqttConfig(port=broker.port), outbox, print):
            assert len(subscriber.diagnoses(len(moments))) == len(moments)
    (alert,) = (json.loads(message.payload) for message in subscriber.received("alert"))
    assert (alert["event_type"], alert["labels"]) == ("confirmed", ["bean_rust"])
    assert len(moments) / 2 < int(alert["diagnosis"].split("-")[1]) < len(moments) / 2 + 12
