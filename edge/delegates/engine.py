"""Loads a model on the fastest kernels that work."""

import logging
from typing import Literal

from edge.config.models import Strictness
from edge.delegates.coral import Coral, CoralRuntime, is_coral_attached
from edge.errors import ModelError
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile
from edge.vision.runtime import Runtime

log = logging.getLogger(__name__)

Delegate = Literal["auto", "cpu", "edgetpu"]
Kernels = Literal["edgetpu", "xnnpack", "builtin"]
_XNNPACK_REFUSED = "XNNPACK refused this model, so slower built-in kernels run it; convert it again"
_NOT_COMPILED = "this model is not compiled for a Coral, so the CPU runs it; convert it again with --edgetpu"


class Engine:
    """A `Diagnoser`, together with the kernels that run its network and any fault that slows them."""

    def __init__(self, diagnoser: Diagnoser, cpu_kernels: Kernels, coral: Coral | None, faults: list[str]) -> None:
        self.diagnoser = diagnoser
        self._coral = coral
        self._faults = faults
        self._cpu_kernels = cpu_kernels

    @property
    def kernels(self) -> Kernels:
        """The kernels that are in use right now."""
        return "edgetpu" if self._coral and self._coral.ready else self._cpu_kernels

    @property
    def fault(self) -> str | None:
        """Why slower kernels are in use than should be, or None."""
        faults = [self._coral.fault if self._coral else None, *self._faults]
        return "; also ".join(filter(None, faults)) or None

    def close(self) -> None:
        """Release the Coral. The diagnoser goes on working, on the CPU."""
        if self._coral:
            self._coral.close()


def open_engine(
    model: ModelFile, delegate: Delegate = "auto", threads: int = 1, strictness: Strictness | None = None
) -> Engine:
    """Load a model on a Coral if `delegate` allows it, else on XNNPACK, else on LiteRT's built-in kernels.

    Raises `ModelError` only if the CPU cannot run the model. Any other trouble becomes the engine's `fault`.
    """
    wants_coral = delegate == "edgetpu" or (delegate == "auto" and bool(model.edgetpu) and is_coral_attached())
    coral = Coral(model.edgetpu) if wants_coral and model.edgetpu else None
    faults = [_NOT_COMPILED] if wants_coral and not coral else []

    def load_runtime(xnnpack: bool) -> Runtime:
        if coral:
            return CoralRuntime(model.network, coral, threads=threads, xnnpack=xnnpack)
        return Runtime(model.network, threads=threads, xnnpack=xnnpack)

    try:
        runtime = load_runtime(xnnpack=True)
        cpu_kernels = _detect_cpu_kernels(runtime)
    except ModelError:
        runtime = load_runtime(xnnpack=False)
        cpu_kernels = "builtin"
        faults.append(_XNNPACK_REFUSED)
    diagnoser = Diagnoser(model, strictness=strictness, runtime=runtime)
    for fault in faults:
        log.warning("%s", fault)
    if coral:
        coral.open(runtime)
    return Engine(diagnoser, cpu_kernels, coral, faults)


def _detect_cpu_kernels(runtime: Runtime) -> Kernels:
    """Find out whether a runtime that asked for XNNPACK got it. LiteRT for 32-bit systems has none."""
    try:
        return "xnnpack" if runtime.coverage().partitions else "builtin"
    except Exception as error:
        # `coverage` needs a private method of LiteRT, which any release may change. The answer is only reported, so
        # it is not worth stopping a device for.
        log.info("this LiteRT does not tell which kernels it uses (%r); assuming XNNPACK", error)
        return "xnnpack"
