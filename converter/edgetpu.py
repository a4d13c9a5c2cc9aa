"""Compiling a network for a Coral Edge TPU, and reading how much of it the compiler really mapped."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from converter.graph.ir import Graph
from edge.errors import ModelError

_COMPILER = "edgetpu_compiler"
_MAPPED_STATUS = "Mapped to Edge TPU"
_MAX_MEAN_CELLS = 256 * 128
"""Means over maps of this size have been left unmapped, and larger ones have crashed the compiler."""
_CACHE_BYTES = 7.7 * 2**20
_TIMEOUT_SECONDS = 600
_LOG_ROW = re.compile(r"^([A-Z][A-Z0-9_]*) +(\d+) +(\S.*?)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class EdgeTpuNetwork:
    """A network compiled for an Edge TPU."""

    network: bytes = field(repr=False)
    mapped: int
    """How many operators run on the Edge TPU."""
    unmapped: dict[str, int]
    """How many operators stay on the CPU, by operator and the compiler's reason."""


def check_graph(graph: Graph, *, partial: bool) -> list[str]:
    """Raise `ModelError`, before any long work, if the graph cannot map. Return warnings about what may not map.

    With `partial`, operators that must stay on the CPU are accepted.
    """
    if not shutil.which(_COMPILER):
        raise ModelError(f"--edgetpu needs {_COMPILER} on the PATH; Coral offers it for x86-64 Linux")
    unmappable = []
    for node in graph.nodes.values():
        if node.op == "leaky_relu":
            unmappable.append(f"{node.name} is a leaky ReLU")
        if node.op == "kept":
            unmappable.append(f"{node.name} has operators that could not be rewritten in int8")
        if node.op == "mean" and graph[node.inputs[0]].cells >= _MAX_MEAN_CELLS:
            unmappable.append(f"{node.name} averages too large a map")
    if unmappable and not partial:
        raise ModelError(
            f"the Edge TPU cannot run all of this network: {'; '.join(unmappable[:3])}. "
            "Choose another network or a smaller input, or accept a split with --edgetpu-partial"
        )
    warnings = []
    if any(node.op == "mul" and graph[node.inputs[1]].shape != node.shape for node in graph.nodes.values()):
        warnings.append("squeeze-and-excite gates have failed on some Edge TPU compilers")
    if sum(node.kernel.size for node in graph.weighted_nodes) > _CACHE_BYTES:
        warnings.append("the weights exceed the Edge TPU's 7.7 MiB cache, so some are sent again for each picture")
    return warnings


def compile_network(network: bytes, *, partial: bool) -> EdgeTpuNetwork:
    """Run the compiler and read its log. Unless `partial` is set, every operator must have been mapped."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.tflite").write_bytes(network)
        try:
            process = subprocess.run(
                [_COMPILER, "-s", "model.tflite"],
                cwd=folder,
                capture_output=True,
                text=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ModelError(f"{_COMPILER} gave no answer in {_TIMEOUT_SECONDS} s") from None
        result = folder / "model_edgetpu.tflite"
        log = folder / "model_edgetpu.log"
        if process.returncode or not (result.exists() and log.exists()):
            output = " ".join((process.stdout + process.stderr).split())[-300:] or "it gave no reason"
            raise ModelError(f"{_COMPILER} failed with status {process.returncode}: {output}")
        rows = [(operator, int(count), status) for operator, count, status in _LOG_ROW.findall(log.read_text())]
        compiled = EdgeTpuNetwork(
            result.read_bytes(),
            mapped=sum(count for _, count, status in rows if status == _MAPPED_STATUS),
            unmapped={f"{operator}: {status}": count for operator, count, status in rows if status != _MAPPED_STATUS},
        )
    # The compiler reports success even when it has mapped nothing.
    reasons = "; ".join(f"{count} {reason}" for reason, count in compiled.unmapped.items()) or "its log is empty"
    if not compiled.mapped:
        raise ModelError(f"{_COMPILER} mapped no operator to the Edge TPU ({reasons})")
    if compiled.unmapped and not partial:
        raise ModelError(f"{_COMPILER} left part of the network on the CPU ({reasons}); --edgetpu-partial accepts that")
    return compiled
