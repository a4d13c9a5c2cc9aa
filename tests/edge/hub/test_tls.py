import ssl
from contextlib import closing
from datetime import datetime
from http.client import HTTPSConnection

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from edge.config.hub import HubTlsConfig
from edge.errors import ConfigError
from edge.hub.invitation import create_invitation_text
from edge.hub.tls import load_server_context, read_certified_hosts
from tests.edge.hub.helpers import LAN, hub_in_thread


def write_certificate(folder, name):
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name.from_rfc4514_string("CN=farm")
    draft = x509.CertificateBuilder(subject, subject, key.public_key(), 1, datetime(2020, 1, 1), datetime(2120, 1, 1))
    hosts = x509.SubjectAlternativeName([x509.DNSName("*.farm.example"), x509.DNSName("farm.example")])
    certificate = draft.add_extension(hosts, False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    config = HubTlsConfig(certificate=folder / f"{name}.pem", key=folder / f"{name}.key")
    config.certificate.write_bytes(certificate.public_bytes(pem))
    config.key.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return config


def test_phone_pairs_over_https_at_the_certificates_name(tmp_path, broker):
    tls = write_certificate(tmp_path, "hub")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(tls.certificate)
    context.check_hostname = False
    with hub_in_thread(tmp_path, broker.port, host=LAN, tls=tls) as hub:
        invitation = hub.call_in_loop(lambda hub: create_invitation_text(hub.config, hub.stores.pairing))
        code = invitation.partition(f"open https://farm.example:{hub.hub.port}/#/pair/")[2].split()[0]
        with closing(HTTPSConnection(LAN, hub.hub.port, context=context)) as phone:
            phone.request("POST", "/pair", f'{{"code": "{code}"}}', {"Host": "farm.example", "X-Leafedge": "1"})
            assert "Secure" in phone.getresponse().headers["Set-Cookie"]


def test_unusable_files_are_config_mistakes(tmp_path):
    first, second = write_certificate(tmp_path, "first"), write_certificate(tmp_path, "second")
    with pytest.raises(ConfigError, match="its own key"):
        load_server_context(HubTlsConfig(certificate=first.certificate, key=second.key))
    with pytest.raises(ConfigError, match="No such file"):
        load_server_context(HubTlsConfig(certificate=first.certificate, key=tmp_path / "missing"))
    with pytest.raises(ConfigError, match="PEM certificate"):
        read_certified_hosts(HubTlsConfig(certificate=first.key, key=first.key))
