"""The format of an update on the broker: a signed manifest, and the content in compressed chunks.

All its messages are retained, under `leafedge/<target>/update/`:

    <slot>              The manifest. Each slot holds one, so a model never displaces settings or advice.
    <slot>-<crop key>   The same for a model or a trial that is sent to all, so that each crop has a slot of its own.
    <slot>/<id>         The number of chunks, so that they can be cleared without being fetched.
    <slot>/<id>/<n>     A chunk. Each is compressed alone, which bounds the size that any message can unpack to.

Release 0.2.0 takes any model in the plain `model` slot whatever its crop, ignores the other topics and fields, and
refuses a manifest of format 2. So format 2 marks an update that needs a check which that release does not make.
"""

import hashlib
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from edge.advice.spelling import normalise_crop
from edge.errors import LeafedgeError
from edge.mqtt.health import Digest, Slot, UpdateOutcome, UpdateStatus, Version
from edge.mqtt.topics import topic
from edge.system.versioned import NewerFormatError, decode_versioned
from edge.updates.crops import ModelInfo
from edge.updates.keys import SigningKey, verify_signature

MANIFEST_FORMAT = 2
UpdateSlot = Literal["model", "trial", "settings", "advice", "reset"]
SLOTS: tuple[UpdateSlot, ...] = get_args(UpdateSlot)
MODEL_SLOTS = ("model", "trial")
REPORTED_SLOTS: dict[UpdateSlot, Slot] = {
    "model": "model",
    "trial": "model",
    "settings": "settings",
    "advice": "advice",
    "reset": "settings",
}
"""The slot that an outcome names. A reader of release 0.2.0 rejects a health message that names any other."""
MAX_MODEL_BYTES = 64 << 20
MAX_CONTENT_BYTES: dict[UpdateSlot, int] = {
    "model": MAX_MODEL_BYTES,
    "trial": MAX_MODEL_BYTES,
    "settings": 1 << 16,
    "advice": 1 << 17,
    "reset": 0,
}
MAX_CROP_SLOTS = 32
"""How many models and trials for all devices may wait on the broker at once."""
MIN_CHUNK_BYTES = 1 << 10
MAX_CHUNK_BYTES = 1 << 17
MAX_MANIFEST_BYTES = 1 << 15
_MANIFEST_TOPIC = re.compile(topic("(?P<target>[^/]+)", "update", "(?P<slot>[a-z]+)(-[0-9a-f]{12})?"))
_SIGNATURE_PREFIX = b"leafedge update\n"
"""Domain separation: it is signed ahead of a manifest, so that nothing else signed by the key can pass for one."""


class UpdateError(LeafedgeError):
    """An update cannot be sent, or must not be installed."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """The signed description of an update: who it is for, its version, and the size and hash of its content."""

    format: Literal[1, 2] = 1
    target: str
    """A device's name, or `EVERY_DEVICE`."""
    slot: UpdateSlot
    version: Version
    sha256: Digest
    size: Annotated[int, Meta(ge=0)]
    chunk: Annotated[int, Meta(ge=MIN_CHUNK_BYTES, le=MAX_CHUNK_BYTES)]
    """How many bytes of the content each chunk unpacks to."""
    undoes: tuple[Digest, ...] = ()
    """The models that a rollback undoes. Naming them keeps a device that never took them from going back too far."""
    model: ModelInfo | None = None
    """The model that is shipped or rolled back. Release 0.2.0 does not send it."""
    crop_key: str = ""
    """The end of the topic's name, if the update is in one crop's own slot."""
    change_crop: bool = False
    """Whether a device of another crop may take the model."""

    @property
    def chunk_count(self) -> int:
        return (self.size + self.chunk - 1) // self.chunk

    @property
    def is_rollback(self) -> bool:
        return bool(self.undoes)

    @property
    def ends_trial(self) -> bool:
        return self.slot == "trial" and not self.size

    @property
    def has_model(self) -> bool:
        """Whether the content is a model, to install or to put on trial."""
        return self.slot in MODEL_SLOTS and not self.is_rollback and not self.ends_trial

    @property
    def topic(self) -> str:
        return update_topic(self.target, f"{self.slot}-{self.crop_key}" if self.crop_key else self.slot)

    def decompress_chunk(self, index: int, compressed: bytes) -> bytes:
        """Decompress a chunk, stopping one byte past its expected size in case it is a decompression bomb."""
        expected_size = min(self.chunk, self.size - index * self.chunk)
        decompressor = zlib.decompressobj()
        with suppress(zlib.error):
            content = decompressor.decompress(compressed, expected_size + 1)
            if decompressor.eof and len(content) == expected_size:
                return content
        raise UpdateError(f"its chunk {index} is damaged or too large; ship it again")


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
            slot=REPORTED_SLOTS[manifest.slot],
            version=manifest.version,
            status=status,
            detail=detail,
        )

    @property
    def id(self) -> str:
        return compute_update_id(self.payload)

    @property
    def topic(self) -> str:
        return self.manifest.topic

    @property
    def content_topic(self) -> str:
        """The topic that holds the number of chunks. The chunks lie one level below it."""
        return f"{self.topic}/{self.id}"


def update_topic(target: str, *levels: str) -> str:
    return topic(target, "update", *levels)


def parse_manifest_topic(name: str) -> tuple[str, UpdateSlot] | None:
    """Return the target and the slot of a manifest's topic, or None if it is another kind of topic."""
    match = _MANIFEST_TOPIC.fullmatch(name)
    return next(((match["target"], slot) for slot in SLOTS if slot == match["slot"]), None) if match else None


def compute_crop_key(model: ModelInfo) -> str:
    """Return the key of the slot for a model's crop. It covers the diseases, since two crops may share a name."""
    return compute_sha256(msgspec.json.encode([normalise_crop(model.crop), *sorted(model.normalised_diseases)]))[:12]


def compute_update_id(payload: bytes) -> str:
    return compute_sha256(payload)[:16]


def compute_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
