import json
import stat

import pytest

from edge.config.device import load_device_config, load_hub_config
from tests.firmware_cfg.boards import provision, snapshot, write_text

BOOT = "boot/firmware/config.txt"
CONFIG = "etc/leafedge/device.yaml"
UNIT = "etc/systemd/system/leafedge.service"
WIFI = "etc/NetworkManager/system-connections/leafedge.nmconnection"
EVERYTHING = ("--board", "pi-5", "--sensor", "imx708", "--access-point", "farm", "--country", "ke", "--port", 1884)


@pytest.fixture
def root(tmp_path):
    """The files of a freshly flashed SD card that provisioning reads."""
    write_text(tmp_path / "card", BOOT, "camera_auto_detect=1\n[cm5]\ndtoverlay=dwc2\n")
    write_text(tmp_path / "card", "etc/hostname", "north-house\n")
    write_text(
        tmp_path / "card", "etc/mosquitto/mosquitto.conf", "persistence true\ninclude_dir /etc/mosquitto/conf.d\n"
    )
    return tmp_path / "card"


def test_the_configs_load_and_stay_inside_the_root(root):
    assert provision(root, "--board", "pi-4").endswith("sudo leafedge pair\n")
    device, hub = load_device_config(root / CONFIG), load_hub_config(root / "etc/leafedge/hub.yaml")
    assert (device.device, type(device.camera).__name__) == ("north-house", "Picamera2Config")
    assert device.state_dir.resolve() == root / "var/lib/leafedge"
    assert hub.state_dir.resolve() == root / "var/lib/leafedge-hub"
    assert b"PUBLIC KEY" in device.update_key.read_bytes()


def test_a_second_run_remembers_the_options_and_changes_nothing(root):
    provision(root, *EVERYTHING)
    before = snapshot(root)
    assert provision(root).startswith("No file needs to change.")
    assert provision(root, *EVERYTHING).startswith("No file needs to change.")
    assert snapshot(root) == before


def test_a_dry_run_lists_the_changes_and_makes_none(root):
    before = snapshot(root)
    listed = provision(root, "--dry-run", *EVERYTHING).splitlines()
    assert snapshot(root) == before
    assert [line.removeprefix("would ") for line in listed] == provision(root, *EVERYTHING).splitlines()[: len(listed)]
    before = snapshot(root)
    assert f"would remove {root / UNIT}" in provision(root, "--undo", "--purge", "--dry-run")
    assert snapshot(root) == before


def test_secrets_differ_and_only_root_may_read_them(root):
    output = provision(root, *EVERYTHING)
    secrets = {file.name: file.read_text().strip() for file in (root / "etc/leafedge/secrets").iterdir()}
    assert len(set(secrets.values())) == len(secrets) == 9
    for path, (mode, content) in snapshot(root).items():
        if isinstance(content, bytes) and any(secret.encode() in content for secret in secrets.values()):
            assert stat.S_IMODE(mode) == 0o600, path
    assert [name for name, secret in secrets.items() if secret in output] == ["wifi"]


def test_undo_keeps_the_fleets_keys_and_purge_restores_the_card(root):
    fresh = snapshot(root)
    provision(root, *EVERYTHING)
    provisioned = snapshot(root)
    provision(root, "--undo")
    assert {path: was for path, was in snapshot(root).items() if not path.startswith("etc/leafedge")} == fresh
    provision(root)
    # The broker gets a new certificate, from the same authority.
    changed = {path for path, _ in snapshot(root).items() ^ provisioned.items()}
    assert changed == {"etc/mosquitto/certs/leafedge.pem", "etc/leafedge/provisioned.json"}
    provision(root, "--undo", "--purge")
    assert snapshot(root) == fresh


def test_the_owners_edits_outlive_provisioning_and_undoing(root):
    provision(root, "--board", "pi-4")
    config = (root / CONFIG).read_text().replace("update_key: update-key.pem\n", "") + "interval: 60  # Mine\n"
    write_text(root, CONFIG, config)
    write_text(root, UNIT, "[Service]\nExecStart=/bin/mine\n")
    write_text(root, BOOT, (root / BOOT).read_text() + "dtparam=i2c_arm=on\n")
    assert f"keep {root / UNIT}" in provision(root, "--sensor", "imx219", "--camera", "usb")
    assert (root / CONFIG).read_text() == config.replace("picamera2", "usb")
    assert "dtoverlay=imx219\n# leafedge: end\ndtparam=i2c_arm=on\n" in (root / BOOT).read_text()
    provision(root, "--undo")
    assert "mine" in (root / UNIT).read_text()
    assert (root / BOOT).read_text() == "camera_auto_detect=1\n[cm5]\ndtoverlay=dwc2\ndtparam=i2c_arm=on\n"


