import json
import time
from contextlib import closing

import pytest

from edge.hub import survey
from edge.hub.storage.history import DeviceSnapshot
from edge.hub.storage.stores import Stores
from tests.broker import Mosquitto, Subscriber, free_port
from tests.cli import leafedge
from tests.edge.hub.helpers import make_diagnosis, make_health, publish_device, save_label

TRIAL = {
    "model": "bean-3",
    "against": "bean-2",
    "pictures": 40,
    "disagreed": 7,
    "disagreements": [{"current": "declined", "trial": "bean_rust", "pictures": 7, "diagnosis": "a-9"}],
}


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def status(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "PING_TIMEOUT_SECONDS", 0.01)

    def run(port, *arguments, **options):
        (tmp_path / "hub.yaml").write_text(f"mqtt: {{port: {port}}}\n")
        return leafedge("status", "--config", tmp_path / "hub.yaml", *arguments, **options).output

    return run


@pytest.fixture
def stores(tmp_path):
    with closing(Stores(tmp_path / "state", disk_mb=20)) as stores:
        stores.history.save_snapshot("dead", DeviceSnapshot("healthy", make_health(at=time.time() - 7300), 0))
        yield stores


def test_each_model_has_its_own_figures_and_a_trial_its_disagreements(broker, stores, status):
    answers = [("bean-1", "unsure")] * 4 + [("bean-1", "healthy"), *[("bean-2", "healthy")] * 3, ("bean-2", "no_leaf")]
    diagnoses = [make_diagnosis(f"a-{n}", n, said, model=model) for n, (model, said) in enumerate(answers, 1)]
    dark = make_diagnosis("a-10", 10, "poor_image", model="bean-2", reason="dark")
    stores.history.add_diagnoses("bed", [*diagnoses, dark])
    for subject, answer in {"a-1": "healthy", "a-5": "other", "a-6": "healthy", "a-7": "other"}.items():
        save_label(stores, subject, answer)
    with Subscriber(broker.port, "leafedge/#") as publisher:
        faults = {"heat": "too\x1b[2J\nhot"}
        publish_device(publisher, model="bean-2", version="9.9", queue=2, backlog=5, faults=faults, trial=TRIAL)
        publisher.publish("leafedge/odd/health", "[", retain=True)
        publisher.wait_for("odd/health")
    lines = [" ".join(line.split()) for line in status(broker.port).splitlines()]
    assert lines[1].startswith("bed bean healthy bean-2 9.9 ") and lines[1].endswith(
        " ago (no answer) 7 25% of 4 50% of 2"
    )
    assert "2 h ago (offline)" in lines[2]
    assert {"bed: too [2J hot", "bean-1 0 80% of 5 0% of 1", "declined bean_rust 7 a-9"} <= set(lines)
    bed, dead, _ = json.loads(status(broker.port, "--json"))["devices"]
    assert (bed["connection"], dead["connection"], bed["trial"]["disagreed"]) == ("checking", "offline", 7)
    assert bed["models"][0] == {"model": "bean-2", "pictures": 4, "declined": 1, "checked": 2, "agreed": 1}


def test_without_the_broker_it_gives_what_the_hub_stored(stores, status):
    fleet = json.loads(status(free_port(), "--json"))
    assert [device["connection"] for device in fleet["devices"]] == ["no_connection"]
    assert "the broker cannot be read" in fleet["notes"][0]


def test_without_a_hub_it_reads_the_broker_and_with_neither_it_fails(broker, status, tmp_path):
    assert "no figures by model" in status(broker.port)
    assert not (tmp_path / "state").exists()
    assert status(free_port(), status=1).startswith("Error: broker ")
