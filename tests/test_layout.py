"""The rules of the source tree: which part may import which, where modules lie, and what each command may load."""

import ast
import subprocess
import sys
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ("edge", "trainer", "converter", "firmware_cfg", "leafedge")
FORBIDDEN_IMPORTS = {
    "edge": {"leafedge", "converter", "trainer", "firmware_cfg", "tensorflow", "keras"},
    "firmware_cfg": {"leafedge", "converter", "trainer"},
    "trainer": {"leafedge", "converter"},
    "converter": {"leafedge"},
}
EDGE_LAYERS = {
    "errors": 0,
    "system": 1,
    "config": 2,
    "vision": 3,
    "advice": 4,
    "cameras": 4,
    "delegates": 4,
    "mqtt": 5,
    "outbox": 6,
    "updates": 7,
    "daemon": 8,
    "hub": 9,
    "bench": 10,
}
"""Each part of `edge` may import only the parts with a lower number."""
TOP_LEVEL_MODULES = {
    "edge": {"errors", "bench"},
    "trainer": {"train", "run", "arguments", "backend", "progress"},
    "converter": {"convert", "options", "verify", "edgetpu", "report"},
    "firmware_cfg": {"doctor"},
}
"""Every other module of these packages belongs in a subfolder."""
TRAIN_EXTRA = ["tensorflow", "keras", "sklearn", "scipy", "rich", "matplotlib"]


@cache
def parse_package(package):
    """Return the syntax tree of each module of a package, by its path from the root."""
    paths = sorted((ROOT / package).rglob("*.py"))
    return {path.relative_to(ROOT): ast.parse(path.read_text(encoding="utf-8")) for path in paths}


def find_imports(package):
    """Yield each module's path with each dotted name that it imports, inside functions and for type checking too."""
    for path, tree in parse_package(package).items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)


def list_parts(package):
    """Return the names of a package's parts: its subfolders and its top-level modules."""
    return {Path(path.parts[1]).stem for path in parse_package(package)} - {"__init__"}


def find_imports_between_parts(package):
    """Yield the path, the importing part and the imported part of each import from one part to another."""
    parts = list_parts(package)
    for path, name in find_imports(package):
        importer = Path(path.parts[1]).stem
        imported_package, imported, *_ = f"{name}.".split(".")
        if imported_package == package and imported in parts and imported != importer:
            yield path, importer, imported


def run_without(modules, *arguments):
    """Run the command line in a process in which `modules` cannot be imported."""
    program = f"import sys; sys.modules.update(dict.fromkeys({modules})); from leafedge.cli import main; main()"
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, cwd=ROOT)


@pytest.mark.parametrize("package", FORBIDDEN_IMPORTS)
def test_imports_between_packages_point_one_way(package):
    forbidden = FORBIDDEN_IMPORTS[package]
    assert [f"{path}: {name}" for path, name in find_imports(package) if name.split(".")[0] in forbidden] == []


def test_each_part_of_edge_imports_only_lower_layers():
    assert list_parts("edge") == set(EDGE_LAYERS)
    violations = {
        f"{path} imports edge.{imported}"
        for path, importer, imported in find_imports_between_parts("edge")
        if EDGE_LAYERS[imported] >= EDGE_LAYERS[importer]
    }
    assert sorted(violations) == []


def test_the_hub_does_not_import_the_daemon():
    imports = find_imports_between_parts("edge")
    assert [path for path, importer, imported in imports if (importer, imported) == ("hub", "daemon")] == []


@pytest.mark.parametrize("package", ["trainer", "converter"])
def test_no_import_cycle_among_subfolders(package):
    dependencies = defaultdict(set)
    for _, importer, imported in find_imports_between_parts(package):
        if not {importer, imported} & TOP_LEVEL_MODULES[package]:
            dependencies[importer].add(imported)
    try:
        TopologicalSorter(dependencies).prepare()
    except CycleError as error:
        pytest.fail(f"each of these subfolders of {package} is imported by the next: {error.args[1]}")


@pytest.mark.parametrize("package", TOP_LEVEL_MODULES)
def test_no_module_lies_loose(package):
    assert {path.stem for path in (ROOT / package).glob("*.py")} - {"__init__"} == TOP_LEVEL_MODULES[package]


def test_no_class_name_is_defined_twice():
    definitions = defaultdict(list)
    for package in PACKAGES:
        for path, tree in parse_package(package).items():
            for node in ast.walk(tree):
                if isinstance(node, ast.ClassDef):
                    definitions[node.name.lstrip("_")].append(str(path))
    assert {name: paths for name, paths in definitions.items() if len(paths) > 1} == {}


def test_help_needs_no_heavy_library():
    assert "diagnose" in run_without(["numpy", "cv2"], "--help").stdout


def test_diagnose_and_evaluate_need_no_training_library(drawn):
    diagnosed = run_without(TRAIN_EXTRA, "diagnose", "--model", "simulated", drawn / "test")
    assert (len(diagnosed.stdout.splitlines()), diagnosed.stderr) == (30, "")
    assert "on 30 photos" in run_without(TRAIN_EXTRA, "evaluate", "simulated", drawn).stdout


def test_train_names_the_missing_extra(drawn, tmp_path):
    result = run_without(TRAIN_EXTRA, "train", drawn, "--out", tmp_path)
    assert result.returncode == 1
    assert "[train]" in result.stderr
    assert "Traceback" not in result.stderr
