"""Pairing from a terminal, beside a running hub."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager

from edge.config.device import HubConfig
from edge.errors import ConfigError
from edge.hub.mdns import Invitation, lan_addresses
from edge.hub.pairing import CODE_MINUTES, PHONES, Pairing
from edge.hub.storage.database import Database


@contextmanager
def visiting(config: HubConfig) -> Iterator[Pairing]:
    with closing(Database(config.state_dir, PHONES, guest=True)) as database:
        yield Pairing(database)


def invitation_text(config: HubConfig, pairing: Pairing, name: str = "") -> str:
    """A new code, as a QR code and in words."""
    if not config.hub.lan:
        raise ConfigError("the hub serves only this computer; set `hub: {host: 0.0.0.0}` in its config and restart it")
    if not (addresses := lan_addresses(config.hub.host)):
        raise ConfigError("this computer is on no network; join the Wi-Fi that the phone uses")
    hub_name, port = pairing.whereabouts
    port = port or config.hub.port
    invitation, qr = Invitation(pairing.invite(name), addresses[0], port, hub_name), io.StringIO()
    invitation.qr.terminal(qr, compact=True, border=3)
    others = "".join(f", http://{address}:{port}/" for address in addresses[1:])
    return (
        f"{qr.getvalue()}Scan this with a phone on the same network, or open {invitation.link}\n"
        f"Or type the code {invitation.code} at {invitation.page}{others} or http://{hub_name}.local:{port}/\n"
        f"It pairs one phone, within {CODE_MINUTES} minutes."
    )
