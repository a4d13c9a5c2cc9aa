"""Finds ImageNet checkpoints, on the Hugging Face hub or in a local folder."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from edge.errors import ModelError

WEIGHTS_FILE = "model.safetensors"
CONFIG_FILE = "config.json"


def find_checkpoint(repository: str, source: str, files: Sequence[str] = (WEIGHTS_FILE,)) -> Path:
    """Return the folder that holds a checkpoint's `files`.

    `source` is `imagenet` to download them from the hub. Otherwise it is a local folder: either the checkpoint's
    own, or one with a subfolder for each checkpoint.
    """
    if source == "imagenet":
        try:
            paths = [hf_hub_download(repository, name) for name in files]
            return Path(paths[-1]).parent
        except Exception as error:  # The hub's client raises the errors of whichever HTTP library it uses.
            raise ModelError(
                f"cannot download {repository} ({type(error).__name__}); on a connected machine run "
                f"`hf download {repository} --local-dir DIR`, then pass --weights DIR"
            ) from error
    for folder in (Path(source, repository), Path(source, Path(repository).name), Path(source)):
        if all((folder / name).is_file() for name in files):
            return folder
    raise ModelError(f"{source}: no {' and '.join(files)}; run `hf download {repository} --local-dir {source}`")


def load_checkpoint(repository: str, source: str) -> dict[str, NDArray] | None:
    """Return a checkpoint's tensors by their PyTorch names, or None if `source` is `random`."""
    if source == "random":
        return None
    path = find_checkpoint(repository, source) / WEIGHTS_FILE
    try:
        return load_file(path)
    except SafetensorError as error:
        raise ModelError(f"{path}: damaged ({error}); download it again") from None
