"""What the page asks of a real daemon, through the hub."""

import base64
import io
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image

from edge.config.camera import SimulatedConfig
from edge.hub import app as hub_module
from edge.hub.uploads import MAX_UPLOAD_BYTES
from edge.hub.web import rates
from edge.mqtt.topics import MAX_PACKET
from edge.vision.photo import encode_jpeg
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import leaf_jpeg, running_daemon
from tests.edge.hub.hubs import appear, hub_in_thread

BED = "/api/devices/bed-1"


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    with (
        Mosquitto(folder) as broker,
        Subscriber(broker.port, "leafedge/+/command/#") as wire,
        hub_in_thread(folder, broker.port) as hub,
        running_daemon(folder, broker.port, camera=SimulatedConfig(), interval=1000, collect=True),
    ):
        hub.card(lambda card: card["latest"] and card["link"] == "online" and card["crop"])
        yield hub, wire


@pytest.fixture
def hub(farm, monkeypatch):
    monkeypatch.setattr(rates.Rates, "spend", lambda *_: None)
    return farm[0]


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def last_photos(wire):
    return [base64.b64decode(photo) for photo in wire.received("diagnose")[-1].json()["photos"]]


def test_upload_goes_upright_and_small_with_no_location(hub, farm):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "my-secret-field"
    photo = saved(Image.open(io.BytesIO(leaf_jpeg("bean_rust"))).resize((3200, 2400)), "JPEG", exif=exif)
    stored, sent = hub.count(), len(farm[1].received("diagnose"))
    result = hub.upload(f"{BED}/check", photo).json()
    assert result["verdict"]["names"] == ["bean rust"] and result["advice"][0]["now"]
    farm[1].wait_for("diagnose", sent + 1)
    (passed_on,) = last_photos(farm[1])
    assert b"my-secret-field" in photo and b"my-secret-field" not in passed_on
    assert Image.open(io.BytesIO(passed_on)).size == (768, 1024) and not Image.open(io.BytesIO(passed_on)).getexif()
    assert hub.count() == stored


def test_six_of_the_least_compressible_photos_fit_one_packet(hub, farm, rng):
    noise = encode_jpeg(rng.integers(0, 256, (1024, 1024, 3), np.uint8), quality=95)
    result = hub.upload(f"{BED}/check", *[noise] * 6).json()
    assert len(result["leaves"]) == 6 and result["advice"][0]["now"]
    wait_until(lambda: len(last_photos(farm[1])) == 6)
    assert len(farm[1].received("diagnose")[-1].payload) <= MAX_PACKET


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: [], "not_a_photo"),
        (lambda: [b"<svg/>"], "not_a_photo"),
        (lambda: [leaf_jpeg()[:2000]], "not_a_photo"),
        (lambda: [leaf_jpeg()] * 7, "too_many_photos"),
        (lambda: [bytes(MAX_UPLOAD_BYTES + 1)], "too_large"),
        (lambda: [saved(Image.new("1", (6000, 6000)), "PNG")], "too_large"),
    ],
)
def test_bad_upload_is_refused(hub, make, error):
    assert hub.upload(f"{BED}/check", *make()).json()["error"] == error


@pytest.mark.parametrize("route", ["check", "label", "spots", "collected", "alerts/a-1"])
@pytest.mark.parametrize("body", [b"[", b'{"spots": 1, "after": 1, "answer": 1}', b"\xff"])
def test_malformed_request_is_refused(hub, route, body):
    assert hub.post(f"{BED}/{route}", body).json()["error"] == "bad_request"


def test_uploads_are_limited_in_rate(farm):
    errors = [farm[0].upload(f"{BED}/check", b"junk").json()["error"] for _ in range(rates.PER_MINUTE["check"] + 1)]
    assert errors[-2:] == ["not_a_photo", "too_often"]


def test_labelled_upload_is_kept_once_and_without_its_marks(hub, farm):
    for _ in range(2):
        (leaf,) = hub.upload(f"{BED}/check", leaf_jpeg("angular_leaf_spot", seed=5)).json()["leaves"]
        said = {"held": leaf["held"], "answer": "diseased", "diseases": ["angular_leaf_spot"]}
        assert hub.post(f"{BED}/label", said).json()["label"]["names"] == ["angular leaf spot"]
    archive = zipfile.ZipFile(io.BytesIO(hub.get("/api/photos.zip").body))
    (name,) = [name for name in archive.namelist() if "/angular_leaf_spot/" in name]
    assert [archive.read(name)] == last_photos(farm[1]) != [base64.b64decode(leaf["image"])]
    hub.post(f"{BED}/label", {"held": leaf["held"], "answer": None})
    assert name not in zipfile.ZipFile(io.BytesIO(hub.get("/api/photos.zip").body)).namelist()


@pytest.mark.parametrize("diseases", [[], ["../x"], ["healthy"], ["bean_rust", "angular_leaf_spot"]])
def test_label_must_be_one_that_the_model_can_give(hub, diseases):
    said = {"id": hub.card()["latest"]["id"], "answer": "diseased", "diseases": diseases}
    assert hub.post(f"{BED}/label", said).json()["error"] == "other_model"


def test_labelling_collected_frames_carries_on_where_it_stopped(hub):
    hub.post(f"{BED}/capture")
    first = hub.post(f"{BED}/collected").json()
    hub.post(f"{BED}/label", {"held": first["held"], "answer": "other"})
    assert hub.post(f"{BED}/collected").json()["name"] > first["name"]
    assert hub.post(f"{BED}/collected", {"after": ""}).json()["label"]["answer"] == "other"


def test_device_that_is_offline_or_says_nothing_is_reported(hub, farm, monkeypatch):
    monkeypatch.setattr(hub_module, "PATIENCE", 0.05)
    appear(farm[1], "mute")
    hub.card(lambda card: (card["device"], card["link"]) == ("mute", "online"))
    assert hub.post("/api/devices/mute/aim").json()["error"] == "no_answer"
    assert hub.post("/api/devices/mute/forget").status == 409
    farm[1].publish("leafedge/mute/availability", "offline")
    hub.card(lambda card: card["link"] == "offline")
    assert hub.post("/api/devices/mute/capture").json()["error"] == "offline"
    hub.post("/api/devices/mute/forget")
    assert hub.get("/api/devices/mute").status == 404


def test_advice_shipped_to_a_device_is_shown_and_an_unknown_label_gets_none(hub, farm):
    farm[1].publish("leafedge/odd/advice", '{"crops": {"bean": {"bean_rust": {"now": ["Tell Amina."]}}}}')
    appear(farm[1], "odd", "diseased", diseases=["bean_rust", "space_mould"])
    hub.card(lambda card: (card["device"], card["link"]) == ("odd", "online"))
    rust, unknown = hub.get("/api/devices/odd").json()["advice"]
    assert rust["now"] == ["Tell Amina."] and rust["what"]
    assert (unknown["name"], unknown["what"], unknown["now"]) == ("space mould", "", [])
