"""Checking that a model can diagnose a picture."""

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

TIMEOUT_SECONDS = 120
MAX_REASON_CHARACTERS = 300
_CHILD_ARGUMENTS = ("-m", "edge.updates.smoke_test")


def check_model_runs(model: ModelFile) -> None:
    """Diagnose one grey picture in this process, and raise `ModelError` if that fails."""
    try:
        width, height = model.card.input_size
        diagnosis = Diagnoser(model).diagnose(np.full((height, width, 3), 128, np.uint8))
    except ModelError:
        raise
    except Exception as error:  # A card and a network that do not fit can fail anywhere in numpy or LiteRT.
        raise ModelError(f"{model.card.name}: cannot diagnose a picture ({error}); convert it again") from None
    if not np.isfinite(list(diagnosis.scores.values())).all():
        raise ModelError(f"{model.card.name}: its scores are not numbers; convert it again")


class SmokeTest:
    """Runs `check_model_runs` on a new model in a child process, since a bad network can crash LiteRT."""

    def __init__(self, path: Path) -> None:
        self._child = subprocess.Popen(
            [sys.executable, *_CHILD_ARGUMENTS, path.absolute(), str(TIMEOUT_SECONDS)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=Path(__file__).parents[2],  # The child must import this `edge`, whatever the working folder holds.
            start_new_session=True,  # Otherwise Ctrl-C on the daemon would look like the model's failure.
        )

    def poll(self) -> bool:
        """Return False while the test runs, and True once it has passed. Raises `UpdateError` if it has failed."""
        status = self._child.poll()
        if status is None:
            return False
        if status == 0:
            return True
        if status == -signal.SIGALRM:
            raise UpdateError(f"its smoke test did not end within {TIMEOUT_SECONDS} s; ship a smaller model")
        if status == -signal.SIGTERM:
            # A service manager that stops the daemon sends this to every process. An OSError only postpones the update.
            raise InterruptedError(0, "its smoke test was stopped")
        if status < 0:
            raise UpdateError(f"it crashed in its smoke test ({signal.strsignal(-status)}); convert it again")
        reason = self._child.communicate()[0].decode(errors="replace").strip() or f"exit status {status}"
        raise UpdateError(f"it failed its smoke test: {reason}")

    def close(self) -> None:
        self._child.kill()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
        if self._child.stdout:
            self._child.stdout.close()


def _run_child(path: str, timeout_seconds: str) -> None:
    signal.alarm(int(timeout_seconds))  # The child keeps its own time, so that it ends even if the daemon is killed.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # If memory runs out, the kernel kills this process first.
    try:
        check_model_runs(ModelFile.from_bytes(Path(path).read_bytes()))
    except ModelError as error:
        print(" ".join(str(error).split())[:MAX_REASON_CHARACTERS])
        sys.exit(1)


if __name__ == "__main__":
    _run_child(*sys.argv[1:])
