"""The format of an update on the broker: a signed manifest, and the content in compressed chunks.

All its messages are retained, under `leafedge/<target>/update/`:

    <slot>              The manifest. Each slot holds one, so a model never displaces settings or advice.
    <slot>/<id>         The number of chunks, so that they can be cleared without being fetched.
    <slot>/<id>/<n>     A chunk. Each is compressed alone, which bounds the size that any message can unpack to.
"""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.errors import LeafedgeError
from edge.mqtt.health import Digest, Slot, UpdateOutcome, UpdateStatus, Version
from edge.mqtt.topics import topic
from edge.system.versioned import NewerFormatError, decode_versioned
from edge.updates.keys import SigningKey, verify_signature

MANIFEST_FORMAT = 1
SLOTS: tuple[Slot, ...] = ("model", "settings", "advice")
MAX_CONTENT_BYTES: dict[Slot, int] = {"model": 64 << 20, "settings": 1 << 16, "advice": 1 << 17}
MIN_CHUNK_BYTES = 1 << 10
MAX_CHUNK_BYTES = 1 << 17
MAX_MANIFEST_BYTES = 1 << 15
_SIGNATURE_PREFIX = b"leafedge update\n"
"""Domain separation: it is signed ahead of a manifest, so that nothing else signed by the key can pass for one."""


class UpdateError(LeafedgeError):
    """An update cannot be sent, or must not be installed."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """The signed description of an update: who it is for, its version, and the size and hash of its content."""

    format: Literal[1] = 1
    target: str
    """A device's name, or `EVERY_DEVICE`."""
    slot: Slot
    version: Version
    sha256: Digest
    size: Annotated[int, Meta(ge=0)]
    chunk: Annotated[int, Meta(ge=MIN_CHUNK_BYTES, le=MAX_CHUNK_BYTES)]
    """How many bytes of the content each chunk unpacks to."""
    undoes: tuple[Digest, ...] = ()
    """The models that a rollback undoes. Naming them keeps a device that never took them from going back too far."""

    @property
    def chunk_count(self) -> int:
        return (self.size + self.chunk - 1) // self.chunk

    @property
    def is_rollback(self) -> bool:
        return bool(self.undoes)


class _SignedManifest(msgspec.Struct, frozen=True):
    manifest: msgspec.Raw
    signature: bytes = b""


@dataclass(frozen=True)
class Update:
    """A manifest, and the signed MQTT payload that carries it."""

    manifest: Manifest
    payload: bytes

    @classmethod
    def sign(cls, manifest: Manifest, key: SigningKey) -> "Update":
        encoded = msgspec.json.encode(manifest)
        signed = _SignedManifest(msgspec.Raw(encoded), key.sign(_SIGNATURE_PREFIX + encoded))
        return cls(manifest, msgspec.json.encode(signed))

    @classmethod
    def decode(cls, payload: bytes) -> "Update":
        """Parse a payload without checking its signature: call `is_signed_by` before trusting the result."""
        if len(payload) > MAX_MANIFEST_BYTES:
            raise UpdateError("its manifest is too large")
        try:
            encoded = bytes(msgspec.json.decode(payload, type=_SignedManifest).manifest)
            return cls(decode_versioned(encoded, Manifest, newest=MANIFEST_FORMAT), payload)
        except NewerFormatError as error:
            raise UpdateError(
                f"it has format {error.found}, and this leafedge reads {MANIFEST_FORMAT}; upgrade leafedge"
            ) from None
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise UpdateError("it is not a signed manifest; send it with `leafedge ship`") from None

    def is_signed_by(self, public_key: bytes) -> bool:
        signed = msgspec.json.decode(self.payload, type=_SignedManifest)
        return verify_signature(public_key, _SIGNATURE_PREFIX + bytes(signed.manifest), signed.signature)

    def make_outcome(self, status: UpdateStatus, detail: str = "") -> UpdateOutcome:
        """Return the entry that reports this update's status in a device's health."""
        manifest = self.manifest
        return UpdateOutcome(
            id=self.id,
            target=manifest.target,
            slot=manifest.slot,
            version=manifest.version,
            status=status,
            detail=detail,
        )

    @property
    def id(self) -> str:
        return compute_update_id(self.payload)

    @property
    def topic(self) -> str:
        return update_topic(self.manifest.target, self.manifest.slot)

    @property
    def content_topic(self) -> str:
        """The topic that holds the number of chunks. The chunks lie one level below it."""
        return f"{self.topic}/{self.id}"


def update_topic(target: str, *levels: str) -> str:
    return topic(target, "update", *levels)


def compute_update_id(payload: bytes) -> str:
    return compute_sha256(payload)[:16]


def compute_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
