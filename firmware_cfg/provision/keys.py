"""The key that a fleet's updates are signed with."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from edge.errors import ConfigError
from edge.updates.keys import SigningKey, generate_keys
from firmware_cfg.provision.plan import ETC, PRIVATE, SECRETS, Plan

PUBLIC_KEY, SIGNING_KEY = f"{ETC}/update-key.pem", f"{SECRETS}/signing-key.pem"


def plan_keys(plan: Plan) -> None:
    """Make a pair, unless the board has a public key: its fleet would refuse updates signed with a new one."""
    if plan.read(PUBLIC_KEY) is None:
        private = plan.read(SIGNING_KEY) or generate_keys()[0]
        plan.give(SIGNING_KEY, private, PRIVATE)
        plan.give(PUBLIC_KEY, SigningKey(private, str(plan.locate(SIGNING_KEY))).public)


def install_public_key(plan: Plan, pem: bytes, source: Path) -> None:
    try:
        usable = b"PRIVATE" not in pem and isinstance(load_pem_public_key(pem), Ed25519PublicKey)
    except (ValueError, UnsupportedAlgorithm):
        usable = False
    if not usable:
        raise ConfigError(f"{source}: holds no Ed25519 public key; `leafedge ship --new-key FILE` makes FILE.pub")
    plan.give(PUBLIC_KEY, pem)
