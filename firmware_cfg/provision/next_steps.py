"""What to tell the owner of a board that has just been provisioned."""

from firmware_cfg.provision import wifi
from firmware_cfg.provision.boards import BOOT_CONFIG
from firmware_cfg.provision.changes import Change
from firmware_cfg.provision.plan import SECRETS, Plan
from firmware_cfg.provision.record import Setup
from firmware_cfg.provision.services import PROGRAM

_READ_AT_BOOT = ("boot/", "etc/systemd/system.conf.d/", "etc/modprobe.d/", "etc/NetworkManager/")


def next_steps(plan: Plan, setup: Setup, changes: list[Change]) -> list[str]:
    actions = {change.path: change.action for change in changes if change.action != "keep"}
    broker = "its own broker" if setup.role == "main" else f"the broker at {setup.host}"
    notes = [f"Set up as {setup.board}, with {broker} on port {setup.port}."]
    if not plan.live and not (plan.root / PROGRAM.lstrip("/")).exists():
        notes.append(f"{plan.root} has no {PROGRAM} yet: run firmware_cfg/install.sh in it, or on the board.")
    if actions.get(BOOT_CONFIG) == "create":
        notes.append(
            f"/{BOOT_CONFIG} was not there. If the boot partition is not mounted, mount it and run this again."
        )
    if setup.wifi and setup.role == "joined":
        notes.append(f"From the next boot it prefers the main board's Wi-Fi network, {setup.wifi.ssid!r}.")
    elif setup.wifi:
        notes.append(
            f"From the next boot its Wi-Fi serves the network {setup.wifi.ssid!r} and joins no other. "
            f"The board is {wifi.ADDRESS} there. Note the password: {plan.secret(wifi.SECRET)}"
        )
    if setup.role == "main":
        notes.append(f"MQTT apps log in as phone, Home Assistant as home-assistant. Their passwords are in /{SECRETS}.")
    if plan.live and any(path.startswith(_READ_AT_BOOT) for path in actions):
        notes.append("Some settings need a reboot: sudo reboot")
    if not setup.hub_only:
        notes.append("Check the camera and the rest: sudo leafedge doctor")
    if setup.has_hub:
        notes.append("Show the QR code that lets a phone open the page: sudo leafedge pair")
    return notes
