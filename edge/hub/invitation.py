"""An invitation to pair a phone: a one-time code with the hub's address, as a link, a QR code or terminal text."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import segno

from edge.config.device import HubConfig
from edge.config.hub import LOOPBACK_HOSTS, HubServerConfig
from edge.errors import ConfigError
from edge.hub.mdns import find_lan_addresses
from edge.hub.pairing import CODE_LIFETIME_MINUTES, PairingStore
from edge.hub.tls import read_certified_hosts


@dataclass(frozen=True)
class Invitation:
    code: str
    page_url: str
    hub_name: str | None
    """The `.local` name that the phone should move to, if it may."""

    @property
    def link(self) -> str:
        """The link that pairs a phone.

        Any phone can open an IP address, and one that can resolve the hub's name moves to that before it pairs.
        The code is in the fragment, which browsers do not send, so a link preview does not use it up.
        """
        link = f"{self.page_url}#/pair/{self.code}"
        return f"{link}/{self.hub_name}" if self.hub_name else link

    @property
    def qr_code(self) -> segno.QRCode:
        return segno.make_qr(self.link)


def list_page_urls(config: HubServerConfig, addresses: Sequence[str], hub_name: str, port: int) -> list[str]:
    """Return the URLs at which a phone can open the page, with the one that is surest to work first.

    Over HTTPS a phone accepts only the hosts that the certificate is for. A wildcard names none, so an alias must.
    """
    hosts = [*addresses, f"{hub_name}.local"]
    if config.tls:
        certified = [host for host in read_certified_hosts(config.tls) if host not in LOOPBACK_HOSTS]
        hosts = certified or [*config.aliases] or hosts
    return [f"{config.scheme}://{host}:{port}/" for host in hosts]


def make_invitation(
    config: HubServerConfig, code: str, addresses: Sequence[str], hub_name: str, port: int
) -> Invitation:
    page_url, *_ = list_page_urls(config, addresses, hub_name, port)
    return Invitation(code, page_url, None if config.tls else hub_name)


def create_invitation_text(config: HubConfig, pairing: PairingStore, phone_name: str = "") -> str:
    """Create a pairing code, and return it as a QR code with instructions, for a terminal."""
    if not config.hub.lan:
        raise ConfigError("the hub serves only this computer; set `hub: {host: 0.0.0.0}` in its config and restart it")
    addresses = find_lan_addresses(config.hub.host)
    if not addresses:
        raise ConfigError("this computer is on no network; join the Wi-Fi that the phone uses")
    hub_name, last_port = pairing.load_hub_endpoint()
    port = last_port or config.hub.port
    invitation = make_invitation(config.hub, pairing.create_code(phone_name), addresses, hub_name, port)
    qr_text = io.StringIO()
    invitation.qr_code.terminal(qr_text, compact=True, border=3)
    return (
        f"{qr_text.getvalue()}Scan this with a phone on the same network, or open {invitation.link}\n"
        f"Or type the code {invitation.code} at {' or '.join(list_page_urls(config.hub, addresses, hub_name, port))}\n"
        f"It pairs one phone, within {CODE_LIFETIME_MINUTES} minutes."
    )
