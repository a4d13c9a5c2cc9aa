"""Runs a network on a Coral Edge TPU. That needs a child process, as its library ends the process on any error."""

import logging
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from edge.delegates.coral_check import draw_test_pictures, find_disagreement
from edge.delegates.fixes import CONVERT_FIX, LIBRARY_FIX
from edge.system.child import ChildProcess, IpcMessage
from edge.system.retry import Backoff
from edge.vision.photo import Pixels
from edge.vision.runtime import Outputs, Runtime

log = logging.getLogger(__name__)

LOAD_TIMEOUT_SECONDS = 20.0
"""It is long because a USB Coral first takes its firmware, and then the weights."""
RUN_TIMEOUT_SECONDS = 3.0
FIRST_RETRY_SECONDS = 60.0
MAX_RETRY_SECONDS = 6 * 3600.0
FIRST_CHECKED_RUNS = 10
"""The CPU repeats this many of the first real pictures, since test pictures give only weak scores to compare."""
CHECK_EVERY_RUNS = 100
"""After those it repeats one picture in this many."""
SYSTEM_ROOT = Path("/")
_USB_IDS = {("1a6e", "089a"), ("18d1", "9302")}  # Before and after it has taken its firmware.
_POWER_FIX = "check its cable and temperature, and use a powered USB hub"


def is_coral_attached() -> bool:
    """Tell whether a USB or PCIe Coral is attached, without loading its library."""
    for vendor in SYSTEM_ROOT.glob("sys/bus/usb/devices/*/idVendor"):
        try:
            if (vendor.read_text().strip(), vendor.with_name("idProduct").read_text().strip()) in _USB_IDS:
                return True
        except OSError:  # Unplugged since it was listed.
            continue
    return any(SYSTEM_ROOT.glob("dev/apex_*"))


