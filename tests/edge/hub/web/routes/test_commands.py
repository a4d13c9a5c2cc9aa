"""The routes that send commands, with a real daemon behind them."""

import base64
import csv
import io
import socket
import zipfile
from contextlib import ExitStack
from datetime import datetime, timedelta
from types import SimpleNamespace
from urllib.parse import urlencode

import numpy as np
import pytest
from PIL import ExifTags, Image

from edge.config.camera import SimulatedConfig
from edge.hub import app
from edge.hub.uploads import MAX_UPLOAD_BYTES
from edge.hub.web import access
from edge.mqtt.topics import MAX_PAYLOAD_BYTES
from edge.vision.photo import encode_jpeg
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.device import leaf_jpeg, running_daemon
from tests.edge.hub.helpers import FakeClock, hub_in_thread, publish_device

BED = "/api/devices/bed-1"


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    """A `hub` with one daemon, and an `mqtt` client that collects the commands between them."""
    folder = tmp_path_factory.mktemp("farm")
    with (
        Mosquitto(folder) as broker,
        Subscriber(broker.port, "leafedge/+/command/#") as mqtt,
        hub_in_thread(folder, broker.port) as hub,
        running_daemon(folder, broker.port, camera=SimulatedConfig(), interval=1000, collect=True),
    ):
        hub.card(lambda card: card["latest"] and card["link"] == "online" and card["crop"])
        yield SimpleNamespace(hub=hub, mqtt=mqtt)


@pytest.fixture
def hub(farm, monkeypatch):
    """The farm's hub, without its rate limits."""
    monkeypatch.setattr(access.RateLimiter, "record", lambda *_: None)
    return farm.hub


