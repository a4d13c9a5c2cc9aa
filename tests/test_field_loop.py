"""The whole loop of docs/walkthrough.md, on a farm with a real broker, the hub, and devices of two crops.

The field differs from the lab by a net before the lens. Each fixture is one step of the loop, and runs once. This is
the only field run in the suite, because it takes minutes.
"""

import itertools
import json
import os
import shlex
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import cv2
import numpy as np
import pytest

from edge.cameras.drawing import DISEASES, draw_leaf
from edge.hub.storage.subjects import UPLOADED_PREFIX
from edge.system.board import Clock
from edge.vision.photo import encode_jpeg, read_photo
from edge.vision.resize import resize
from leafedge import Diagnoser, LeafedgeError, train
from tests.broker import TIMEOUT_SECONDS, Mosquitto, Subscriber, wait_until
from tests.cli import leafedge
from tests.device import read_jpeg_comment, running_daemon
from tests.edge.hub.helpers import hub_in_thread
from tests.edge.updates.workstation import Workstation
from trainer.data.lighting import relight
from trainer.run import Run

LABELS = ("healthy", *DISEASES)
COLLECTED_LEAVES = 156
LABELLED_LEAVES = 36
GRID_PAGE = 12
BEDS = 4
NOISY_FRAMES = 4
TRIAL_LEAVES = 12
API = "/api/devices/bed-1"


class Drawing(NamedTuple):
    truth: str
    """A label, or else `bed` or `noise`."""
    pixels: np.ndarray


def draw_behind_net(rng, label):
    pixels = draw_leaf(rng, [] if label == "healthy" else [label], size=(240, 240)).pixels
    pixels[::12] = pixels[:, ::12] = 230
    return pixels


def draw_field_leaves(rng, labels):
    return [Drawing(label, draw_behind_net(rng, label)) for label in labels]


def draw_weed(rng):
    return relight(draw_behind_net(rng, "bean_rust"), gains=(0.6, 1, 1.8))


def draw_bed(rng):
    """Draw three rows of healthy leaves above a row of bare soil, as the farmer's phone sees them, with no net."""
    rows = [np.hstack([draw_leaf(rng, size=(240, 240)).pixels for _ in range(4)]) for _ in range(3)]
    soil = cv2.resize(rng.normal(1, 0.1, (60, 240, 1)), (960, 240))[..., None] * (120, 80, 55)
    return Drawing("bed", np.vstack([*rows, soil.astype(np.uint8)]))


def save(path, pixels):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode_jpeg(pixels))


def name_answer(diagnosis):
    return "+".join(diagnosis["labels"]) or diagnosis["status"]


class TickingClock(Clock):
    """A clock that gains a second whenever it is read.

    Collected frames are named by their time, so their order and their day are then the same on a machine of any speed.
    """

    source = "ntp"

    def __init__(self):
        self._seconds = itertools.count(1_700_006_400)

    def time(self):
        return next(self._seconds)

    def detect_jump(self):
        return 0.0


