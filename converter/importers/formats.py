"""Telling a model's format from its content, and reading any of them as a TFLite network."""

import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from converter.graph.builder import UnsupportedNetworkError
from converter.graph.fragment import Fragment
from converter.importers.keras_file import CONFIG_MEMBER, WEIGHTS_MEMBER, keras_to_tflite
from converter.importers.label_files import LabelList, find_label_lists, read_packed_label_lists
from converter.importers.limits import MAX_FILE_BYTES, check_weight_count
from converter.importers.saved_model import GRAPH_FILE, saved_model_to_tflite
from converter.importers.tflite_file import read_tflite
from edge.errors import ModelError
from edge.vision.photo import Size
from trainer.data.dataset import format_names

_HDF5_START = b"\x89HDF\r\n\x1a\n"
_ZIP_START = b"PK\x03\x04"
_LFS_START = b"version https://git-lfs"
_MODEL_PATTERNS = ("*.keras", "*.h5", "*.hdf5", "*.tflite", GRAPH_FILE)
_MAX_ZIP_MEMBERS = 1000
_MAX_NESTED_ZIPS = 2
"""A `.keras` file is a zip itself, and may come in another."""
_FORMATS = "a .keras, .h5 or .tflite file, a SavedModel, or Teachable Machine's export"


@dataclass(frozen=True)
class ForeignModel:
    """A classifier that another tool made."""

    network: Fragment
    label_lists: list[LabelList]
    """The lists of labels that came with it, which may belong to another model."""


def read_model(path: Path, size: Size | None) -> ForeignModel:
    """Read a model in any format. No code from it is run. `size` is needed if it takes pictures of any size."""
    try:
        content, label_lists = _read_as_tflite(path, size, _MAX_NESTED_ZIPS)
        network = read_tflite(content, size)
        constants = {tensor for operator in network.operators for tensor in operator.inputs}
        check_weight_count(sum(tensor.value.size for tensor in constants if tensor and tensor.value is not None))
    except UnsupportedNetworkError:  # The caller words this kind of `ModelError` itself.
        raise
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    return ForeignModel(network, label_lists)


def holds_model(folder: Path) -> bool:
    """Say whether a folder is a SavedModel, or has a model file in it."""
    return any(any(folder.glob(pattern)) for pattern in _MODEL_PATTERNS)


def _read_as_tflite(path: Path, size: Size | None, zips_left: int) -> tuple[bytes, list[LabelList]]:
    """Return the model as the bytes of a `.tflite`, with the label lists in it and beside it, nearest first."""
    path = _find_model(path)
    if path.is_dir():
        for part in [*path.glob("*.pb"), *path.glob("*.h5"), *path.glob("variables/*")]:
            _read_start(part)  # This refuses a part that is too large, or is a Git LFS pointer.
        content = saved_model_to_tflite(path) if (path / GRAPH_FILE).is_file() else keras_to_tflite(path, size)
        return content, [*find_label_lists(path), *find_label_lists(path.parent)]
    start = _read_start(path)
    if start[4:8] == b"TFL3":
        content, label_lists = path.read_bytes(), _read_tflite_labels(path)
    elif start.startswith(_HDF5_START):
        content, label_lists = keras_to_tflite(path, size), []
    elif start.startswith(_ZIP_START) and zips_left:
        with tempfile.TemporaryDirectory() as scratch:
            content, label_lists = _read_as_tflite(_unzip(path, Path(scratch, "unpacked")), size, zips_left - 1)
    else:
        raise ModelError(f"{_describe_other_file(start)}; give {_FORMATS}")
    return content, [*label_lists, *find_label_lists(path.parent)]


def _find_model(path: Path) -> Path:
    """Return the model's own file or folder, given that or a folder around it."""
    if path.name == GRAPH_FILE or (path.name == WEIGHTS_MEMBER and path.with_name(CONFIG_MEMBER).is_file()):
        return path.parent
    is_unpacked_keras = (path / CONFIG_MEMBER).is_file() and (path / WEIGHTS_MEMBER).is_file()
    if not path.is_dir() or is_unpacked_keras or (path / GRAPH_FILE).is_file():
        return path
    for depth in ("", "*/", "*/*/"):
        found = sorted(file for pattern in _MODEL_PATTERNS for file in path.glob(depth + pattern))
        found = [file for file in found if not file.name.startswith(".")]  # macOS adds `._` twins to a zip.
        if len(found) == 1:
            return _find_model(found[0])
        if found:
            names = format_names(file.relative_to(path) for file in found)
            raise ModelError(f"it holds several models ({names}); give one of them")
    if (path / "model.json").is_file():
        raise ModelError("it is a TensorFlow.js export; in Teachable Machine, export as Tensorflow or Tensorflow Lite")
    if any(path.glob("*/data.pkl")):
        raise ModelError(f"it is a PyTorch file; give {_FORMATS}")
    raise ModelError(f"it holds no model; give a run's folder, {_FORMATS}")


def _read_start(path: Path) -> bytes:
    """Return a file's first bytes, unless it is too large or only stands in for the real file."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ModelError(f"{path.name} is over {MAX_FILE_BYTES >> 20} MB, too large for a device")
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(_LFS_START):
        raise ModelError(f"{path.name} is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`")
    return start


def _describe_other_file(start: bytes) -> str:
    if not start:
        return "it is empty"
    if start.lstrip().lower().startswith((b"<!doctype", b"<html")):
        return "it is a web page, as a download link may give instead of the file"
    if start.startswith(b"\x80"):
        return "it is a Python pickle, which can run code and is never loaded"
    return "it is not a model that leafedge reads"


def _unzip(path: Path, folder: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > _MAX_ZIP_MEMBERS or sum(member.file_size for member in members) > MAX_FILE_BYTES:
                raise ModelError(f"it unpacks to over {_MAX_ZIP_MEMBERS:,} files or {MAX_FILE_BYTES >> 20} MB")
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ModelError(f"it is damaged or cut short ({error}); copy it again") from None
    return folder


def _read_tflite_labels(path: Path) -> list[LabelList]:
    """Read the label files that TFLite's metadata appends to a model as a zip."""
    try:
        with zipfile.ZipFile(path) as archive:
            if "card.json" in archive.namelist():
                raise ModelError("it is a leafedge model already; to change it, convert its run or its source again")
            return read_packed_label_lists(archive)
    except (zipfile.BadZipFile, zlib.error):
        return []
