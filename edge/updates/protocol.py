"""An update as it lies on the broker: a signed manifest, and its content in chunks.

Under `leafedge/<target>/update/`, all retained:

    <slot>              the manifest. A slot holds one, so a model never displaces settings or advice
    <slot>/<id>         how many chunks there are, so that they can be cleared without being fetched
    <slot>/<id>/<n>     a chunk. Each is compressed alone, which bounds what any message can unpack to
"""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.errors import LeafedgeError
from edge.mqtt.topics import topic
from edge.updates.keys import SigningKey, is_signed

FORMAT = 1
Slot = Literal["model", "settings", "advice"]
MAX_BYTES: dict[Slot, int] = {"model": 64 << 20, "settings": 1 << 16, "advice": 1 << 17}
SMALLEST_CHUNK, LARGEST_CHUNK = 1 << 10, 1 << 17
Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Version = Annotated[int, Meta(ge=0, lt=1 << 53)]

_MAX_MANIFEST = 1 << 15
_PURPOSE = b"leafedge update\n"
"""Signed ahead of a manifest, so that nothing else that the key has signed can pass for one."""


class UpdateError(LeafedgeError):
    """An update cannot be sent, or must not be taken."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    target: str
    slot: Slot
    version: Version
    sha256: Digest
    size: Annotated[int, Meta(ge=0)]
    chunk: Annotated[int, Meta(ge=SMALLEST_CHUNK, le=LARGEST_CHUNK)]
    """How many bytes of the content each chunk unpacks to."""
    undoes: tuple[Digest, ...] = ()
    """Makes it a rollback. Naming the models keeps a device that never took them from going back too far."""

    @property
    def chunks(self) -> int:
        return -(-self.size // self.chunk)


class _Envelope(msgspec.Struct, frozen=True):
    manifest: msgspec.Raw
    signature: bytes = b""


class _Format(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Update:
    """A manifest with its signature. Reading one proves nothing: ask `is_signed_by`."""

    manifest: Manifest
    payload: bytes

    @classmethod
    def sign(cls, manifest: Manifest, key: SigningKey) -> "Update":
        text = msgspec.json.encode(manifest)
        return cls(manifest, msgspec.json.encode(_Envelope(msgspec.Raw(text), key.sign(_PURPOSE + text))))

    @classmethod
    def read(cls, payload: bytes) -> "Update":
        if len(payload) > _MAX_MANIFEST:
            raise UpdateError("its manifest is too large")
        try:
            text = msgspec.json.decode(payload, type=_Envelope).manifest
            if (found := msgspec.json.decode(text, type=_Format).format) != FORMAT:
                raise UpdateError(f"it has format {found}, and this leafedge reads {FORMAT}; upgrade leafedge")
            return cls(msgspec.json.decode(text, type=Manifest), payload)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise UpdateError("it is not a signed manifest; send it with `leafedge ship`") from None

    def is_signed_by(self, public: bytes) -> bool:
        envelope = msgspec.json.decode(self.payload, type=_Envelope)
        return is_signed(public, _PURPOSE + bytes(envelope.manifest), envelope.signature)

    @property
    def id(self) -> str:
        return update_id(self.payload)

    @property
    def topic(self) -> str:
        return update_topic(self.manifest.target, self.manifest.slot)

    @property
    def content_topic(self) -> str:
        return f"{self.topic}/{self.id}"


def update_topic(target: str, *levels: str) -> str:
    return topic(target, "update", *levels)


def update_id(payload: bytes) -> str:
    return digest(payload)[:16]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
