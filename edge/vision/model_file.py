"""A model is one file: a standard `.tflite` with a ZIP after it, which holds the card.

Interpreters ignore the ZIP, as they do the label files of TFLite's own metadata.
"""

import io
import os
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from edge.errors import ModelError
from edge.vision.card import FORMAT, ModelCard

BUNDLED = Path(__file__).parent.parent / "models"
DEFAULT_MODEL = "beans"
MAX_BYTES = 256 << 20
_CARD, _LABELS, _CHECKSUM = "card.json", "labels.txt", "network.crc32"
_FAMILIARITY, _EDGETPU = "familiarity.npy", "edgetpu.tflite"


class _Version(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class ModelFile:
    network: bytes = field(repr=False)
    """The flatbuffer for the CPU."""
    card: ModelCard
    familiarity: bytes = field(default=b"", repr=False)
    """What the crop looks like to the network."""
    edgetpu: bytes = field(default=b"", repr=False)
    """The same network compiled for an Edge TPU, if it was."""

    def to_bytes(self) -> bytes:
        members = {
            _CARD: msgspec.json.format(msgspec.json.encode(self.card)),
            _LABELS: "".join(f"{label}\n" for label in self.card.task.labels).encode(),
            _CHECKSUM: _checksum(self.network),
            _FAMILIARITY: self.familiarity,
            _EDGETPU: self.edgetpu,
        }
        packed = io.BytesIO(self.network)
        with zipfile.ZipFile(packed, "a") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "the model") -> "ModelFile":
        if content[4:8] != b"TFL3":
            raise ModelError(f"{name}: not a .tflite file; make one with `leafedge convert`")
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError("its card is too large")
                card = _decode_card(archive.read(_CARD), name)
                network = content[: archive.infolist()[0].header_offset]
                if archive.read(_CHECKSUM) != _checksum(network):
                    raise ValueError("its checksum is wrong")
                return cls(network, card, archive.read(_FAMILIARITY), archive.read(_EDGETPU))
        except (zipfile.BadZipFile, KeyError):
            raise ModelError(
                f"{name}: has no readable leafedge card, so it is cut short or was made by another tool; "
                "copy it again, or make one with `leafedge convert`"
            ) from None
        except (ValueError, EOFError, RuntimeError, zlib.error) as error:
            raise ModelError(f"{name}: damaged ({error}); copy it again") from None


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.tflite"))


def load_model(model: str | os.PathLike[str]) -> ModelFile:
    """Read a bundled model by its name, or any other by its path."""
    bundled = isinstance(model, str) and model.lower() in bundled_names()
    path = BUNDLED / f"{str(model).lower()}.tflite" if bundled else Path(model)
    if path.is_dir():
        raise ModelError(f"{path}: a folder; if it is a training run, `leafedge convert` makes a model of it")
    if not path.is_file():
        raise ModelError(f"{path}: no such model; give a .tflite file or one of {', '.join(bundled_names())}")
    if path.stat().st_size > MAX_BYTES:
        raise ModelError(f"{path}: over {MAX_BYTES >> 20} MB, too large for a device model")
    return ModelFile.from_bytes(path.read_bytes(), str(path))


def _decode_card(text: bytes, name: str) -> ModelCard:
    version = msgspec.json.decode(text, type=_Version).format
    if version > FORMAT:
        raise ModelError(f"{name}: has format {version}, and this leafedge reads up to {FORMAT}; upgrade leafedge")
    return msgspec.json.decode(text, type=ModelCard)


def _checksum(network: bytes) -> bytes:
    return b"%08x" % zlib.crc32(network)