class Farm:
    """The running farm, and what its farmer and its operator do there. `bed-1` grows the drawn crop."""

    def __init__(self, workstation, hub, subscriber):
        self.folder = workstation.folder
        self.workstation = workstation
        self.hub = hub
        self.subscriber = subscriber
        self.hub_config = workstation.write("hub.yaml", f"mqtt: {{port: {workstation.port}}}\n")
        self._truths = []
        self._thumbnails = []
        self._shown = 0

    def photograph(self, drawing):
        """Return a JPEG of a drawing, which `recognise` knows from then on."""
        self._truths.append(drawing.truth)
        self._thumbnails.append(resize(drawing.pixels, (16, 16)).astype(float))
        return encode_jpeg(drawing.pixels)

    def recognise(self, photo):
        """Say what a photo truly shows, as the farmer's eye would, however it was renamed or saved again."""
        differences = np.abs(np.array(self._thumbnails) - resize(read_photo(photo), (16, 16)))
        return self._truths[differences.mean(axis=(1, 2, 3)).argmin()]

    def show(self, drawings):
        """Put the drawings before the camera all at once, and return their diagnoses in the same order."""
        batch = self.folder / f"from-{self._shown}"
        batch.mkdir()
        for number, drawing in enumerate(drawings):
            (batch / f"{number}.jpg").write_bytes(self.photograph(drawing))
            os.utime(batch / f"{number}.jpg", (1_700_000_000 + number,) * 2)
        batch.rename(self.folder / "bed-1/photos" / batch.name)
        self._shown += len(drawings)
        by_source = {diagnosis["source"]: diagnosis for diagnosis in self.subscriber.diagnoses(self._shown)}
        return [by_source[f"{batch.name}/{number}.jpg"] for number in range(len(drawings))]

    def post(self, route, body):
        response = self.hub.post(f"{API}/{route}", body)
        assert response.status == 200, response.body

    def read_grid(self, count):
        return self.hub.get(f"{API}/grid?list=leaves&count={count}").json()

    def label(self, keys):
        answers = []
        for key in keys:
            truth = self.recognise(self.hub.get("/api/picture.jpg?" + urlencode({"key": key})).body)
            answer = {"answer": "diseased", "diseases": [truth]} if truth in DISEASES else {"answer": "healthy"}
            if truth != "noise":
                answers.append({"held": key} | answer)
        self.post("labels", {"answers": answers})

    def wait_for_status(self, matching):
        """Wait until `matching` accepts `bed-1`'s part of `leafedge status`, and return each device's part."""

        def read_if_matching():
            devices = json.loads(leafedge("status", "--config", self.hub_config, "--json").stdout)["devices"]
            by_name = {device["device"]: device for device in devices}
            return by_name if matching(by_name["bed-1"]) else None

        return wait_until(read_if_matching, "the status")

    def ship(self, *arguments, to="all", status=1):
        """Return the line for each device. The coffee device refuses what is sent to all, which makes the status 1."""
        options = ("--to", to, "--config", self.workstation.config, "--wait", TIMEOUT_SECONDS)
        output = leafedge("ship", *arguments, *options, status=status).stdout
        return dict(line.split(": ", 1) for line in output.splitlines())


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr("edge.hub.app.REPLY_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
        patch.setattr("edge.hub.app.REPLY_TIMEOUT_SECONDS_BY_COMMAND", {})
        patch.setattr("edge.updates.sender.ECHO_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
        broker = stack.enter_context(Mosquitto(folder))
        workstation = Workstation(folder, broker)
        hub = stack.enter_context(hub_in_thread(folder, broker.port))
        subscriber = stack.enter_context(Subscriber(broker.port, "leafedge/bed-1/+"))
        for name, device_model, clock in (("coffee-1", "coffee", None), ("bed-1", "beans", TickingClock())):
            (folder / name / "photos").mkdir(parents=True)
            settings = {"device": name, "model": device_model, "update_key": workstation.public}
            stack.enter_context(running_daemon(folder / name, broker.port, clock=clock, **settings))
            wait_until(lambda name=name: hub.get(f"/api/devices/{name}/grid").status == 200, name)
        yield Farm(workstation, hub, subscriber)


@pytest.fixture(scope="module")
def mounted(farm, model, drawn):
    """The lab's own test photos, each with its diagnosis by `bed-1` once that has been given the lab model."""
    assert farm.ship(model, "--change-crop", to="bed-*", status=0)["bed-1"].endswith(" installed")
    photos = [Drawing(photo.parent.name, read_photo(photo)) for photo in sorted(drawn.glob("test/*/000[0-3].jpg"))]
    return list(zip(photos, farm.show(photos), strict=True))


@pytest.fixture(scope="module")
def collected(farm, mounted):
    """The lab model's diagnoses of the field's leaves, once the hub has those and the farmer's photos of whole beds."""
    rng = np.random.default_rng(3)
    leaves = draw_field_leaves(rng, LABELS * (COLLECTED_LEAVES // len(LABELS)))
    noise = [Drawing("noise", rng.integers(0, 256, (200, 200, 3), np.uint8)) for _ in range(NOISY_FRAMES)]
    farm.post("collect", {"on": True})
    diagnoses = farm.show(leaves + noise)
    wait_until(lambda: farm.read_grid(1)["total"] == len(diagnoses), "the collected pictures")
    farm.post("collect", {"on": False})
    return diagnoses[: len(leaves)]


@pytest.fixture(scope="module")
def labelled(farm, collected):
    """The grid's tally, after the farmer has added and labelled photos of beds, and then labelled its first pages."""
    rng = np.random.default_rng(4)
    beds = [farm.photograph(draw_bed(rng)) for _ in range(BEDS)]
    assert farm.hub.upload(f"{API}/photos", *beds).json() == {"skipped": []}
    keys = farm.hub.call_in_loop(lambda hub: [picture.key for picture in hub.stores.pool.list_pictures()])
    farm.label(key for key in keys if UPLOADED_PREFIX in key)
    wait_until(lambda: not farm.read_grid(1)["preparing"], "the guesses")
    for _ in range(LABELLED_LEAVES // GRID_PAGE):
        farm.label(picture["key"] for picture in farm.read_grid(GRID_PAGE)["pictures"])
    return {entry["label"].removeprefix("diseased:"): entry["count"] for entry in farm.read_grid(1)["tally"]}


@pytest.fixture(scope="module")
def train_command(farm, labelled):
    """The last line that `export photos` prints, as a list of words."""
    output = leafedge("export", "photos", farm.folder / "labelled", "--config", farm.hub_config).stdout
    return shlex.split(output.splitlines()[-1])


@pytest.fixture(scope="module")
def training(farm, train_command, run):
    """The result of that command, after a labelled photo was also copied among the unlabelled ones by mistake."""
    healthy_leaves = sorted(farm.folder.glob("labelled/drawn/healthy/*collected*"))
    (farm.folder / "labelled/drawn.unlabelled/twice.jpg").write_bytes(healthy_leaves[0].read_bytes())
    with chdir(farm.folder):
        return leafedge(*(run if word == "RUN" else word for word in train_command[1:]))


@pytest.fixture(scope="module")
def field_run(farm, train_command, training):
    return Run(farm.folder / train_command[-1])


@pytest.fixture(scope="module")
def field_model(farm, field_run):
    rng = np.random.default_rng(5)
    for number in range(24):
        save(farm.folder / f"weeds/{number}.jpg", draw_weed(rng))
    path = farm.folder / "farm.tflite"
    options = ("--background", farm.folder / "weeds", "--strictness", "lenient")
    assert "have no label" in leafedge("convert", field_run.folder, "--out", path, *options).output
    return path


def test_the_lab_model_answers_lab_photos_on_a_device_as_it_does_in_python(farm, mounted, model):
    diagnoser = Diagnoser(model)
    sent_photos = farm.subscriber.wait_for("photo", len(mounted))
    for _, diagnosis in mounted:
        expected = diagnoser.diagnose(farm.folder / "bed-1/photos" / diagnosis["source"]).to_dict()
        expected |= {"source": diagnosis["source"], "device": "bed-1"}
        assert {key: diagnosis[key] for key in expected} == expected
        assert any(diagnosis["id"] in read_jpeg_comment(photo.payload) for photo in sent_photos)
    assert sum(name_answer(diagnosis) == photo.truth for photo, diagnosis in mounted) >= 11
    assert read_photo(farm.subscriber.latest("image").payload).ndim == 3


def test_the_lab_model_declines_the_field_and_status_shows_it(farm, collected, mounted):
    assert np.mean([diagnosis.get("reason") == "unfamiliar" for diagnosis in collected]) >= 0.5
    pictures = len(collected) + len(mounted)
    devices = farm.wait_for_status(lambda bed: sum(record["pictures"] for record in bed["models"]) >= pictures)
    assert devices["bed-1"]["models"][0]["declined"] >= len(collected) / 2


def test_each_picture_is_exported_once_under_its_label(farm, labelled, train_command):
    assert set(labelled) == set(LABELS)
    for label, count in labelled.items():
        truths = [farm.recognise(photo) for photo in farm.folder.glob(f"labelled/drawn/{label}/*")]
        assert len(truths) == count
        assert set(truths) == ({"healthy", "bed"} if label == "healthy" else {label})
    assert len(list(farm.folder.glob("labelled/*/**/bed-1_*.jpg"))) == COLLECTED_LEAVES + NOISY_FRAMES + BEDS
    assert train_command[:2] == ["leafedge", "train"]
    assert "--unlabelled" in train_command


def test_the_fields_accuracy_is_reported_apart_and_called_uncertain(training):
    first, second, third, *_ = training.stdout.splitlines()
    assert first.startswith("On the field's validation photos:")
    assert "too few to tell" in second
    assert third.startswith("On the earlier run's validation photos:")


def test_pictures_unlike_the_labelled_ones_are_named_and_get_no_pseudo_label(farm, training, field_run):
    assert "look like no labelled one" in training.stderr
    used = [Path(record.source) for part in ("unlabelled", "held_out") for record in field_run.read_photo_records(part)]
    assert len(used) >= 100
    assert not [photo for photo in used if farm.recognise(photo) == "noise" or photo.name == "twice.jpg"]
    pseudo_labelled = field_run.read_photo_records("pseudo_labelled")
    right = [record.labels == (farm.recognise(Path(record.source)),) for record in pseudo_labelled]
    assert len(right) >= 60
    assert np.mean(right) >= 0.95


def test_a_healthy_bed_is_a_canopy_and_gives_healthy_tiles(farm, field_run):
    records = field_run.read_photo_records("train") + field_run.read_photo_records("val")
    assert {farm.recognise(Path(record.source)) for record in records if record.canopy} == {"bed"}
    tiles = field_run.read_photo_records("tiles")
    assert {record.labels for record in tiles} == {("healthy",)}
    assert {farm.recognise(Path(record.source.rpartition("#")[0])) for record in tiles} == {"bed"}


def test_the_retrained_model_answers_new_field_photos_rightly_where_the_lab_model_declined(
    model, field_model, rng, tmp_path
):
    for number, leaf in enumerate(draw_field_leaves(rng, LABELS * 15)):
        save(tmp_path / leaf.truth / f"{number}.jpg", leaf.pixels)
    lab, retrained = json.loads(leafedge("evaluate", model, field_model, tmp_path, "--json").stdout)["models"]
    assert lab["declined"] >= 0.5
    assert round(retrained["right"] * 45) >= 30
    assert round(retrained["wrong"] * 45) <= 1


def test_background_pictures_are_no_leaf_and_the_strictness_is_stored(model, field_model, rng):
    lab, adapted = Diagnoser(model), Diagnoser(field_model)
    assert adapted.model.strictness == "lenient"
    weeds = [draw_weed(rng) for _ in range(40)]
    statuses = [adapted.diagnose(weed).status for weed in weeds]
    assert statuses.count("no_leaf") >= 36
    assert [lab.diagnose(weed).status for weed in weeds].count("no_leaf") <= 10


def test_a_trial_shows_the_gain_and_only_its_own_crop_takes_the_promoted_model(farm, model, field_model, rng):
    lab, new, coffee = (Diagnoser(each).model.card.name for each in (model, field_model, "coffee"))
    lines = farm.ship(field_model, "--trial")
    assert lines["bed-1"] == f"trial of {new} started"
    assert "--change-crop" in lines["coffee-1"]

    leaves = LABELS * (TRIAL_LEAVES // len(LABELS))
    assert {diagnosis["model"] for diagnosis in farm.show(draw_field_leaves(rng, leaves))} == {lab}
    devices = farm.wait_for_status(lambda bed: bed["trial"] and bed["trial"]["pictures"] == TRIAL_LEAVES)
    trial = devices["bed-1"]["trial"]
    assert (trial["model"], trial["against"], devices["coffee-1"]["trial"]) == (new, lab, None)
    assert sum(kind["pictures"] for kind in trial["disagreements"] if kind["current"] == "declined") >= TRIAL_LEAVES / 3
    assert f"Trial on bed-1: {new} and {lab} disagree" in leafedge("status", "--config", farm.hub_config).stdout

    assert farm.ship("--promote")["bed-1"] == f"model {new} installed"
    diagnoses = farm.show(draw_field_leaves(rng, leaves))
    assert {diagnosis["model"] for diagnosis in diagnoses} == {new}
    assert sum(name_answer(each) == truth for each, truth in zip(diagnoses, leaves, strict=True)) >= TRIAL_LEAVES / 2
    devices = farm.wait_for_status(lambda bed: bed["model"] == new)
    assert devices["bed-1"]["trial"] is None
    assert (devices["coffee-1"]["crop"], devices["coffee-1"]["model"]) == ("coffee", coffee)

    assert farm.ship("--rollback", to="bed-*", status=0) == {"bed-1": f"rollback of {new} done"}
    farm.wait_for_status(lambda bed: bed["model"] == lab)


def test_unlabelled_photos_need_a_run_to_go_on_from(drawn, tmp_path):
    with pytest.raises(LeafedgeError, match="--unlabelled needs --from"):
        train(drawn, out=tmp_path / "run", unlabelled=drawn)
