"""The page in Chromium at phone size, against real Mosquitto and a real daemon."""

import base64
import json
import math
import shutil
import time
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from edge.config.camera import SimulatedConfig
from edge.hub import fleet
from edge.hub.invitation import Invitation
from edge.vision.card import ONLY_ALARMS
from tests.broker import TIMEOUT_SECONDS, wait_until
from tests.device import diagnosis_message, leaf_jpeg, running_daemon
from tests.edge.hub.helpers import LAN, alert_message, hub_in_thread, publish_device

MARKUP = "<img src=x onerror=alert(1)>"
STRETCH_LONG_TIMEOUTS = """{
  const original = window.setTimeout;
  window.setTimeout = (callback, delay) => original(callback, delay >= 3000 ? delay * 100 : delay);
}"""
expect.set_options(timeout=TIMEOUT_SECONDS * 1000)


@pytest.fixture(autouse=True)
def devices_never_fall_silent(monkeypatch):
    """The made-up devices send no heartbeats, and a test may take minutes on a busy machine."""
    monkeypatch.setattr(fleet, "SILENT_AFTER_SECONDS", math.inf)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not installed; `make test` installs it"
    resolver_rules = f"--host-resolver-rules=MAP found.local {LAN}, MAP *.local ~NOTFOUND"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[resolver_rules, "--no-proxy-server"])


@contextmanager
def open_phone(browser, address, init_script=""):
    """Open a fresh phone. Afterwards, check for script errors, requests to other servers, and sideways scrolling."""
    errors = []
    requests = []
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.add_init_script(init_script)
        page.goto(address)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert errors == []
    port = address.split("/")[2].partition(":")[2]
    assert all(f":{port}/" in url or url.startswith("data:") for url in requests)


@pytest.fixture
def hub(tmp_path, broker):
    (tmp_path / "photos").mkdir()
    with hub_in_thread(tmp_path, broker.port) as hub:
        yield hub


@pytest.fixture
def page(browser, hub):
    with open_phone(browser, hub.address) as page:
        expect(page.get_by_text("No device has reported yet")).to_be_visible()
        yield page


def tap(page, text):
    page.get_by_role("button", name=text, exact=True).or_(page.get_by_role("link", name=text, exact=True)).click()


def stored_labels(hub):
    return hub.call_in_loop(lambda hub: [(label.answer, *label.labels) for *_, label in hub.stores.labels])


def test_pairing_by_qr_code_by_typing_and_revoking(tmp_path, broker, publisher, browser):
    publish_device(publisher)
    with (
        hub_in_thread(tmp_path, broker.port, host=LAN, name="found") as hub,
        # The page allows three seconds for looking up the hub's name, which a busy machine may overrun.
        open_phone(
            browser, Invitation(hub.create_code(), LAN, hub.hub.port, "found").link, STRETCH_LONG_TIMEOUTS
        ) as first,
        open_phone(browser, Invitation("22222-22222", LAN, hub.hub.port, "unknown").link) as second,
    ):
        expect(first.locator(".headline")).to_have_text("Healthy")
        assert first.url == f"http://found.local:{hub.hub.port}/"
        tap(first, "Settings")
        first.get_by_label("Whose phone").fill(MARKUP)
        tap(first, "Pair another phone")
        expect(first.locator(".qr")).not_to_have_js_property("naturalWidth", 0)

        # This phone cannot look the name up, so it stays with the IP address.
        expect(second.get_by_role("alert")).to_contain_text("That code is wrong")
        second.get_by_label("Or type the code").fill(first.locator("p.code").inner_text())
        tap(second, "Pair")
        expect(second.locator(".headline")).to_have_text("Healthy")
        assert second.url == hub.address

        tap(first, "Close")
        first.on("dialog", lambda question: question.accept())
        first.locator(".phone", has_text=MARKUP).get_by_role("button").click()
        expect(second.get_by_text("Pair this phone")).to_be_visible()
        expect(second.locator(".card")).to_have_count(0)


def test_live_diagnosis_correction_language_and_going_offline(tmp_path, broker, hub, page):
    with running_daemon(tmp_path, broker.port, name=MARKUP):
        expect(page.locator(".verdict")).to_have_text("Waiting for the first picture")
        expect(page.locator(".overline")).to_have_text(MARKUP)
        (tmp_path / "photos/a.jpg").write_bytes(leaf_jpeg("bean_rust", size=(400, 300)))
        expect(page.locator(".verdict")).to_have_text("Bean rust")
        expect(page.locator(".headline")).to_have_text("Possible disease")
        tap(page, "Marks")
        expect(page.locator("img[src$='clean.jpg']")).to_have_js_property("naturalWidth", 400)

        tap(page, "What to do")
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(page.get_by_text("Advice: bean rust")).to_be_visible()
        tap(page, "Wrong")
        tap(page, "Angular leaf spot")
        expect(page.locator(".labelling")).to_contain_text("You said: Angular leaf spot")
        assert stored_labels(hub) == [("diseased", "angular_leaf_spot")]

        tap(page, "Settings")
        tap(page, "Español")
        tap(page, "Cultivos")
        expect(page.locator(".headline")).to_have_text("Posible enfermedad")
        expect(page.locator(".verdict")).to_contain_text("Roya")
        tap(page, "Ajustes")
        tap(page, "English")
        tap(page, "Crops")

        for seed in range(5):
            (tmp_path / f"photos/b{seed}.jpg").write_bytes(leaf_jpeg(seed=seed))
        expect(page.locator(".headline")).to_have_text("Healthy")
        expect(page.locator(".timestamp")).to_have_text("Latest picture · just now")
    expect(page.locator(".headline")).to_have_text("Offline")
    assert "healthy" not in page.locator("main").inner_text().lower()
    expect(page.locator(".healthy, img[src=x]")).to_have_count(0)


