"""Trying a model out. A new one is tried in a child process, since a bad network can crash LiteRT."""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from edge.errors import ModelError
from edge.updates.protocol import UpdateError
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile

SECONDS = 120
_CHILD = ("-m", "edge.updates.trial")


def try_model(model: ModelFile) -> None:
    """Diagnose one picture in this process. Raises `ModelError`."""
    try:
        width, height = model.card.input_size
        diagnoser = Diagnoser(model)
        diagnosis = diagnoser.diagnose(np.full((height, width, 3), 128, np.uint8))
    except ModelError:
        raise
    except Exception as error:  # A card and a network that do not fit can fail anywhere in numpy or LiteRT.
        raise ModelError(f"{model.card.name}: cannot diagnose a picture ({error}); convert it again") from None
    if not np.isfinite(list(diagnosis.scores.values())).all():
        raise ModelError(f"{model.card.name}: its scores are not numbers; convert it again")


class Trial:
    def __init__(self, path: Path) -> None:
        self._child = subprocess.Popen(
            [sys.executable, *_CHILD, path.absolute(), str(SECONDS)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=Path(__file__).parents[2],  # So that `edge` is this one, whatever the user's folder holds.
            start_new_session=True,  # Or Ctrl-C on the daemon would look like the model's failure.
        )

    def passed(self) -> bool:
        """False while it runs. Raises `UpdateError` if the model has failed."""
        status = self._child.poll()
        if not status:
            return status == 0
        if status == -signal.SIGALRM:
            raise UpdateError(f"its trial did not end within {SECONDS} s; ship a smaller model")
        if status == -signal.SIGTERM:  # A service manager that stops the daemon sends it to every process.
            raise InterruptedError(0, "its trial was stopped")
        if status < 0:
            raise UpdateError(f"it crashed in its trial ({signal.strsignal(-status)}); convert it again")
        reason = self._child.communicate()[0].decode(errors="replace").strip()
        raise UpdateError(f"it failed its trial: {reason or f'exit status {status}'}")

    def close(self) -> None:
        self._child.kill()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
        if self._child.stdout:
            self._child.stdout.close()


def _main(path: str, seconds: str) -> None:
    signal.alarm(int(seconds))  # Its own limit, so that it also ends when the daemon has been killed.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # Short of memory, lose this process first.
    try:
        try_model(ModelFile.from_bytes(Path(path).read_bytes()))
    except ModelError as error:
        print(" ".join(str(error).split())[:300])
        sys.exit(1)


if __name__ == "__main__":
    _main(*sys.argv[1:])
