"""Which clients may use which routes."""

import re
import socket

import pytest

from edge.hub.server import build_web_app
from edge.hub.web import access
from edge.hub.web.routes import devices
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.edge.hub.helpers import LAN, FakeClock, HubClient, hub_in_thread, publish_device

DEVICE = "secret-bed"


@pytest.fixture(scope="module")
def broker_port(tmp_path_factory):
    with Mosquitto(tmp_path_factory.mktemp("broker")) as broker, Subscriber(broker.port, "none") as publisher:
        publish_device(publisher, DEVICE)
        yield broker.port


@pytest.fixture
def hub(tmp_path, broker_port):
    with hub_in_thread(tmp_path, broker_port, host=LAN, aliases=("Pi.lan",)) as hub:
        yield hub


def pair_phone(hub):
    phone = HubClient(hub.address)
    assert phone.post("/pair", {"code": hub.create_code(), "name": "Android"}).status == 200
    return phone


def list_routes(hub):
    values = {"device": DEVICE, "id": "a-1", "variant": "clean", "number": "1"}
    routes = hub.call_in_loop(lambda hub: list(build_web_app(hub).router.routes()))
    return [(route.method, route.resource.canonical.format(**values)) for route in routes]


def test_unpaired_client_gets_no_data_from_any_route(hub):
    phone = pair_phone(hub)
    public_paths = set()
    phone.card()
    for cookie in (None, phone.cookie[:-1] + "x", "leafedge-=; =x"):
        for method, path in list_routes(hub):
            response = HubClient(hub.address).request(
                method, path, {} if method == "POST" else None, {"Cookie": cookie}
            )
            assert DEVICE.encode() not in response.body and "Set-Cookie" not in response.headers
            if response.status != 401:
                public_paths.add(path)
    assert {path for path in public_paths if not re.search(r"\.(js|css|svg)$", path)} == {
        "/",
        "/words",
        "/hello",
        "/pair",
    }


def test_other_sites_can_change_nothing_even_with_a_paired_browser(hub):
    phone = pair_phone(hub)
    forgeries = [{"X-Leafedge": None}, {"Origin": "http://other.example"}, {"Origin": "null"}]
    for path in [path for method, path in list_routes(hub) if method == "POST"]:
        assert {phone.post(path, {}, headers).json()["error"] for headers in forgeries} == {"other_site"}
    assert phone.get("/api/history.csv", {"Sec-Fetch-Site": "cross-site"}).status == 403
    assert "Access-Control-Allow-Origin" not in phone.request("OPTIONS", "/api/phones").headers
    assert phone.post("/api/phones", {}, {"Origin": hub.address.rstrip("/")}).status == 200


def test_only_the_hubs_own_names_are_answered(hub):
    phone = pair_phone(hub)
    for host in (f"{hub.hub.name}.local:1", "pi.lan", "192.0.2.7:80"):
        assert phone.get("/api/overview", {"Host": host}).status == 200
    for host in ("rebound.example", "localhost.example:80", "other.local"):
        assert phone.get("/", {"Host": host}).status == 403


def test_this_computer_needs_no_pairing_unless_a_proxy_is_asking(tmp_path, broker_port):
    with hub_in_thread(tmp_path, broker_port) as hub:
        assert hub.card()["device"] == DEVICE
        assert "default-src 'self'" in hub.get("/").headers["Content-Security-Policy"]
        assert hub.get("/api/overview", {"Host": "192.0.2.7"}).status == 403
        for header in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"):
            assert hub.get("/api/overview", {header: "127.0.0.1"}).status == 401
        for source, version in (("127.0.0.1", b"1.0"), (LAN, b"1.1")):
            with socket.create_connection(("127.0.0.1", hub.hub.port), source_address=(source, 0)) as raw:
                raw.sendall(b"GET /api/overview HTTP/%b\r\nHost: localhost\r\n\r\n" % version)
                assert raw.recv(100).split()[1] == b"401"
        assert hub.post("/api/phones").json()["error"] == "no_lan"


def test_code_works_once_and_guessing_is_limited(hub, monkeypatch):
    monkeypatch.setattr(access, "time", clock := FakeClock())
    code = hub.create_code()
    phone = HubClient(hub.address)
    other = HubClient(hub.address)
    cookie = phone.post("/pair", {"code": f" {code.lower()} "}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie
    assert phone.get("/words").headers["Set-Cookie"] == cookie
    errors = [other.post("/pair", {"code": code}).json()["error"] for _ in range(10)]
    assert errors == ["wrong_code"] * 9 + ["too_often"]
    clock.advance(60)
    assert other.post("/pair", {"code": code}).json()["error"] == "wrong_code"


def test_pairing_outlives_a_restart_and_the_disk_holds_no_secret(tmp_path, broker_port):
    with hub_in_thread(tmp_path, broker_port, host=LAN) as hub:
        cookie, code, name = pair_phone(hub).cookie, hub.create_code(), hub.hub.name
    stored = (tmp_path / "state/hub/phones.db").read_bytes()
    assert cookie.partition("=")[2].encode() not in stored and code.replace("-", "").encode() not in stored
    with hub_in_thread(tmp_path, broker_port, host="127.0.0.3") as moved:
        assert (moved.get("/api/overview", {"Cookie": cookie}).status, moved.hub.name) == (200, name)


def test_revoked_phone_is_shut_out_with_the_codes_it_made(hub):
    owner, guest = pair_phone(hub), pair_phone(hub)
    code = guest.post("/api/phones", {"name": "Friend"}).json()["code"]
    owner.post(f"/api/phones/{guest.get('/api/settings').json()['this_phone']}/revoke")
    assert guest.get("/api/overview").status == 401
    assert guest.post("/pair", {"code": code}).status == 403
    assert len(owner.get("/api/settings").json()["phones"]) == 1


def test_long_polls_are_limited(tmp_path, broker_port, monkeypatch):
    monkeypatch.setattr(devices, "MAX_LONG_POLLS", 0)
    with hub_in_thread(tmp_path, broker_port) as hub:
        wait_until(lambda: hub.get(f"/api/overview?since={hub.hub.fleet.bookmark}").status == 503)