def test_upload_and_the_tools_of_a_fixed_camera(tmp_path, broker, hub, page):
    def choose(*photos):
        files = [{"name": "leaf.jpg", "mimeType": "image/jpeg", "buffer": photo} for photo in photos]
        page.locator("input[multiple]").set_input_files(files)

    with running_daemon(tmp_path, broker.port, camera=SimulatedConfig(), interval=1000, collect=True):
        tap(page, "Check a leaf")
        choose(b"not a photo")
        expect(page.get_by_role("alert")).to_contain_text("not a photo")
        choose(leaf_jpeg("angular_leaf_spot", size=(480, 640)))
        expect(page.locator(".result .headline")).to_have_text("Angular leaf spot")
        tap(page, "Right")
        expect(page.locator(".labelling")).to_contain_text("You said")
        choose(leaf_jpeg(seed=1), leaf_jpeg("angular_leaf_spot", seed=2))
        expect(page.locator(".result .overline")).to_have_text("3 leaves together")
        expect(page.get_by_text("You said")).to_have_count(1)

        page.goto(f"{hub.address}#/device/bed-1")
        for _ in range(2):
            tap(page, "Check now")
        expect(page.locator(".headline")).to_have_text("Disease found")
        expect(page.locator(".entry")).to_have_count(3)
        tap(page, "Treated")
        expect(page.locator(".panel .alert .mark")).to_have_text("Treated")

        tap(page, "Aim the camera")
        expect(page.get_by_text("Leaves in view")).to_be_visible()
        tap(page, "Back")
        tap(page, "Label pictures")
        tap(page, "Something else")
        expect(page.get_by_text("Previous")).to_be_visible()
        tap(page, "Back")
        tap(page, "Ignore a spot")
        expect(page.locator(".spot-editor img")).not_to_have_js_property("naturalWidth", 0)
        page.locator(".spot-editor img").click(position={"x": 84, "y": 60})
        tap(page, "Save")
        (spot,) = wait_until(lambda: hub.get("/api/devices/bed-1").json()["details"]["spots"])
    assert spot["x"] == pytest.approx(0.25, abs=0.01)
    assert sorted(stored_labels(hub)) == [("diseased", "angular_leaf_spot"), ("other",)]


def test_history_pages_and_several_diseases_as_one_label(publisher, hub, page):
    publish_device(publisher, multi_label=True, labels=["bean_rust", MARKUP], healthy_labels=[])
    for number in range(1, 16):
        verdict = ["diseased", MARKUP] if number == 2 else ["poor_image"]
        publisher.publish("leafedge/bed/diagnosis", diagnosis_message(f"a-{number}", time.time(), *verdict))
        publisher.publish("leafedge/bed/photo", leaf_jpeg(comment=b"a-%d" % number, size=(64, 48)))
    wait_until(lambda: hub.count_rows("photos") == 15)
    page.goto(f"{hub.address}#/device/bed/history")
    tap(page, "Show more")
    expect(page.locator(".entry")).to_have_count(15)
    page.locator(".entry", has_text=MARKUP).click()
    for text in ("Wrong", "Several diseases…", "Bean rust", MARKUP, "Save"):
        tap(page, text)
    expect(page.get_by_text("There is no advice for this yet")).to_be_visible()
    expect(page.locator(".labelling")).to_contain_text("You said")
    tap(page, "Back")
    expect(page.locator(".entry")).to_have_count(15)
    tap(page, "With disease")
    expect(page.locator(".entry")).to_have_count(1)
    assert stored_labels(hub) == [("diseased", "bean_rust", MARKUP)]


def publish_picture(publisher, identifier, *verdict, **more):
    publisher.publish("leafedge/bed/diagnosis", diagnosis_message(identifier, time.time(), *verdict, **more))
    for kind in ("photo", "image"):
        publisher.publish(f"leafedge/bed/{kind}", leaf_jpeg(comment=identifier.encode()))


