import math
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from edge.hub import fleet
from tests.broker import TIMEOUT_SECONDS
from tests.edge.hub.helpers import LAN, hub_in_thread
from tests.edge.hub.static.phone import open_phone

expect.set_options(timeout=TIMEOUT_SECONDS * 1000)


@pytest.fixture(autouse=True)
def devices_never_fall_silent(monkeypatch):
    """The made-up devices send no heartbeats, and a test may take minutes on a busy machine."""
    monkeypatch.setattr(fleet, "SILENT_AFTER_HEARTBEATS", math.inf)
    monkeypatch.setattr(fleet, "CHECKING_SECONDS", math.inf)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not installed; `make test` installs it"
    resolver_rules = f"--host-resolver-rules=MAP found.local {LAN}, MAP *.local ~NOTFOUND"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[resolver_rules, "--no-proxy-server"])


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
