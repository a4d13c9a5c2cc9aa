"""What the fakes in this folder share: the test's script, and the scene in front of the lens."""

import ctypes
import json
import os
import signal
import time
from pathlib import Path

FOLDER = Path(os.environ["FAKE_HARDWARE"])


def read_script(key, default=None):
    return json.loads((FOLDER / "script").read_text()).get(key, default)


def run_step(name, **details):
    """Record a step, and hang or crash in it if the script says so. Return any other behaviour for the caller."""
    behaviour = read_script(name)  # Read first, as a test that has seen the event may change the script at once.
    with (FOLDER / "events").open("a") as events:
        events.write(json.dumps({"name": name, "pid": os.getpid(), **details}) + "\n")
    while behaviour == "hang":
        ctypes.PyDLL(None).pause()  # Holds the GIL, as a stuck driver may.
    if behaviour == "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    return behaviour


def draw_scene(size, made):
    """Draw red above black, in RGB. Eight bytes in the black half hold `made`, the monotonic time of the exposure."""
    import numpy as np

    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    pixels[: size[1] // 2, :, 0] = 255
    pixels[-8:, 1, 1] = np.array([made]).view(np.uint8)
    return pixels


def wait_for_frame():
    """Wait for the sensor, and return when the frame's exposure began."""
    began = time.monotonic()
    time.sleep(0.005)
    return began
