"""Finding ImageNet checkpoints, on the Hugging Face hub or in a local folder."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from edge.errors import ModelError

WEIGHTS, CONFIG = "model.safetensors", "config.json"


def checkpoint_folder(repository: str, source: str, files: Sequence[str] = (WEIGHTS,)) -> Path:
    """`source` is `imagenet` for the hub, or a folder: the checkpoint's own, or one that holds several."""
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
    """A checkpoint's tensors by their PyTorch names, or None for `random`."""
    if source == "random":
        return None
    path = checkpoint_folder(repository, source) / WEIGHTS
    try:
        return load_file(path)
    except SafetensorError as error:
        raise ModelError(f"{path}: damaged ({error}); download it again") from None