def test_a_config_written_beforehand_is_completed_and_never_purged(root):
    write_text(root, CONFIG, "device: mine\nmqtt:\n  protocol: 3.1.1\n# Outside\ncamera: {type: usb}")
    provision(root)
    config = load_device_config(root / CONFIG)
    assert (config.device, config.mqtt.protocol, config.mqtt.username) == ("mine", "3.1.1", "device")
    assert "topic write leafedge/mine/state\n" in (root / "etc/mosquitto/leafedge.acl").read_text()
    provision(root, "--undo", "--purge")
    assert "# Outside" in (root / CONFIG).read_text()


def test_names_and_passwords_stay_text(root):
    write_text(root, "etc/leafedge/secrets/wifi", " a\\b;[x] #1\n")
    provision(root, "--name", "no: {a} #1 'é'", "--device", "007", "--access-point", "[ipv4];é", "--country", "KE")
    config = load_device_config(root / CONFIG)
    assert (config.name, config.device) == ("no: {a} #1 'é'", "007")
    lines = (root / WIFI).read_text().splitlines()
    assert {
        "ssid=91;105;112;118;52;93;59;195;169;",
        r"psk=\sa\\b;[x]\s#1",
        "mode=ap",
        "channel=6",
        "proto=rsn;",
    } <= set(lines)
    provision(root, "--access-point", "")
    assert not (root / WIFI).exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--device", "a\ntopic write #"], "it must be a name like greenhouse-1"),
        (["--device", "+"], "it must be a name like greenhouse-1"),
        (["--camera", "ubs"], "did you mean 'usb'?"),
        (["--camera", "{type: "], "--camera takes a type"),
        (["--camera", "{type: rtsp, url: 'rtsp://a@b', password_file: nothing}"], "holds the camera-password"),
        (["--model", "bens"], "no such model"),
        (["--language", "xx"], "there is no language 'xx'"),
        (["--access-point", "farm"], "needs --country"),
        (["--access-point", "a\n[b]", "--country", "KE"], "cannot name a Wi-Fi network"),
        (["--sensor", "imx219"], "is for a Raspberry Pi"),
        (["--broker", "mqtt://pi:1883"], "with no mqtt:// and no port"),
        (["--broker", "pi", "--username", "me"], "go together"),
        (["--public-key", __file__], "holds no Ed25519 public key"),
        (["--join", __file__], "not a whole bundle"),
        (["--port", "8883"], "cannot share port 8883"),
        (["--address", "a b"], "the broker's name or address"),
        (["--ca", __file__], "--ca is not for a board that runs its own broker"),
        (["--broker", "pi", "--ca", __file__], "holds no certificate authority"),
        (["--broker", "pi", "--plain-mqtt"], "--plain-mqtt is not for a board"),
        (["--hub-only", "--camera", "usb"], "a hub on its own"),
        (["--invite", "bed-2"], "nothing is provisioned here"),
        (["--undo", "--camera", "usb"], "run them alone"),
        (["--purge"], "goes with --undo"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(root, options, words):
    before = snapshot(root)
    (line,) = provision(root, *options, status=1).splitlines()
    assert words in line
    assert snapshot(root) == before


def test_links_in_an_image_never_lead_to_the_computer_that_holds_it(root, tmp_path):
    (tmp_path / "host").mkdir()
    (root / "etc/udev").symlink_to(tmp_path / "host")
    assert "leads out of" in provision(root, status=1)
    (root / "etc/udev").unlink()
    (root / BOOT).unlink()
    (root / BOOT).symlink_to(write_text(tmp_path, "host/config.txt", "the host's"))
    assert "a link to" in provision(root, "--board", "pi-4", status=1)
    assert [path.read_text() for path in (tmp_path / "host").iterdir()] == ["the host's"]


@pytest.mark.parametrize(
    ("edit", "words"),
    [({"format": 3}, "upgrade leafedge"), ({"files": {"etc/../../x": {"kind": "link"}}}, "damaged; delete it")],
)
def test_a_record_that_cannot_be_trusted_undoes_nothing(root, edit, words):
    provision(root)
    record = root / "etc/leafedge/provisioned.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | edit))
    assert words in provision(root, "--undo", status=1)
    assert (root / UNIT).exists()
