import json
import re

from hypothesis import given
from hypothesis import strategies as st
from jinja2 import Environment, StrictUndefined

from edge.config.camera import SimulatedConfig
from edge.mqtt.topics import discovery_id
from tests.broker import Subscriber
from tests.device import make_diagnosis, running_daemon


def render(template, payload):
    values = {"value": payload} | ({"value_json": json.loads(payload)} if payload.startswith("{") else {})
    return Environment(undefined=StrictUndefined).from_string(template).render(values)


def test_every_entity_has_a_state_that_home_assistant_takes(tmp_path, broker, subscriber):
    with Subscriber(broker.port, "homeassistant/#") as home:
        with running_daemon(tmp_path, broker.port, camera=SimulatedConfig(), interval=0.01, name="North {{ bed"):
            subscriber.wait_for("alert")
        (message,) = home.wait_for("config")
    config = message.json()
    health = subscriber.latest("health").json()
    assert message.topic == "homeassistant/device/leafedge_bed-1/config"
    assert set(config) == {"device", "origin", "availability_topic", "components"}
    assert config["device"]["name"] == "North {{ bed"
    extremes = {
        "health": [health | {"diseases": ["x" * 200] * 9, "faults": {"a": "b" * 999}}, health | {"diseases": []}],
        "diagnosis": [make_diagnosis(status).to_dict() for status in ("unsure", "no_leaf", "poor_image")],
    }
    states = {}
    for key, entity in config["components"].items():
        assert entity["unique_id"] == f"leafedge_bed-1_{key}"
        if entity["platform"].endswith("sensor"):
            kind = entity["state_topic"].rpartition("/")[2]
            assert entity["expire_after"] == {"health": 300, "diagnosis": 86400}[kind]
            payloads = [one.payload.decode() for one in subscriber.received(kind)]
            payloads += map(json.dumps, extremes.get(kind, []))
            states[key] = {render(entity.get("value_template", "{{ value }}"), payload) for payload in payloads}
            assert all(0 < len(state) <= 255 for state in states[key])
            assert states[key] <= {"None", *entity.get("options", states[key])}
    assert states["health"] == {"ON", "OFF"} and "none" in states["disease"] and "90" in states["confidence"]
    attributes = config["components"]["status"]["json_attributes_template"]
    for extra, reason in [({}, None), ({"reason": "unfamiliar"}, "unfamiliar")]:
        payload = json.dumps(make_diagnosis("unsure").to_dict() | extra)
        assert json.loads(render(attributes, payload)) == {"reason": reason}
    assert subscriber.received("alert")[0].json()["event_type"] in config["components"]["alert"]["event_types"]


@given(st.sets(st.text("a._2e-é", min_size=1, max_size=5), min_size=2, max_size=5))
def test_each_name_has_an_id_of_its_own_in_the_allowed_letters(names):
    assert len({re.fullmatch(r"[A-Za-z0-9_-]+", discovery_id(name))[0] for name in names}) == len(names)
