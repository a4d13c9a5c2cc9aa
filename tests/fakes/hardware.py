"""Fake cameras and a fake Coral for the child processes that a test starts.

hardware = FakeHardware(tmp_path, monkeypatch)
hardware.set(capture="hang")  # see site/scenario.py
"""

import json
import os
from pathlib import Path

from edge.system.child import ChildProcess
from edge.system.files import atomic_write

SITE = Path(__file__).with_name("site")


class FakeHardware:
    """Scripts the fakes in `site/`, which child processes import in place of the real libraries."""

    def __init__(self, folder, monkeypatch):
        self._folder = folder
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(SITE), str(SITE.parents[2])]), prepend=os.pathsep)
        monkeypatch.setenv("FAKE_HARDWARE", str(folder))
        _wait_for_exit_statuses(monkeypatch)
        (folder / "events").touch()
        self.set()

    def set(self, **script):
        """Replace the script. It takes effect at once, in running children too."""
        with atomic_write(self._folder / "script") as draft:
            draft.write_text(json.dumps(script))

    def events(self, name):
        """Return the record of each time that a child has reached the step `name`."""
        lines = (self._folder / "events").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["name"] == name]

    def running(self):
        """Return the ids of the processes that opened the hardware and are still alive."""
        return [event["pid"] for event in self.events("open") if _is_alive(event["pid"])]


def _wait_for_exit_statuses(monkeypatch):
    """A crashed child gets only a moment to yield its exit status, which is too short on a busy machine."""
    ending = ChildProcess.describe_exit

    def ending_after_exit(child):
        child.wait_for_exit(60)
        return ending(child)

    monkeypatch.setattr(ChildProcess, "describe_exit", ending_after_exit)


def _is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
