"""These tests run against a stand-in for `edgetpu_compiler` that prints the real one's formats."""

import json
import os
import sys

import pytest

from converter.edgetpu import check_graph, compile_network
from edge.errors import ModelError
from edge.vision.model_file import load_model
from leafedge import Diagnoser
from tests.cli import leafedge
from tests.converter.networks import BLOCKS, build_model, import_graph

STAND_IN = """
import json, os, pathlib, sys
rows, source = json.loads(os.environ["MAPPING"]), pathlib.Path(sys.argv[-1])
print("Edge TPU Compiler version 16.0.384591198\\nStarted a compilation timeout timer of 180 seconds.")
if rows is None:
    print("Compilation child process completed within timeout period.\\nCompilation failed! ")
    sys.exit(1)
table = "Operator                       Count      Status\\n\\n"
table += "".join(f"{name:31}{count:<11}{status}\\n" for name, count, status in rows)
pathlib.Path(f"{source.stem}_edgetpu.tflite").write_bytes(b"compiled" + source.read_bytes())
pathlib.Path(f"{source.stem}_edgetpu.log").write_text(
    f"Edge TPU Compiler version 16.0.384591198\\nInput: {source}\\nOutput: {source.stem}_edgetpu.tflite\\n\\n{table}"
)
print(f"Number of Edge TPU subgraphs: 1\\nTotal number of operations: {sum(row[1] for row in rows)}")
print(f"Operation log: {source.stem}_edgetpu.log\\n\\n{table}Compilation succeeded! ")
"""
MAPPED = "Mapped to Edge TPU"
SPLIT = "More than one subgraph is not supported"
FULL = [("CONV_2D", 30, MAPPED), ("QUANTIZE", 1, MAPPED)]
PARTIAL = [("CONV_2D", 1, MAPPED), ("CONV_2D", 29, SPLIT)]


@pytest.fixture
def set_mapping(tmp_path_factory, monkeypatch):
    """Put the stand-in on the PATH, and return a function that sets the rows of its log."""
    program = tmp_path_factory.mktemp("bin") / "edgetpu_compiler"
    program.write_text(f"#!{sys.executable}{STAND_IN}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return lambda rows: monkeypatch.setenv("MAPPING", json.dumps(rows))


def test_the_compiled_network_travels_with_the_cpu_one(set_mapping, run, tmp_path):
    set_mapping(FULL)
    assert "31 operators" in leafedge("convert", run, "--out", tmp_path / "m.tflite", "--edgetpu").stdout
    file = load_model(tmp_path / "m.tflite")
    assert file.edgetpu == b"compiled" + file.network
    assert Diagnoser(file).runtime.coverage().partitions == 1


def test_a_partial_mapping_passes_only_when_asked(set_mapping):
    set_mapping(PARTIAL)
    with pytest.raises(ModelError, match=f"29 CONV_2D: {SPLIT}"):
        compile_network(b"network", partial=False)
    assert compile_network(b"network", partial=True).unmapped == {f"CONV_2D: {SPLIT}": 29}


@pytest.mark.parametrize(
    ("rows", "cause"), [(PARTIAL[1:], "no operator"), ([], "no operator"), (None, "Compilation failed")]
)
def test_an_empty_or_failed_mapping_never_passes(set_mapping, rows, cause):
    set_mapping(rows)
    with pytest.raises(ModelError, match=cause):
        compile_network(b"network", partial=True)


@pytest.mark.parametrize(
    ("block", "size", "cause"), [("separable", (40, 56), "leaky ReLU"), ("swish", (512, 512), "too large")]
)
def test_operator_rules_are_checked_before_compiling(set_mapping, block, size, cause):
    with pytest.raises(ModelError, match=cause):
        check_graph(import_graph(build_model(BLOCKS[block], size=size)), partial=False)


def test_a_missing_compiler_is_named(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "on the PATH" in leafedge("convert", run, "--out", tmp_path / "m.tflite", "--edgetpu", status=1).stderr