class Coral:
    """The parent's side of the Coral's process. After a failure it is loaded again, with exponential back-off."""

    def __init__(self, compiled_network: bytes) -> None:
        self.ready = False
        self.fault: str | None = None
        self._compiled_network = compiled_network
        self._output_specs: dict[str, dict[str, Any]] = {}
        self._test_cases: list[tuple[Pixels, Outputs]] = []
        self._child: ChildProcess | None = None
        self._load_deadline: float | None = None  # None unless the process is loading the network.
        self._needs_restart = False
        # It is never reset, so a Coral that loads and then fails again is tried ever more rarely.
        self._backoff = Backoff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS)

    def open(self, cpu: Runtime) -> None:
        """Load the network, and wait for the result. `cpu` has the uncompiled network, to compare it with."""
        self._output_specs = {
            name: {"tensor": detail["name"], "shape": detail["shape"].tolist(), "quantization": detail["quantization"]}
            for name, detail in cpu.output_details.items()
        }
        for picture in draw_test_pictures(cpu.input_size):
            cpu.input()[:] = picture
            self._test_cases.append((picture, cpu.run()))
        self._start()
        self._poll_loading(LOAD_TIMEOUT_SECONDS)

    def run(self, pixels: Pixels) -> Outputs | None:
        """Return the network's outputs, or None if the CPU has to answer. It never waits for a reload."""
        if self._needs_restart and self._backoff.due and (self._child is None or self._child.wait_for_exit()):
            self._start()
        self._poll_loading(0)
        return self._infer(pixels) if self.ready else None

    def check(self, outputs: Outputs, expected: Outputs) -> bool:
        """Return whether the Coral's outputs agree with the CPU's. If they do not, stop using it."""
        steps = {name: spec["quantization"][0] for name, spec in self._output_specs.items()}
        name = find_disagreement(outputs, expected, steps)
        if name:
            self._fail(f"the Coral's `{name}` output differs from the CPU's", f"{CONVERT_FIX}, or {LIBRARY_FIX}")
        return name is None

    def close(self) -> None:
        """End the process, and start no other."""
        self.ready = False
        self._load_deadline = None
        self._needs_restart = False
        if self._child:
            self._child.close(grace=1)

    def _start(self) -> None:
        self._needs_restart = False
        try:
            self._child = ChildProcess("edge.delegates.coral_process")
            self._child.channel.send(self._output_specs, self._compiled_network)
            self._load_deadline = time.monotonic() + LOAD_TIMEOUT_SECONDS
        except (OSError, EOFError) as error:
            self._fail(f"the Coral's process cannot start ({error})", "free some memory")

    def _poll_loading(self, wait_seconds: float) -> None:
        """If the process is loading the network, find out whether it has finished or failed."""
        if self._load_deadline is None or self._child is None:
            return
        try:
            reply = self._child.channel.receive(wait_seconds)
        except EOFError:
            self._fail(
                f"the Coral's driver crashed while loading the model ({self._child.describe_exit()})", LIBRARY_FIX
            )
            return
        if reply is None:
            if time.monotonic() >= self._load_deadline:
                self._fail(f"the Coral did not load the model in {LOAD_TIMEOUT_SECONDS:g} s", _POWER_FIX)
        elif "cause" in reply.fields:
            self._fail(reply.fields["cause"], reply.fields.get("fix", LIBRARY_FIX))
        else:
            self._load_deadline = None
            if self._passes_test_cases():
                self.ready = True
                self.fault = None

    def _passes_test_cases(self) -> bool:
        for picture, expected in self._test_cases:
            outputs = self._infer(picture)
            if outputs is None or not self.check(outputs, expected):
                return False
        return True

    def _infer(self, pixels: Pixels) -> Outputs | None:
        assert self._child
        try:
            self._child.channel.send({}, pixels)
            reply = self._child.channel.receive(RUN_TIMEOUT_SECONDS)
        except EOFError:
            self._fail(f"the Coral's driver crashed ({self._child.describe_exit()})", _POWER_FIX)
            return None
        if reply is None:
            self._fail(f"the Coral gave no answer in {RUN_TIMEOUT_SECONDS:g} s", _POWER_FIX)
            return None
        if "cause" in reply.fields:
            self._fail(reply.fields["cause"], reply.fields.get("fix", _POWER_FIX))
            return None
        return self._unpack_outputs(reply)

    def _unpack_outputs(self, reply: IpcMessage) -> Outputs:
        """Split the reply's one flat array into the named outputs, without their batch axis."""
        values = np.frombuffer(reply.payload, np.float32)
        outputs = {}
        start = 0
        for name, spec in self._output_specs.items():
            end = start + math.prod(spec["shape"])
            # A copy, because a view would keep the reply's memory file open for each tile of a scan.
            outputs[name] = values[start:end].reshape(spec["shape"][1:]).copy()
            start = end
        return outputs

    def _fail(self, cause: str, fix: str) -> None:
        fault = f"{cause}, so the CPU runs the model; {fix}"
        if fault != self.fault:
            log.warning("%s", fault)
        self.ready = False
        self.fault = fault
        self._load_deadline = None
        self._needs_restart = True
        self._backoff.fail()
        if self._child:
            self._child.kill()
            self._child.wait_for_exit(0.1)


class CoralRuntime(Runtime):
    """A runtime that tries the Coral first, and falls back on the CPU.

    The picture is put in the CPU's input buffer either way, so the CPU can answer one that the Coral fails on.
    """

    def __init__(self, network: bytes, coral: Coral, *, threads: int, xnnpack: bool) -> None:
        super().__init__(network, threads=threads, xnnpack=xnnpack)
        self._coral = coral
        self._coral_runs = 0

    def run(self) -> Outputs:
        outputs = self._coral.run(self.input())
        if outputs is None:
            self._coral_runs = 0
            return super().run()
        self._coral_runs += 1
        if self._coral_runs > FIRST_CHECKED_RUNS and self._coral_runs % CHECK_EVERY_RUNS:
            return outputs
        expected = super().run()
        return outputs if self._coral.check(outputs, expected) else expected
