import re
import subprocess

import pytest

from firmware_cfg.provision.boards import BOARDS
from tests.firmware_cfg.boards import provision, write_text

UNITS = "etc/systemd/system"


def read_unit(root, unit):
    """Return the keys and values of a unit, followed by those of its drop-ins."""
    files = [root / UNITS / unit, *sorted((root / UNITS / f"{unit}.d").glob("*.conf"))]
    return [pair for file in files for pair in re.findall(r"(?m)^(\w+)=(.*)", file.read_text())]


def analyze(root, *arguments):
    return subprocess.run(["systemd-analyze", f"--root={root}", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("board", BOARDS)
def test_hardening_hides_no_camera_or_coral(tmp_path, board):
    provision(tmp_path, "--board", board)
    unit = dict(read_unit(tmp_path, "leafedge.service"))
    hiding = {"PrivateDevices", "DeviceAllow", "DevicePolicy", "ProtectClock", "DynamicUser", "ProcSubset"}
    assert not hiding & set(unit)
    assert "AF_NETLINK" in unit["RestrictAddressFamilies"]
    assert unit["PrivateTmp"] == ("no" if board == "jetson-orin" else "yes")  # /tmp/argus_socket
    granted = set(re.findall(r'GROUP="(\w+)"', (tmp_path / "etc/udev/rules.d/70-leafedge.rules").read_text()))
    joined = set(re.findall(r"(?m)^m leafedge (\w+)", (tmp_path / "etc/sysusers.d/leafedge.conf").read_text()))
    assert granted == {"video", "plugdev", "apex"} <= joined


@pytest.mark.parametrize("board", ["pi-5", "jetson-orin"])
def test_systemd_accepts_the_units_and_rates_them_safe(tmp_path, board):
    provision(tmp_path, "--board", board, "--access-point", "farm", "--country", "KE")
    for program in ("opt/leafedge/bin/leafedge", "usr/bin/nmcli", "bin/sh"):
        write_text(tmp_path, program, "#!/bin/sh\n").chmod(0o755)
    write_text(tmp_path, f"{UNITS}/sysinit.target", "[Unit]\n")
    write_text(tmp_path, f"{UNITS}/NetworkManager.service", "[Service]\nExecStart=/usr/bin/nmcli\n")
    verified = analyze(tmp_path, "verify", *(unit.name for unit in (tmp_path / UNITS).glob("leafedge*.service")))
    assert (verified.returncode, verified.stderr) == (0, "")
    for unit in ("leafedge.service", "leafedge-hub.service"):
        rated = analyze(tmp_path, "security", "--offline=true", unit)
        assert float(re.findall(r"level for \S+ ([\d.]+)", rated.stdout)[0]) <= 3.0


def test_each_service_is_handed_only_the_secrets_that_its_config_names(tmp_path):
    write_text(tmp_path, "etc/leafedge/secrets/100% camera", "lens")
    write_text(tmp_path, "etc/token", "push")
    write_text(tmp_path, "etc/page.key", "key")
    ntfy = "{server: 'https://a', topic: b, token_file: /etc/token}"
    tls = "{certificate: /etc/page.pem, key: /etc/page.key}"
    write_text(tmp_path, "etc/leafedge/hub.yaml", f"hub: {{ntfy: {ntfy}, tls: {tls}}}")
    provision(tmp_path, "--camera", "{type: rtsp, url: 'rtsp://admin@camera/1', password_file: secrets/100% camera}")
    daemon, hub = (
        [value for key, value in read_unit(tmp_path, unit) if key == "LoadCredential"]
        for unit in ("leafedge.service", "leafedge-hub.service")
    )
    assert daemon == [
        "mqtt-password:/etc/leafedge/secrets/device",
        "camera-password:/etc/leafedge/secrets/100%% camera",
    ]
    assert hub == ["mqtt-password:/etc/leafedge/secrets/hub", "hub-key:/etc/page.key", "ntfy-token:/etc/token"]


def test_a_hub_on_its_own_runs_no_daemon(tmp_path):
    provision(tmp_path)
    provision(tmp_path, "--hub-only")
    assert [link.name for link in (tmp_path / UNITS / "multi-user.target.wants").iterdir()] == ["leafedge-hub.service"]
    assert "user device\n" not in (tmp_path / "etc/mosquitto/leafedge.acl").read_text()