def encode_image(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def last_sent_photos(mqtt):
    return [base64.b64decode(photo) for photo in mqtt.received("diagnose")[-1].json()["photos"]]


def test_upload_goes_upright_and_small_with_no_location(hub, farm):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "my-secret-field"
    photo = encode_image(Image.open(io.BytesIO(leaf_jpeg("bean_rust"))).resize((3200, 2400)), "JPEG", exif=exif)
    stored = hub.count_rows()
    sent = len(farm.mqtt.received("diagnose"))
    result = hub.upload(f"{BED}/check", photo).json()
    assert result["verdict"]["names"] == ["bean rust"] and result["leaves"][0]["advice"][0]["now"]
    farm.mqtt.wait_for("diagnose", sent + 1)
    (passed_on,) = last_sent_photos(farm.mqtt)
    assert b"my-secret-field" in photo and b"my-secret-field" not in passed_on
    assert Image.open(io.BytesIO(passed_on)).size == (768, 1024) and not Image.open(io.BytesIO(passed_on)).getexif()
    assert hub.count_rows() == stored


def test_six_of_the_least_compressible_photos_fit_one_packet(hub, farm, rng):
    noise = encode_jpeg(rng.integers(0, 256, (1024, 1024, 3), np.uint8), quality=95)
    result = hub.upload(f"{BED}/check", *[noise] * 6).json()
    assert len(result["leaves"]) == 6
    command = farm.mqtt.latest("diagnose", lambda command: len(command.json()["photos"]) == 6)
    assert len(command.payload) <= MAX_PAYLOAD_BYTES


@pytest.mark.parametrize(
    ("make_files", "error"),
    [
        (lambda: [], "not_a_photo"),
        (lambda: [b"<svg/>"], "not_a_photo"),
        (lambda: [leaf_jpeg()[:2000]], "not_a_photo"),
        (lambda: [leaf_jpeg()] * 7, "too_many_photos"),
        (lambda: [bytes(MAX_UPLOAD_BYTES + 1)], "too_large"),
        (lambda: [encode_image(Image.new("1", (6000, 6000)), "PNG")], "too_large"),
    ],
)
def test_bad_upload_is_refused(hub, make_files, error):
    assert hub.upload(f"{BED}/check", *make_files()).json()["error"] == error


def test_unusable_files_and_stalled_uploads_do_not_stop_the_others(hub):
    head = f"POST {BED}/check HTTP/1.1\r\nHost: localhost\r\nX-Leafedge: 1\r\nContent-Length: 9999\r\n"
    with ExitStack() as stack:
        for _ in range(4):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", hub.hub.port)))
            stalled.sendall(f"{head}Content-Type: multipart/form-data; boundary=a\r\n\r\n--a\r\n\r\nxx".encode())
        result = hub.upload(f"{BED}/check", b"junk", bytes(MAX_UPLOAD_BYTES + 10**6), leaf_jpeg()).json()
    assert (result["skipped"], result["verdict"]["status"]) == ([[0, "not_a_photo"], [1, "too_large"]], "healthy")


def test_downloads_are_in_the_phones_time_zone(hub):
    latest = hub.card(lambda card: card["device"] == "bed-1")["latest"]
    hub.post(f"{BED}/label", {"id": latest["id"], "answer": "healthy"})
    for query in ("zone=Africa/Kampala", "zone=../nowhere&offset=180"):
        rows = csv.DictReader(hub.get(f"/api/history.csv?{query}").body.decode("utf-8-sig").splitlines())
        (row,) = [row for row in rows if row["id"] == latest["id"]]
        utc = datetime.fromisoformat(row["time"]).replace(tzinfo=None)
        assert datetime.fromisoformat(row["local_time"]) == utc + timedelta(hours=3)
        assert (row["model_says"], row["farmer_says"], row["farmer_agrees"]) == ("bean_rust", "healthy", "no")
    entries = zipfile.ZipFile(io.BytesIO(hub.get(f"/api/photos.zip?{query}").body)).infolist()
    assert max(datetime(*entry.date_time) for entry in entries) >= utc + timedelta(hours=3, seconds=-2)
    hub.post(f"{BED}/label", {"id": latest["id"], "answer": None})


@pytest.mark.parametrize("route", ["check", "label", "labels", "photos", "spots", "alerts/a-1"])
@pytest.mark.parametrize("body", [b"[", b'{"spots": 1, "after": 1, "answer": 1, "mark": 1}', b"\xff"])
def test_malformed_request_is_refused(hub, route, body):
    assert hub.post(f"{BED}/{route}", body).json()["error"] == "bad_request"


def test_uploads_are_limited_in_rate(farm, monkeypatch):
    monkeypatch.setattr(access, "time", FakeClock())
    errors = [
        farm.hub.upload(f"{BED}/check", b"junk").json()["error"] for _ in range(access.MAX_PER_MINUTE["check"] + 1)
    ]
    assert errors[-2:] == ["not_a_photo", "too_often"]


def test_labelled_upload_is_kept_once_and_without_its_marks(hub, farm):
    for _ in range(2):
        (leaf,) = hub.upload(f"{BED}/check", leaf_jpeg("angular_leaf_spot", seed=5)).json()["leaves"]
        body = {"held": leaf["held"], "answer": "diseased", "diseases": ["angular_leaf_spot"]}
        assert hub.post(f"{BED}/label", body).json()["label"]["names"] == ["angular leaf spot"]
    archive = zipfile.ZipFile(io.BytesIO(hub.get("/api/photos.zip").body))
    (name,) = [name for name in archive.namelist() if "/angular_leaf_spot/" in name]
    farm.mqtt.latest(
        "diagnose", lambda command: command.json()["photos"] == [base64.b64encode(archive.read(name)).decode()]
    )
    assert archive.read(name) != base64.b64decode(leaf["image"])
    hub.post(f"{BED}/label", {"held": leaf["held"], "answer": None})
    assert leaf["held"].partition("/")[2] not in str(
        zipfile.ZipFile(io.BytesIO(hub.get("/api/photos.zip").body)).namelist()
    )


@pytest.mark.parametrize("diseases", [[], ["../x"], ["healthy"]])
def test_diseased_label_must_name_a_disease(hub, diseases):
    body = {"id": hub.card()["latest"]["id"], "answer": "diseased", "diseases": diseases}
    assert hub.post(f"{BED}/label", body).status in (400, 409)


def list_grid(hub, **query):
    return hub.get(f"{BED}/grid?{urlencode(query)}").json()


def test_collected_frame_has_a_guess_and_shares_one_label_with_its_diagnosis(hub):
    identifier = hub.post(f"{BED}/capture").json()["id"]
    key = f"bed-1/{identifier}"
    (item,) = wait_until(lambda: [each for each in list_grid(hub)["pictures"] if each["key"] == key and each["guess"]])
    entry = f"{BED}/history/{identifier}"
    assert item["guess"]["diseases"] == hub.get(entry).json()["entry"]["labels"]
    hub.post(f"{BED}/label", {"id": identifier, "answer": "healthy"})
    hub.post(f"{BED}/labels", {"answers": [{"held": key, "answer": "diseased", "diseases": [" Halo  blight"]}]})
    assert hub.get(entry).json()["entry"]["label"]["diseases"] == ["Halo blight"]
    assert [each["key"] for each in list_grid(hub, list="labelled", label="diseased:Halo blight")["pictures"]] == [key]
    names = zipfile.ZipFile(io.BytesIO(hub.get("/api/photos.zip").body)).namelist()
    assert [name.split("/")[1] for name in names if f"-{identifier}-" in name] == ["Halo_blight"]
    hub.post(f"{BED}/labels", {"answers": [{"held": key, "answer": None}]})
    assert "Halo blight" not in str(list_grid(hub)["choices"])


def test_one_bad_answer_saves_none_of_the_others(hub):
    (leaf,) = hub.upload(f"{BED}/check", leaf_jpeg(seed=8)).json()["leaves"]
    answers = [{"held": leaf["held"], "answer": "healthy"}, {"held": "uploaded/none", "answer": "healthy"}]
    assert hub.post(f"{BED}/labels", {"answers": answers}).json()["error"] == "gone"
    assert leaf["held"] in [each["key"] for each in list_grid(hub)["pictures"]]
    assert hub.call_in_loop(lambda hub: hub.stores.pool.find(leaf["held"])) is None


@pytest.mark.parametrize("query", [{"list": "all"}, {"offset": -1}, {"count": 0}, {"count": 10**6}, {"count": "x"}])
def test_malformed_grid_query_is_refused(hub, query):
    assert list_grid(hub, **query)["error"] == "bad_request"


def test_device_that_is_offline_or_says_nothing_is_reported(hub, farm, monkeypatch):
    monkeypatch.setattr(app, "REPLY_TIMEOUT_SECONDS", 0.05)
    publish_device(farm.mqtt, "mute")
    hub.card(lambda card: (card["device"], card["link"]) == ("mute", "online"))
    assert hub.post("/api/devices/mute/aim").json()["error"] == "no_answer"
    assert hub.post("/api/devices/mute/forget").status == 409
    farm.mqtt.publish("leafedge/mute/availability", "offline")
    hub.card(lambda card: card["link"] == "offline")
    assert hub.post("/api/devices/mute/capture").json()["error"] == "offline"
    hub.post("/api/devices/mute/forget")
    assert hub.get("/api/devices/mute").status == 404


def test_advice_shipped_to_a_device_is_shown_and_an_unknown_label_gets_none(hub, farm):
    farm.mqtt.publish("leafedge/odd/advice", '{"crops": {"bean": {"bean_rust": {"now": ["Tell Amina."]}}}}')
    publish_device(farm.mqtt, "odd", "diseased", diseases=["bean_rust", "space_mould"])
    hub.card(lambda card: (card["device"], card["link"]) == ("odd", "online"))
    rust, unknown = hub.get("/api/devices/odd").json()["advice"]
    assert rust["now"] == ["Tell Amina."] and rust["what"]
    assert (unknown["name"], unknown["what"], unknown["now"]) == ("space mould", "", [])
