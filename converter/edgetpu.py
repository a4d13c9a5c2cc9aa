"""Compiling a network for a Coral Edge TPU, and reading how much of it the compiler really mapped."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from converter.graph.ir import Graph
from edge.errors import ModelError

COMPILER = "edgetpu_compiler"
_MAPPED = "Mapped to Edge TPU"
_LARGEST_MEAN = 256 * 128
"""Cells. Means over maps of this size have been left unmapped, and larger ones have crashed the compiler."""
_CACHE_BYTES = 7.7 * 2**20
_TIME_LIMIT = 600
_ROW = re.compile(r"^([A-Z][A-Z0-9_]*) +(\d+) +(\S.*?)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Compiled:
    network: bytes = field(repr=False)
    mapped: int
    unmapped: dict[str, int]
    """How many operators stay on the CPU, by operator and the compiler's reason."""


def check_graph(graph: Graph, *, partial: bool) -> list[str]:
    """Refuse, before any long work, what cannot map; returns what is only in doubt."""
    if not shutil.which(COMPILER):
        raise ModelError(f"--edgetpu needs {COMPILER} on the PATH; Coral offers it for x86-64 Linux")
    broken, doubts = [], []
    for node in graph.nodes.values():
        if node.op == "leaky_relu":
            broken.append(f"{node.name} is a leaky ReLU")
        if node.op == "mean" and graph[node.inputs[0]].cells >= _LARGEST_MEAN:
            broken.append(f"{node.name} averages too large a map")
    if broken and not partial:
        raise ModelError(
            f"the Edge TPU cannot run all of this network: {'; '.join(broken[:3])}. "
            "Choose another network or a smaller input, or accept a split with --edgetpu-partial"
        )
    if any(node.op == "mul" and graph[node.inputs[1]].shape != node.shape for node in graph.nodes.values()):
        doubts.append("squeeze-and-excite gates have failed on some Edge TPU compilers")
    if sum(node.kernel.size for node in graph.weighted) > _CACHE_BYTES:
        doubts.append("the weights exceed the Edge TPU's 7.7 MiB cache, so some are sent again for each picture")
    return doubts


def compile_network(network: bytes, *, partial: bool) -> Compiled:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.tflite").write_bytes(network)
        try:
            ran = subprocess.run(
                [COMPILER, "-s", "model.tflite"],
                cwd=folder,
                capture_output=True,
                text=True,
                timeout=_TIME_LIMIT,
            )
        except subprocess.TimeoutExpired:
            raise ModelError(f"{COMPILER} gave no answer in {_TIME_LIMIT} s") from None
        result, log = folder / "model_edgetpu.tflite", folder / "model_edgetpu.log"
        if ran.returncode or not (result.exists() and log.exists()):
            said = " ".join((ran.stdout + ran.stderr).split())[-300:] or "it gave no reason"
            raise ModelError(f"{COMPILER} failed with status {ran.returncode}: {said}")
        rows = [(operator, int(count), status) for operator, count, status in _ROW.findall(log.read_text())]
        compiled = Compiled(
            result.read_bytes(),
            mapped=sum(count for _, count, status in rows if status == _MAPPED),
            unmapped={f"{operator}: {status}": count for operator, count, status in rows if status != _MAPPED},
        )
    # The compiler reports success even when it has mapped nothing.
    reasons = "; ".join(f"{count} {reason}" for reason, count in compiled.unmapped.items()) or "its log is empty"
    if not compiled.mapped:
        raise ModelError(f"{COMPILER} mapped no operator to the Edge TPU ({reasons})")
    if compiled.unmapped and not partial:
        raise ModelError(f"{COMPILER} left part of the network on the CPU ({reasons}); --edgetpu-partial accepts that")
    return compiled
