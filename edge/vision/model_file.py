"""A model is one file: a standard `.tflite` with a ZIP after it, which holds the card.

Interpreters ignore the ZIP, as they do the label files of TFLite's own metadata.
"""

import io
import os
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from edge.config.models import BUNDLED_MODELS_DIR, Strictness, bundled_names
from edge.errors import ModelError
from edge.system.versioned import NewerFormatError, decode_versioned
from edge.vision.card import CARD_FORMAT, ModelCard, OodLimits
from edge.vision.labels import add_background_labels

MAX_MODEL_BYTES = 256 << 20

_OVERLAPPING_TILES = 6
_CARD_MEMBER = "card.json"
_LABELS_MEMBER = "labels.txt"
_CHECKSUM_MEMBER = "network.crc32"
_OOD_MEMBER = "familiarity.npy"
_EDGETPU_MEMBER = "edgetpu.tflite"


@dataclass(frozen=True)
class ModelFile:
    """The contents of a model file."""

    network: bytes = field(repr=False)
    """The flatbuffer for the CPU."""
    card: ModelCard
    ood_detector: bytes = field(default=b"", repr=False)
    """The stored out-of-distribution detector; empty until `convert` has fitted it."""
    edgetpu: bytes = field(default=b"", repr=False)
    """The same network compiled for an Edge TPU, if it was."""

    def with_card(self, **changes: object) -> "ModelFile":
        """Return a copy with these fields of its card changed."""
        return replace(self, card=msgspec.structs.replace(self.card, **changes))

    def to_bytes(self) -> bytes:
        members = {
            _CARD_MEMBER: msgspec.json.format(msgspec.json.encode(self.card)),
            _LABELS_MEMBER: "".join(f"{label}\n" for label in self.card.task.labels).encode(),
            _CHECKSUM_MEMBER: _checksum(self.network),
            _OOD_MEMBER: self.ood_detector,
            _EDGETPU_MEMBER: self.edgetpu,
        }
        packed = io.BytesIO(self.network)
        with zipfile.ZipFile(packed, "a") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "the model") -> "ModelFile":
        """Unpack a model file. Raises a `ModelError` that starts with `name` if it is foreign, damaged or too new."""
        if content[4:8] != b"TFL3":
            raise ModelError(f"{name}: not a .tflite file; make one with `leafedge convert`")
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
                    raise ValueError("its card is too large")
                card = decode_versioned(archive.read(_CARD_MEMBER), ModelCard, newest=CARD_FORMAT)
                if card.format == 1:
                    card = _complete_format_1(card)
                if card.format <= 2:
                    card = _complete_format_2(card)
                network = content[: archive.infolist()[0].header_offset]
                if archive.read(_CHECKSUM_MEMBER) != _checksum(network):
                    raise ValueError("its checksum is wrong")
                return cls(network, card, archive.read(_OOD_MEMBER), archive.read(_EDGETPU_MEMBER))
        except NewerFormatError as error:
            raise ModelError(f"{name}: {error}") from None
        except (zipfile.BadZipFile, KeyError):
            raise ModelError(
                f"{name}: has no readable leafedge card, so it is cut short or was made by another tool; "
                "copy it again, or make one with `leafedge convert`"
            ) from None
        except (ValueError, EOFError, RuntimeError, zlib.error) as error:
            raise ModelError(f"{name}: damaged ({error}); copy it again") from None


def load_model(model: str | os.PathLike[str]) -> ModelFile:
    """Read a bundled model by its name, or any other by its path."""
    path = Path(model)
    if isinstance(model, str) and model.lower() in bundled_names():
        path = BUNDLED_MODELS_DIR / f"{model.lower()}.tflite"
    if path.is_dir():
        raise ModelError(f"{path}: a folder; if it is a training run, `leafedge convert` makes a model of it")
    if not path.is_file():
        raise ModelError(f"{path}: no such model; give a .tflite file or one of {', '.join(bundled_names())}")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ModelError(f"{path}: over {MAX_MODEL_BYTES >> 20} MB, too large for a device model")
    return ModelFile.from_bytes(path.read_bytes(), str(path))


def _complete_format_1(card: ModelCard) -> ModelCard:
    """Add the background labels and the limits for each strictness. The doubt of format 1 is 1 minus the confidence."""
    limits: dict[Strictness, OodLimits] = {
        "lenient": OodLimits(distance=1.25, doubt=1.0, healthy_doubt=1.0),
        "normal": OodLimits(distance=1.0, doubt=1.0, healthy_doubt=1.0),
        "strict": OodLimits(distance=0.8, doubt=0.1, healthy_doubt=0.1),
    }
    checks = msgspec.structs.replace(card.checks, ood_limits=limits)
    return msgspec.structs.replace(card, task=add_background_labels(card.task), checks=checks)


def _complete_format_2(card: ModelCard) -> ModelCard:
    """Adapt the limits of a scan, which were fitted for overlapping tiles and had none for calling a frame healthy."""
    checks = card.checks
    checks = msgspec.structs.replace(checks, tile_overlap=_OVERLAPPING_TILES, max_healthy_margin=checks.max_tile_offset)
    return msgspec.structs.replace(card, checks=checks)


def _checksum(network: bytes) -> bytes:
    return b"%08x" % zlib.crc32(network)
