"""Serving the page over HTTPS, with a certificate that the owner supplies."""

import ssl

from cryptography import x509

from edge.config.hub import HubTlsConfig
from edge.config.secrets import locate_secret
from edge.errors import ConfigError


def load_server_context(config: HubTlsConfig) -> ssl.SSLContext:
    """Raises `ConfigError` if the certificate or the key cannot be used."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # Given no password, OpenSSL would stop and ask at the terminal for that of an encrypted key.
        context.load_cert_chain(config.certificate, locate_secret("hub-key", config.key), password="")
    except ssl.SSLError:
        raise ConfigError("hub.tls: the files must be a PEM certificate and its own key, with no passphrase") from None
    except OSError as error:
        raise ConfigError(f"hub.tls: {error.strerror}; check {config.certificate} and {config.key}") from None
    return context


def read_certified_hosts(config: HubTlsConfig | None) -> list[str]:
    """Return the names and IPv4 addresses that the certificate is for, without wildcards. Raises `ConfigError`."""
    if not config:
        return []
    try:
        certificate = x509.load_pem_x509_certificate(config.certificate.read_bytes())
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except OSError as error:
        raise ConfigError(f"hub.tls.certificate: {config.certificate}: {error.strerror}") from None
    except (ValueError, x509.ExtensionNotFound):
        problem = "it must be a PEM certificate with a subjectAltName, which browsers require"
        raise ConfigError(f"hub.tls.certificate: {config.certificate}: {problem}") from None
    hosts = [*names.get_values_for_type(x509.DNSName), *map(str, names.get_values_for_type(x509.IPAddress))]
    return [host.lower() for host in hosts if "*" not in host and ":" not in host]
