"""The page in Chromium at phone size, served by `leafedge hub` from a real broker."""

import shutil
import signal
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.broker import Mosquitto, Subscriber
from tests.device import Command, diagnosis_message, leaf_jpeg, running_daemon

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not installed; `make test` installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def hub(tmp_path, broker):
    (tmp_path / "hub.yaml").write_text(f"mqtt: {{port: {broker.port}}}\nhub: {{port: 0}}\n")
    with Command("hub", "--config", tmp_path / "hub.yaml") as hub:
        yield hub


@pytest.fixture
def page(browser, hub):
    address, errors, requests = hub.word_after("The page is at"), [], []
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        expect(page.get_by_text("No device has reported yet")).to_be_visible()
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert errors == []
    assert all(url.startswith(address) for url in requests)


def test_page_follows_a_real_device_until_it_goes_offline(tmp_path, broker, page):
    (tmp_path / "photos").mkdir()
    with running_daemon(tmp_path, broker.port):
        expect(page.locator(".verdict")).to_have_text("Waiting for the first picture")
        (tmp_path / "photos/a.jpg").write_bytes(leaf_jpeg("bean_rust", size=(400, 300)))
        expect(page.locator(".verdict")).to_have_text("Bean rust")
        expect(page.locator(".standing")).to_have_text("Possible disease")
        expect(page.locator(".frame img")).to_have_js_property("naturalWidth", 400)
        (tmp_path / "photos/b.jpg").write_bytes(leaf_jpeg())
        expect(page.locator(".standing")).to_have_text("Healthy")
        expect(page.locator(".frame img")).to_have_js_property("naturalWidth", 320)
        expect(page.locator(".when")).to_have_text("Latest picture, just now")
        expect(page.locator(".simulated")).to_be_hidden()
    expect(page.locator(".standing")).to_have_text("Offline")
    assert "healthy" not in page.locator(".card").inner_text().lower()


def test_page_shows_any_message_as_text_and_owns_up_to_a_lost_link(broker, hub, page):
    markup = "<img src=x onerror=alert(1)>" + "w" * 200
    with Subscriber(broker.port) as device:

        def send(kind, payload):
            device.publish(f"leafedge/bed/{kind}", payload, retain=True)

        send("diagnosis", b"\xff{")
        send("availability", "online")
        send("summary", markup)
        send("image", leaf_jpeg(comment=b"a-1"))
        send("diagnosis", diagnosis_message("a-1", time.time() - 7300, "diseased", markup, simulated=True))
        expect(page.locator(".verdict")).to_have_text(markup)
        expect(page.locator(".summary")).to_have_text(markup)
        expect(page.locator(".card img")).to_have_count(1)
        expect(page.locator(".when")).to_contain_text("2 hours ago")
        expect(page.locator(".simulated")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        declined = {"unsure": "Not sure", "no_leaf": "No leaf", "poor_image": "too poor"}
        for sequence, (status, words) in enumerate(declined.items(), 2):
            send("diagnosis", diagnosis_message(f"a-{sequence}", time.time(), status, reason="too dark"))
            expect(page.locator(".verdict")).to_contain_text(words)
            expect(page.locator(".detail")).to_contain_text("Too dark.")
            expect(page.locator(".card img")).to_have_count(0)
        send("state", "healthy")
        expect(page.locator(".standing")).to_have_text("Healthy")

    broker.stop()
    expect(page.locator(".standing")).to_have_text("No connection")
    expect(page.get_by_role("alert")).to_contain_text("broker")
    broker.start()
    expect(page.locator(".standing")).to_have_text("Offline")
    assert hub.wait(signal.SIGTERM) == 0
    assert "Traceback" not in hub.output
    expect(page.get_by_role("alert")).to_contain_text("lost the hub")
