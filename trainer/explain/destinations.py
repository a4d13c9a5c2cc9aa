"""Where each photo's sheet goes."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from edge.errors import ConfigError
from edge.vision.photo import SUFFIXES
from trainer.explain.methods import METHODS

DEFAULT_FOLDER = Path("explanations")
_FORMATS = (".png", ".jpg", ".jpeg", ".svg", ".pdf")


def destinations(photos: Sequence[Path], methods: Sequence[str], out: Path | None = None) -> list[Path]:
    """`out` is a picture file or a folder. No sheet takes the place of a photo, or of another's sheet."""
    taken = set(map(_identity, photos))
    if out and not out.is_dir() and (out.is_file() or out.suffix.lower() in {*SUFFIXES, *_FORMATS, ".html"}):
        if _identity(out) in taken:
            raise ConfigError(f"{out}: is a photo to explain, and would be lost; choose another --out")
        if out.suffix.lower() not in _FORMATS:
            raise ConfigError(f"{out}: give --out a folder, or a file ending in {', '.join(_FORMATS)}")
        if len(photos) > 1:
            raise ConfigError(f"{out}: each photo gets a sheet of its own, so give --out a folder")
        return [out]
    kind, paths = "all" if len(methods) == len(METHODS) else "+".join(methods), []
    for photo in photos:
        stems = (photo.stem + (f".{number}" if number > 1 else "") for number in count(1))
        candidates = ((out or DEFAULT_FOLDER) / f"{stem}.{kind}.png" for stem in stems)
        paths.append(next(path for path in candidates if _identity(path) not in taken))
        taken.add(_identity(paths[-1]))
    return paths


def _identity(path: Path) -> str:
    return str(path.resolve()).casefold()  # Many disks do not tell the cases apart.
