"""What `ship` leaves on a real broker for a mixed farm, whose devices are offline."""

from pathlib import Path

import pytest

from edge.updates.keys import read_signing_key
from edge.updates.protocol import Manifest, Update, compute_sha256
from edge.updates.shipment import read_model_content
from tests.broker import Mosquitto
from tests.cli import leafedge
from tests.edge.updates.harness import BEANS, COFFEE, SIMULATED
from tests.edge.updates.workstation import Workstation

OLD_MODEL = Path(__file__).parents[2] / "released/0.1.0/model.tflite"
"""A bean model in the file format that release 0.2.0 reads."""


@pytest.fixture
def farm(tmp_path):
    with Mosquitto(tmp_path) as broker:
        workstation = Workstation(tmp_path, broker)
        workstation.announce("bed-1", SIMULATED)
        workstation.announce("coffee-1", COFFEE)
        yield workstation


def list_manifests(farm):
    return sorted((one.manifest.target, one.manifest.slot, one.manifest.format) for one in farm.read_updates())


def connect(farm, device):
    """Give a receiver all that the broker holds, and return it once it has had time to install that."""
    device.retained = farm.read_retained()
    device.restart(update_key=farm.public)
    for _ in range(6):
        device.step()
    return device.receiver


def test_each_crops_model_waits_and_the_refusal_names_the_option(farm, harness):
    waits, refused = farm.ship("beans", to="all", status=1).splitlines()
    assert waits.startswith(f"bed-1: model {BEANS.card.name} waits")
    assert refused.startswith(f"coffee-1: model {BEANS.card.name} refused") and "--change-crop" in refused
    farm.ship("coffee", to="all", status=1)
    assert connect(farm, harness).model == BEANS

    assert f"rollback of {BEANS.card.name}" in farm.ship("beans", "--rollback", to="all")
    assert connect(farm, harness).model == SIMULATED
    assert [one.manifest.model.name for one in farm.read_updates() if one.manifest.has_model] == [COFFEE.card.name]


def test_change_of_crop_outlasts_later_models_while_the_device_is_offline(farm, harness):
    assert "not sent" in farm.ship("coffee", status=1)
    assert farm.read_retained() == {}
    farm.ship("coffee", "--change-crop")
    farm.ship("coffee")
    assert "is on coffee" in farm.ship("beans", to="all", status=1)
    assert connect(farm, harness).model == COFFEE


def test_names_and_patterns_are_all_shipped_to(farm):
    farm.announce("bed-2", BEANS)
    output = farm.ship("beans", "--to", "new-1,bed-1", "--to", "new-2", to="bed-*")
    names = ["bed-1", "bed-2", "new-1", "new-2"]
    assert [line.partition(":")[0] for line in output.splitlines()] == names
    assert list_manifests(farm) == [(name, "model", 2) for name in names]


def test_old_devices_get_only_what_they_can_read_of_their_own_crop(farm):
    farm.announce("old-bed", SIMULATED, is_old=True)
    farm.announce("old-coffee", COFFEE, is_old=True)
    legacy = Manifest(target="@all", slot="model", version=1, sha256=compute_sha256(b"x"), size=1, chunk=1024)
    farm.publish_retained("@all/update/model", Update.sign(legacy, read_signing_key(farm.folder / "farm.key")).payload)

    output = farm.ship("beans", to="all", status=1)
    assert "taken off the broker" in output and "reads up to 1; upgrade leafedge" in output
    assert list_manifests(farm) == [("@all", "model", 2)]
    assert "too old" in farm.ship(OLD_MODEL, "--trial", "--reset", to="old-bed", status=1)

    farm.ship(OLD_MODEL, to="all", status=1)
    assert list_manifests(farm) == [("@all", "model", 2), ("old-bed", "model", 1)]
    assert "leafedge/@all/update/model" not in farm.read_retained()
    farm.ship("--rollback", to="all")
    assert [one.manifest.undoes for one in farm.read_updates()] == [(compute_sha256(OLD_MODEL.read_bytes()),)] * 2


def test_second_rollback_for_all_keeps_to_the_crop_of_the_first(farm):
    farm.announce("bed-1", SIMULATED, model="a" * 64)
    farm.announce("coffee-1", COFFEE, model="b" * 64)
    assert "several crops" in farm.ship("--rollback", to="all", status=1)
    farm.ship("beans", to="all", status=1)
    farm.ship("--rollback", to="all")
    farm.ship("--rollback", to="all")
    (rollback,) = farm.read_updates()
    assert set(rollback.manifest.undoes) == {"a" * 64, compute_sha256(read_model_content("beans").content)}


def test_trial_on_one_device_is_promoted_to_all(farm, harness):
    farm.ship("beans", "--trial")
    assert (connect(farm, harness).model, harness.receiver.trial_model) == (SIMULATED, BEANS)
    farm.ship("coffee", "--trial", to="coffee-1")
    assert "are on trial; name the devices" in farm.ship("--promote", to="all", status=1)
    farm.ship("--end-trial", to="coffee-1")
    assert f"bed-1: model {BEANS.card.name} waits" in farm.ship("--promote", to="all", status=1)
    assert (connect(farm, harness).model, harness.receiver.trial_model) == (BEANS, None)
    assert [one.manifest.slot for one in farm.read_updates() if one.manifest.has_model] == ["model"]


def test_reset_of_all_reaches_only_the_devices_that_exist(farm, harness):
    farm.ship("--reset", to="all")
    assert list_manifests(farm) == [("bed-1", "reset", 2), ("coffee-1", "reset", 2)]
    assert connect(farm, harness).pending_reset


def test_advice_that_no_model_would_show_is_named(farm):
    output = farm.ship("--advice", farm.write("mine.yaml", "coffee: {rust: {what: x}}\nmaize: {rust: {what: x}}"))
    assert output.count("never shown") == 1 and "'maize'" in output


@pytest.mark.parametrize(
    "arguments", [["--trial"], ["beans", "--promote"], ["--rollback", "--end-trial"], ["--reset", "--change-crop"], []]
)
def test_options_that_contradict_each_other_are_refused(arguments):
    assert "Error: " in leafedge("ship", *arguments, "--to", "all", status=2).output
