"""A main board's access point, and a joined board's connection to it, as NetworkManager profiles."""

import re

from edge.errors import ConfigError
from firmware_cfg.provision.plan import PRIVATE, SECRETS, Plan
from firmware_cfg.provision.record import Network

ADDRESS = "10.42.0.1"
PROFILE = "etc/NetworkManager/system-connections/leafedge.nmconnection"
SECRET = "wifi"


def plan_wifi(plan: Plan, network: Network, *, serving: bool) -> None:
    password = plan.secret(SECRET)
    if not (0 < len(network.ssid.encode(errors="replace")) <= 32 and network.ssid.isprintable()):
        raise ConfigError(f"{network.ssid!r} cannot name a Wi-Fi network; use 1 to 32 bytes of text")
    if not re.fullmatch("[A-Z]{2}", network.country):
        raise ConfigError("an access point needs --country with the two letters of yours, like KE, for legal channels")
    if not re.fullmatch("[ -~]{8,63}", password):
        raise ConfigError(f"{plan.locate(f'{SECRETS}/{SECRET}')}: a Wi-Fi password is 8 to 63 ASCII characters")
    # As a list of bytes, any name stays a name.
    ssid = "".join(f"{byte};" for byte in network.ssid.encode())
    psk = password.replace("\\", "\\\\").replace(" ", "\\s")
    radio = "mode=ap\nband=bg" if serving else "mode=infrastructure"
    addresses = f"method=shared\naddress1={ADDRESS}/24" if serving else "method=auto"
    plan.generate(
        PROFILE,
        f"""[connection]
id=leafedge
type=wifi
autoconnect-priority=100
# 0 is for ever.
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
        PRIVATE,
    )
    plan.generate("etc/modprobe.d/leafedge.conf", f"options cfg80211 ieee80211_regdom={network.country}\n")
