"""A main board's access point, and a joined board's connection to it, as NetworkManager profiles."""

import re

from edge.errors import ConfigError
from firmware_cfg.provision.plan import PRIVATE_MODE, SECRETS_DIR, Plan
from firmware_cfg.provision.record import WifiNetwork

ACCESS_POINT_ADDRESS = "10.42.0.1"
_PROFILE_FILE = "etc/NetworkManager/system-connections/leafedge.nmconnection"
WIFI_PASSWORD_NAME = "wifi"
MAX_SSID_BYTES = 32
ACCESS_POINT_CHANNEL = 6
"""Allowed in every country. Left to itself, NetworkManager may choose 13, which phones made for the US cannot see."""


def plan_wifi(plan: Plan, network: WifiNetwork, *, is_access_point: bool) -> None:
    """Plan the profile that serves or joins a network, and the radio's regulatory domain."""
    password = plan.ensure_password(WIFI_PASSWORD_NAME)
    if not (0 < len(network.ssid.encode(errors="replace")) <= MAX_SSID_BYTES and network.ssid.isprintable()):
        raise ConfigError(f"{network.ssid!r} cannot name a Wi-Fi network; use 1 to {MAX_SSID_BYTES} bytes of text")
    if not re.fullmatch("[A-Z]{2}", network.country):
        raise ConfigError("an access point needs --country with the two letters of yours, like KE, for legal channels")
    if not re.fullmatch("[ -~]{8,63}", password):
        password_file = plan.locate(f"{SECRETS_DIR}/{WIFI_PASSWORD_NAME}")
        raise ConfigError(f"{password_file}: a Wi-Fi password is 8 to 63 ASCII characters")
    # The name is written as a list of bytes, so that none of its characters can be read as the profile's syntax.
    ssid = "".join(f"{byte};" for byte in network.ssid.encode())
    psk = password.replace("\\", "\\\\").replace(" ", "\\s")
    radio = f"mode=ap\nband=bg\nchannel={ACCESS_POINT_CHANNEL}" if is_access_point else "mode=infrastructure"
    addresses = f"method=shared\naddress1={ACCESS_POINT_ADDRESS}/24" if is_access_point else "method=auto"
    plan.add_generated(
        _PROFILE_FILE,
        f"""[connection]
id=leafedge
type=wifi
autoconnect-priority=100
# 0 is for ever, except after a dropped handshake, which leafedge-wifi-retry.service makes up for.
autoconnect-retries=0

[wifi]
ssid={ssid}
{radio}
# 2 is off: a dozing radio misses commands.
powersave=2

[wifi-security]
key-mgmt=wpa-psk
proto=rsn;
pairwise=ccmp;
group=ccmp;
# 1 is off, since not every board's radio can protect management frames as an access point.
pmf=1
psk={psk}

[ipv4]
{addresses}

[ipv6]
method=disabled
""",
        PRIVATE_MODE,
    )
    plan.add_generated("etc/modprobe.d/leafedge.conf", f"options cfg80211 ieee80211_regdom={network.country}\n")
