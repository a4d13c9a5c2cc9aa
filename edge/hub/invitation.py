"""An invitation to pair a phone: a one-time code with the hub's address, as a link, a QR code or terminal text."""

import io
from dataclasses import dataclass

import segno

from edge.config.device import HubConfig
from edge.errors import ConfigError
from edge.hub.mdns import find_lan_addresses
from edge.hub.pairing import CODE_LIFETIME_MINUTES, PairingStore


@dataclass(frozen=True)
class Invitation:
    code: str
    ip_address: str
    port: int
    hub_name: str

    @property
    def page_url(self) -> str:
        return f"http://{self.ip_address}:{self.port}/"

    @property
    def link(self) -> str:
        """The link that pairs a phone.

        Any phone can open the IP address, and one that can resolve the hub's name moves to that before it pairs.
        The code is in the fragment, which browsers do not send, so a link preview does not use it up.
        """
        return f"{self.page_url}#/pair/{self.code}/{self.hub_name}"

    @property
    def qr_code(self) -> segno.QRCode:
        return segno.make_qr(self.link)


def create_invitation_text(config: HubConfig, pairing: PairingStore, phone_name: str = "") -> str:
    """Create a pairing code, and return it as a QR code with instructions, for a terminal."""
    if not config.hub.lan:
        raise ConfigError("the hub serves only this computer; set `hub: {host: 0.0.0.0}` in its config and restart it")
    addresses = find_lan_addresses(config.hub.host)
    if not addresses:
        raise ConfigError("this computer is on no network; join the Wi-Fi that the phone uses")
    hub_name, last_port = pairing.load_hub_endpoint()
    port = last_port or config.hub.port
    invitation = Invitation(pairing.create_code(phone_name), addresses[0], port, hub_name)
    qr_text = io.StringIO()
    invitation.qr_code.terminal(qr_text, compact=True, border=3)
    urls = ", ".join(f"http://{address}:{port}/" for address in addresses)
    return (
        f"{qr_text.getvalue()}Scan this with a phone on the same network, or open {invitation.link}\n"
        f"Or type the code {invitation.code} at {urls} or http://{hub_name}.local:{port}/\n"
        f"It pairs one phone, within {CODE_LIFETIME_MINUTES} minutes."
    )
