"""Who is let in, and to what."""

import re
import socket
import time

import pytest
from zeroconf import AddressResolverIPv4, Zeroconf

from edge.hub import mdns, pairing
from edge.hub.errors import PortError, Refusal
from edge.hub.server import application
from edge.hub.web.routes import devices
from tests.broker import Mosquitto, Subscriber, wait_until
from tests.edge.hub.hubs import LAN, Visitor, appear, hub_in_thread

SECRET = "secret-bed"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with Mosquitto(tmp_path_factory.mktemp("broker")) as broker, Subscriber(broker.port, "none") as publisher:
        appear(publisher, SECRET)
        yield broker.port


@pytest.fixture
def hub(tmp_path, port):
    with hub_in_thread(tmp_path, port, host=LAN, aliases=("Pi.lan",)) as hub:
        yield hub


def paired(hub):
    phone = Visitor(hub.address)
    assert phone.post("/pair", {"code": hub.invite(), "name": "Android"}).status == 200
    return phone


def every_route(hub):
    values = {"device": SECRET, "id": "a-1", "view": "clean", "number": "1"}
    routes = hub.inside(lambda hub: list(application(hub).router.routes()))
    return [(route.method, route.resource.canonical.format(**values)) for route in routes]


def test_unpaired_client_gets_no_data_from_any_route(hub):
    phone, open_to_all = paired(hub), set()
    phone.card()
    for cookie in (None, phone.cookie[:-1] + "x", "leafedge-=; =x"):
        for method, path in every_route(hub):
            response = Visitor(hub.address).request(method, path, {} if method == "POST" else None, {"Cookie": cookie})
            assert SECRET.encode() not in response.body and "Set-Cookie" not in response.headers
            if response.status != 401:
                open_to_all.add(path)
    assert {path for path in open_to_all if not re.search(r"\.(js|css|svg)$", path)} == {
        "/",
        "/words",
        "/hello",
        "/pair",
    }


def test_other_sites_can_change_nothing_even_with_a_paired_browser(hub):
    phone = paired(hub)
    forgeries = [{"X-Leafedge": None}, {"Origin": "http://other.example"}, {"Origin": "null"}]
    for path in [path for method, path in every_route(hub) if method == "POST"]:
        assert {phone.post(path, {}, headers).json()["error"] for headers in forgeries} == {"other_site"}
    assert phone.get("/api/history.csv", {"Sec-Fetch-Site": "cross-site"}).status == 403
    assert "Access-Control-Allow-Origin" not in phone.request("OPTIONS", "/api/phones").headers
    assert phone.post("/api/phones", {}, {"Origin": hub.address.rstrip("/")}).status == 200


def test_only_the_hubs_own_names_are_answered(hub):
    phone = paired(hub)
    for host in (f"{hub.hub.name}.local:1", "pi.lan", "192.0.2.7:80"):
        assert phone.get("/api/overview", {"Host": host}).status == 200
    for host in ("rebound.example", "localhost.example:80", "other.local"):
        assert phone.get("/", {"Host": host}).status == 403


def test_this_computer_needs_no_pairing_unless_a_proxy_is_asking(tmp_path, port):
    with hub_in_thread(tmp_path, port) as hub:
        assert hub.card()["device"] == SECRET
        assert "default-src 'self'" in hub.get("/").headers["Content-Security-Policy"]
        assert hub.get("/api/overview", {"Host": "192.0.2.7"}).status == 403
        for header in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"):
            assert hub.get("/api/overview", {header: "127.0.0.1"}).status == 401
        for source, version in (("127.0.0.1", b"1.0"), (LAN, b"1.1")):
            with socket.create_connection(("127.0.0.1", hub.hub.port), source_address=(source, 0)) as raw:
                raw.sendall(b"GET /api/overview HTTP/%b\r\nHost: localhost\r\n\r\n" % version)
                assert raw.recv(100).split()[1] == b"401"
        assert hub.post("/api/phones").json()["error"] == "no_lan"


def test_code_works_once_and_guessing_is_limited(hub):
    code, phone, other = hub.invite(), Visitor(hub.address), Visitor(hub.address)
    cookie = phone.post("/pair", {"code": f" {code.lower()} "}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie
    assert phone.get("/words").headers["Set-Cookie"] == cookie
    errors = [other.post("/pair", {"code": code}).json()["error"] for _ in range(10)]
    assert errors == ["wrong_code"] * 9 + ["too_often"]


@pytest.mark.parametrize("later", [pairing.CODE_MINUTES * 60 + 1, -5], ids=["too old", "the clock went back"])
def test_code_expires(stores, monkeypatch, later):
    code, now = stores.pairing.invite(), time.time()
    monkeypatch.setattr(time, "time", lambda: now + later)
    with pytest.raises(Refusal, match="wrong_code"):
        stores.pairing.redeem(code, "phone")


def test_pairing_outlives_a_restart_and_the_disk_holds_no_secret(tmp_path, port):
    with hub_in_thread(tmp_path, port, host=LAN) as hub:
        cookie, code, name = paired(hub).cookie, hub.invite(), hub.hub.name
    stored = (tmp_path / "state/hub/phones.db").read_bytes()
    assert cookie.partition("=")[2].encode() not in stored and code.replace("-", "").encode() not in stored
    with hub_in_thread(tmp_path, port, host="127.0.0.3") as moved:
        assert (moved.get("/api/overview", {"Cookie": cookie}).status, moved.hub.name) == (200, name)


def test_revoked_phone_is_shut_out_with_the_codes_it_made(hub):
    owner, guest = paired(hub), paired(hub)
    code = guest.post("/api/phones", {"name": "Friend"}).json()["code"]
    owner.post(f"/api/phones/{guest.get('/api/settings').json()['this_phone']}/revoke")
    assert guest.get("/api/overview").status == 401
    assert guest.post("/pair", {"code": code}).status == 403
    assert len(owner.get("/api/settings").json()["phones"]) == 1


def test_waiting_pages_are_limited(hub, monkeypatch):
    monkeypatch.setattr(devices, "MAX_PAGES", 0)
    phone = paired(hub)
    wait_until(lambda: phone.get(f"/api/overview?since={hub.hub.fleet.bookmark}").status == 503)


def test_local_name_follows_a_change_of_address(tmp_path, port, monkeypatch):
    def looked_up():
        with Zeroconf(interfaces=["127.0.0.1"]) as asker:
            resolver = AddressResolverIPv4("moving-farm.local.")
            return resolver.request(asker, 500) and resolver.parsed_addresses()

    present = [LAN]
    monkeypatch.setattr(mdns, "lan_addresses", lambda _: list(present))
    monkeypatch.setattr(mdns, "_LOOK_EVERY", 0.05)
    with hub_in_thread(tmp_path, port, host=LAN, name="moving-farm"):
        wait_until(lambda: looked_up() == [LAN], "the name")
        present[0] = "127.0.0.3"
        wait_until(lambda: looked_up() == ["127.0.0.3"], "the new address")


def test_taken_port_names_the_key(tmp_path, port):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(PortError, match=r"hub\.port.*choose another"),
        hub_in_thread(tmp_path, port, port=taken.getsockname()[1]),
    ):
        pass
