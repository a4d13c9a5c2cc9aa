"""The Ed25519 keys that sign and verify updates, in PEM format.

`cryptography` is imported on use, so that a device spends memory on it only once it has a new update to verify.
"""

import hashlib
import os
from pathlib import Path

from edge.errors import ConfigError


class SigningKey:
    """A private key. `sign(message)` returns a signature, and `public` is the public key in PEM."""

    def __init__(self, pem: bytes, name: str = "the signing key") -> None:
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key

        try:
            key = load_pem_private_key(pem, None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise ConfigError(
                f"{name}: not an Ed25519 private key in PEM with no passphrase; "
                "give the private half, or make a pair with `leafedge ship --new-key FILE`"
            )
        self.sign = key.sign
        self.public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def generate_private_key() -> bytes:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    return Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def write_key_pair(path: Path) -> Path:
    """Save a new private key that only its owner may read, and its public key beside it. Return the latter's path."""
    public_path = path.with_name(f"{path.name}.pub")
    if path.exists() or public_path.exists():
        raise ConfigError(f"{path}: it or its .pub exists, and devices may rely on that key; choose another name")
    private_key = generate_private_key()
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(private_key)
    public_path.write_bytes(SigningKey(private_key).public)
    return public_path


def read_signing_key(path: Path) -> SigningKey:
    return SigningKey(path.read_bytes(), str(path))


def read_public_key(path: Path) -> bytes:
    """Read a device's `update_key`. It is not parsed here, since that would load `cryptography`."""
    try:
        public_key = path.read_bytes()
    except OSError as error:
        raise ConfigError(f"update_key {path}: {error.strerror}") from None
    if b"BEGIN PUBLIC KEY" not in public_key:
        raise ConfigError(f"update_key {path}: not a public key in PEM")
    return public_key


def verify_signature(public_key: bytes, message: bytes, signature: bytes) -> bool:
    """Return whether the signature is valid. It never is if `public_key` is not an Ed25519 key."""
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    try:
        key = load_pem_public_key(public_key)
        if not isinstance(key, Ed25519PublicKey):
            return False
        key.verify(signature, message)
    except (InvalidSignature, UnsupportedAlgorithm, ValueError):
        return False
    return True


def compute_fingerprint(public_key: bytes) -> str:
    """Return a short hash of a public key. White space is ignored, so other line endings give the same one."""
    return hashlib.sha256(b"".join(public_key.split())).hexdigest()[:16]
