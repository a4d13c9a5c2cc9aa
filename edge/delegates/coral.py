"""A Coral Edge TPU, kept in a child process because its library ends the process when anything goes wrong."""

import logging
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from edge.system.child import ChildProcess, IpcMessage
from edge.vision.photo import Pixels
from edge.vision.runtime import Outputs, Runtime

log = logging.getLogger(__name__)

LOAD_LIMIT = 20.0
"""Seconds. A USB Coral first takes its firmware, and then the weights."""
RUN_LIMIT = 3.0
FIRST_RETRY, LAST_RETRY = 60.0, 6 * 3600.0
ROOT = Path("/")
_USB_IDS = {("1a6e", "089a"), ("18d1", "9302")}  # Before and after it has taken its firmware.
_MISMATCH = "install a libedgetpu and a tflite-runtime built from the same TensorFlow version"
_POWER = "check its cable and temperature, and use a powered USB hub"


def coral_attached() -> bool:
    for vendor in ROOT.glob("sys/bus/usb/devices/*/idVendor"):
        try:
            if (vendor.read_text().strip(), vendor.with_name("idProduct").read_text().strip()) in _USB_IDS:
                return True
        except OSError:  # Unplugged since it was listed.
            continue
    return any(ROOT.glob("dev/apex_*"))


class Coral:
    """After a failure it is loaded again in the background, at growing intervals."""

    def __init__(self, compiled: bytes) -> None:
        self._compiled = compiled
        self._wanted: dict[str, dict[str, Any]] = {}
        self._child: ChildProcess | None = None
        self._loaded_by: float | None = None
        self._retry_at, self._pause = math.inf, FIRST_RETRY
        self.ready = False
        self.fault: str | None = None

    def open(self, cpu: Runtime) -> None:
        """Load the network, and wait for the result. Its outputs are recognised by those of its CPU twin."""
        self._wanted = {
            name: {"tensor": detail["name"], "shape": detail["shape"].tolist(), "quantization": detail["quantization"]}
            for name, detail in cpu.output_details.items()
        }
        self._start()
        self._finish_loading(LOAD_LIMIT)

    def run(self, pixels: Pixels) -> Outputs | None:
        """None if the CPU has to answer."""
        if time.monotonic() >= self._retry_at and (self._child is None or self._child.ended()):
            self._start()
        self._finish_loading(0)
        if not (self.ready and self._child):
            return None
        try:
            self._child.link.send({}, pixels)
            answer = self._answer(self._child, RUN_LIMIT, _POWER)
        except EOFError:
            self._fail(f"the Coral's driver crashed ({self._child.ending()})", _POWER)
            return None
        if answer is None:
            if self.ready:
                self._fail(f"the Coral gave no answer in {RUN_LIMIT:g} s", _POWER)
            return None
        values, outputs = np.frombuffer(answer.payload, np.float32), {}
        for name, wanted in self._wanted.items():
            size = math.prod(wanted["shape"])
            # A copy, as a view would keep a file open for each tile of a scan.
            outputs[name], values = values[:size].reshape(wanted["shape"][1:]).copy(), values[size:]
        return outputs

    def close(self) -> None:
        self.ready, self._loaded_by, self._retry_at = False, None, math.inf
        if self._child:
            self._child.close(grace=1)

    def _start(self) -> None:
        self._retry_at = math.inf
        try:
            self._child = ChildProcess("edge.delegates.coral_process")
            self._child.link.send(self._wanted, self._compiled)
            self._loaded_by = time.monotonic() + LOAD_LIMIT
        except (OSError, EOFError) as error:
            self._fail(f"the Coral's process cannot start ({error})", "free some memory")

    def _finish_loading(self, wait: float) -> None:
        if self._loaded_by is None or self._child is None:
            return
        try:
            if self._answer(self._child, wait, _MISMATCH):
                self.ready, self.fault, self._loaded_by = True, None, None
            elif self._loaded_by is not None and time.monotonic() >= self._loaded_by:
                self._fail(f"the Coral did not load the model in {LOAD_LIMIT:g} s", _POWER)
        except EOFError:
            self._fail(f"the Coral's driver crashed while loading the model ({self._child.ending()})", _MISMATCH)

    def _answer(self, child: ChildProcess, wait: float, usual_fix: str) -> IpcMessage | None:
        answer = child.link.receive(wait)
        if answer and "cause" in answer.fields:
            self._fail(answer.fields["cause"], answer.fields.get("fix", usual_fix))
            return None
        return answer

    def _fail(self, cause: str, fix: str) -> None:
        fault = f"{cause}, so the CPU runs the model; {fix}"
        if fault != self.fault:
            log.warning("%s", fault)
        self.ready, self.fault, self._loaded_by = False, fault, None
        self._retry_at, self._pause = time.monotonic() + self._pause, min(2 * self._pause, LAST_RETRY)
        if self._child:
            self._child.kill()
            self._child.ended(0.1)


class CoralRuntime(Runtime):
    """The picture is put in the CPU's input buffer either way, so the CPU can answer whatever the Coral drops."""

    def __init__(self, network: bytes, coral: Coral, *, threads: int, xnnpack: bool) -> None:
        super().__init__(network, threads=threads, xnnpack=xnnpack)
        self._coral = coral

    def run(self) -> Outputs:
        return self._coral.run(self.input()) or super().run()