def check_leaf(page, publisher, **verdict):
    """Upload a leaf, and reply to the hub as a device that reached this verdict."""
    photo = leaf_jpeg()
    page.locator("input[multiple]").set_input_files({"name": "leaf.jpg", "mimeType": "image/jpeg", "buffer": photo})
    request = publisher.latest("diagnose").json()["request"]
    verdict["confidence"] = 0.97
    reply = {"ok": True, "verdict": verdict, "leaves": [verdict | {"image": base64.b64encode(photo).decode()}]}
    publisher.publish(f"leafedge/bed/reply/{request}", json.dumps(reply))


def test_declined_pictures_get_their_own_title_and_remedy(publisher, hub, page):
    publish_device(publisher, state="unknown")
    cases = [
        ("unsure", None, "Not sure", "a disease that the model does not know"),
        ("poor_image", "strange_light", "Unusual light", "not grow lamps or night mode"),
        ("unsure", "unfamiliar", "Unfamiliar leaf", "did not learn from pictures like this"),
    ]
    for number, (status, reason, title, remedy) in enumerate(cases, 1):
        publish_picture(publisher, f"a-{number}", status, reason=reason)
        expect(page.locator(".verdict")).to_have_text(title)
        expect(page.locator(".detail")).to_contain_text(remedy)
    page.goto(f"{hub.address}#/device/bed")
    expect(page.locator(".entry .status-line")).to_have_text(["Unfamiliar leaf", "Unusual light", "Not sure"])
    expect(page.locator(".advice")).to_contain_text("photos from your field")
    page.locator(".entry", has_text="Unusual light").click()
    expect(page.locator(".banner + .warning")).to_contain_text("not grow lamps or night mode")
    tap(page, "Check a leaf")
    check_leaf(page, publisher, status="poor_image", reason="strange_light")
    expect(page.locator(".result .headline")).to_have_text("Unusual light")
    expect(page.locator(".advice")).to_contain_text("Turn off night mode")


def test_model_that_can_only_alarm_is_never_shown_as_finding_a_disease(publisher, hub, page):
    publish_device(publisher, state="unknown", labels=["bean_rust"], healthy_labels=[], faults={"labels": ONLY_ALARMS})
    publish_picture(publisher, "a-1", "diseased", "bean_rust")
    expect(page.locator(".verdict")).to_have_text("Cannot tell if it is diseased")
    expect(page.locator(".headline")).to_have_text("Cannot tell")
    expect(page.locator(".warning")).to_contain_text("does not know healthy leaves")
    page.goto(f"{hub.address}#/device/bed")
    expect(page.locator(".advice h2")).to_have_text("Advice: cannot tell if it is diseased")
    expect(page.locator(".diseased")).to_have_count(0)
    tap(page, "Check a leaf")
    check_leaf(page, publisher, status="diseased", labels=["bean_rust"])
    expect(page.locator(".result .uncertain .headline")).to_have_text("Cannot tell if it is diseased")
    expect(page.locator(".result .warning")).to_contain_text("Its nearest match is bean rust")
    expect(page.locator(".advice h2")).to_have_text(["Advice: cannot tell if it is diseased", "Advice: bean rust"])
    assert "% sure" not in page.locator("main").inner_text()


def test_disease_with_no_heat_map_has_a_picture_and_no_marks_switch(publisher, page):
    publish_device(publisher, crop="photos")
    publish_picture(publisher, "a-1", "diseased", "Tomato___Tomato_Yellow_Leaf_Curl_Virus", crop="photos")
    expect(page.locator(".verdict")).to_have_text("Tomato yellow leaf curl virus")
    expect(page.locator(".frame img")).to_have_js_property("naturalWidth", 320)
    expect(page.get_by_role("button", name="Marks")).to_have_count(0)


def test_worst_comes_first_alerts_sound_and_a_lost_connection_is_shown(tmp_path, broker, publisher, browser):
    publish_device(publisher, "a-healthy")
    publish_device(publisher, "b-offline", name="w" * 300)
    publisher.publish("leafedge/b-offline/availability", "offline", retain=True)
    publish_device(publisher, "c-diseased", "diseased", diseases=[MARKUP])
    with ExitStack() as stack:
        with hub_in_thread(tmp_path, broker.port) as hub:
            page = stack.enter_context(open_phone(browser, hub.address))
            expect(page.locator(".headline")).to_have_text(["Disease found", "Offline", "Healthy"])
            expect(page.get_by_text("No alerts reach this phone")).to_be_visible()
            publisher.publish("leafedge/c-diseased/alert", alert_message("a-1", labels=[MARKUP]))
            expect(page.locator(".toast")).to_have_text(f"c-diseased: Confirmed: {MARKUP}")
            tap(page, "Seen")
            expect(page.locator(".alert")).to_have_count(0)
        expect(page.get_by_role("alert")).to_contain_text("cannot reach the hub")
        expect(page.locator(".headline")).to_have_text(["Disease found", "No connection", "No connection"])
        with hub_in_thread(tmp_path, broker.port, port=hub.hub.port):
            expect(page.locator(".headline")).to_have_text(["Disease found", "Offline", "Healthy"])
            broker.stop()
            expect(page.get_by_role("alert")).to_contain_text("cannot reach the devices")
            expect(page.locator(".banner.healthy")).to_have_count(0)
