"""The script that brings Wi-Fi back, against a stand-in for `nmcli`, since there is no radio."""

import os
import subprocess

import pytest

from tests.firmware_cfg.boards import provision, write_text

NMCLI = """#!/bin/sh
case "$*" in
"-g RUNNING general") echo running ;;
"-g AUTOCONNECT-PRIORITY,TYPE,ACTIVE,AUTOCONNECT,UUID,NAME connection show") echo "$PROFILES" ;;
"-g 802-11-wireless.ssid connection show uuid "*) echo "-$6 .*" ;;
"-g SSID device wifi list") for uuid in $IN_RANGE; do echo "-$uuid .*"; done ;;
"connection up uuid "*) echo "$4"; [ "$4" != "$FAILING" ] ;;
*) echo "unexpected: $*" >&2 ;;
esac
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("board")
    provision(root, "--board", "pi-4")
    write_text(root, "fake/nmcli", NMCLI).chmod(0o755)
    return root


@pytest.mark.parametrize(
    ("active", "in_range", "failing", "tried"),
    [
        (None, "farm home manual", "", ["farm"]),
        (None, "farm home manual", "farm", ["farm", "home"]),
        (None, "home", "", ["home"]),
        (None, "manual", "", []),
        ("farm", "farm home", "", []),
        ("home", "farm home", "", ["farm"]),
        ("home", "home", "", []),
        ("manual", "home manual", "", []),
    ],
)
def test_it_tries_the_saved_networks_in_range_and_keeps_a_working_one(root, active, in_range, failing, tried):
    saved = [(0, "yes", "home", "Home\\: leafedge"), (100, "yes", "farm", "leafedge"), (5, "no", "manual", "Cafe")]
    profiles = ["0:802-3-ethernet:yes:yes:cable:Wired"] + [
        f"{priority}:802-11-wireless:{'yes' if uuid == active else 'no'}:{autoconnect}:{uuid}:{name}"
        for priority, autoconnect, uuid, name in saved
    ]
    environment = {"PROFILES": "\n".join(profiles), "IN_RANGE": in_range, "FAILING": failing}
    environment["PATH"] = f"{root / 'fake'}:{os.environ['PATH']}"
    result = subprocess.run(
        ["sh", root / "etc/leafedge/retry-wifi.sh"], env=environment, capture_output=True, text=True
    )
    assert (result.stdout.split(), result.stderr) == (tried, "")
