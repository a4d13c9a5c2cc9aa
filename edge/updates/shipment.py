"""What the operator asks to ship, read from its files and checked as a device will check it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge.updates.active_config import locate_model
from edge.updates.contents import validate_yaml_content
from edge.updates.crops import ModelInfo
from edge.updates.protocol import MAX_CONTENT_BYTES, MAX_MODEL_BYTES, UpdateError, UpdateSlot
from edge.vision.card import ModelCard
from edge.vision.model_file import load_model

ModelAction = Literal["install", "trial", "promote", "end-trial", "rollback"]


@dataclass(frozen=True)
class ModelContent:
    """A model file's own bytes. Packing it again could add what a device of an older release would misread."""

    content: bytes
    card: ModelCard

    @property
    def info(self) -> ModelInfo:
        return ModelInfo.from_card(self.card)


@dataclass(frozen=True, kw_only=True)
class Shipment:
    """The parts of one `leafedge ship`."""

    model: ModelContent | None = None
    action: ModelAction = "install"
    change_crop: bool = False
    settings: bytes | None = None
    advice: bytes | None = None
    reset: bool = False


def read_model_content(name: str) -> ModelContent:
    """Read a model by its bundled name or its path. Only a device gives it a smoke test."""
    card = load_model(name).card
    content = locate_model(name).read_bytes()
    if len(content) > MAX_MODEL_BYTES:
        raise UpdateError(f"{name}: over {MAX_MODEL_BYTES >> 20} MB; copy it to the device and set model: there")
    return ModelContent(content, card)


def read_yaml_content(slot: UpdateSlot, path: Path) -> bytes:
    """Read and validate settings or advice. Raises `ConfigError`."""
    with path.open("rb") as file:
        content = file.read(MAX_CONTENT_BYTES[slot] + 1)
    validate_yaml_content(slot, path, content, strict=True)
    return content
