"""The farm's certificate authority, and the one certificate that it signs, which is the broker's.

Both are valid from 1970 to 9999, because a board may have no true clock, and nobody visits it to renew anything.
"""

import ipaddress
import ssl
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from edge.errors import ConfigError
from firmware_cfg.provision.plan import CONFIG_DIR, PRIVATE_MODE, SECRETS_DIR, Plan

CA_FILE = f"{CONFIG_DIR}/farm-ca.pem"
CA_KEY_FILE = f"{SECRETS_DIR}/farm-ca-key.pem"
BROKER_CERTIFICATE_FILE = "etc/mosquitto/certs/leafedge.pem"
"""The broker's key and its certificate, in one file so that a power cut cannot leave a pair that does not match."""
MAX_CA_BYTES = 1_000_000
_VALID_FROM = datetime(1970, 1, 1)
_VALID_UNTIL = datetime(9999, 12, 31, 23, 59, 59)  # RFC 5280's date for a certificate that never expires.


def plan_farm_certificates(plan: Plan, hosts: Iterable[str]) -> None:
    """Plan the authority, and a broker's certificate that names `hosts`. Those that are already right are kept."""
    ca_key = _plan_ca_key(plan)
    ca_name = _make_name(f"leafedge farm {x509.SubjectKeyIdentifier.from_public_key(ca_key.public_key()).digest.hex()}")
    if not _is_signed_by(_parse_certificate(plan.read(CA_FILE)), ca_key):
        # Its name follows from its key, so boards that hold an earlier copy of it need no new one.
        draft = _draft_certificate(ca_name, ca_key, ca_name, ca_key, is_ca=True)
        plan.add_owned(CA_FILE, _sign(draft, ca_key))

    names = x509.SubjectAlternativeName([_make_alternative_name(host) for host in sorted(set(hosts))])
    pem = plan.read(BROKER_CERTIFICATE_FILE) or b""
    certificate = _parse_certificate(pem)
    if not (certificate and _is_signed_by(certificate, ca_key) and _has_extension(certificate, names)):
        key = ec.generate_private_key(ec.SECP256R1())
        draft = _draft_certificate(_make_name("leafedge broker"), key, ca_name, ca_key, is_ca=False)
        draft = draft.add_extension(names, critical=False)
        draft = draft.add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        pem = _encode_key(key) + _sign(draft, ca_key)
    plan.add_generated(BROKER_CERTIFICATE_FILE, pem.decode(errors="replace"), PRIVATE_MODE)


def plan_trusted_ca(plan: Plan, pem: bytes, source: Path) -> None:
    """Plan the authority of a broker that is not this board's. `pem` comes from the file `source`."""
    problem = f"{source}: holds no certificate authority; it must be PEM of up to 1 MB, with no private key in it"
    if len(pem) > MAX_CA_BYTES or b"PRIVATE KEY" in pem:
        raise ConfigError(problem)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem.decode("ascii", errors="ignore"))
    except (ssl.SSLError, ValueError):
        raise ConfigError(problem) from None
    plan.add_owned(CA_FILE, pem)


def _plan_ca_key(plan: Plan) -> ec.EllipticCurvePrivateKey:
    """Return the authority's key. A new one is made only if there is no authority, since every device must rejoin."""
    pem = plan.read(CA_KEY_FILE)
    if pem is None and plan.read(CA_FILE) is None:
        pem = _encode_key(ec.generate_private_key(ec.SECP256R1()))
        plan.add_owned(CA_KEY_FILE, pem, PRIVATE_MODE)
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = serialization.load_pem_private_key(pem or b"", password=None)
        if isinstance(key, ec.EllipticCurvePrivateKey):
            return key
    raise ConfigError(
        f"{plan.locate(CA_KEY_FILE)}: missing or damaged; restore it from a backup, "
        f"or delete it and {plan.locate(CA_FILE)} and join every device again"
    )


def _draft_certificate(
    name: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    ca_name: x509.Name,
    ca_key: ec.EllipticCurvePrivateKey,
    *,
    is_ca: bool,
) -> x509.CertificateBuilder:
    """Draft a certificate with the extensions that strict clients, such as Home Assistant's Python, insist on."""
    usage = x509.KeyUsage(
        digital_signature=not is_ca,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=is_ca,
        crl_sign=is_ca,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder(ca_name, name, key.public_key(), x509.random_serial_number(), _VALID_FROM, _VALID_UNTIL)
        .add_extension(x509.BasicConstraints(ca=is_ca, path_length=0 if is_ca else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()), critical=False)
    )


def _sign(draft: x509.CertificateBuilder, ca_key: ec.EllipticCurvePrivateKey) -> bytes:
    return draft.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def _encode_key(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def _make_name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _make_alternative_name(host: str) -> x509.GeneralName:
    with suppress(ValueError):
        return x509.IPAddress(ipaddress.ip_address(host))
    try:
        return x509.DNSName(host.rstrip(".").encode("idna").decode())
    except UnicodeError:
        raise ConfigError(f"{host!r} cannot be named in a certificate; use another name or an address") from None


def _parse_certificate(pem: bytes | None) -> x509.Certificate | None:
    try:
        return x509.load_pem_x509_certificate(pem or b"")
    except ValueError:
        return None


def _has_extension(certificate: x509.Certificate, value: x509.ExtensionType) -> bool:
    return any(extension.value == value for extension in certificate.extensions)


def _is_signed_by(certificate: x509.Certificate | None, ca_key: ec.EllipticCurvePrivateKey) -> bool:
    if certificate is None:
        return False
    try:
        ca_key.public_key().verify(certificate.signature, certificate.tbs_certificate_bytes, ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        return False
    return True
