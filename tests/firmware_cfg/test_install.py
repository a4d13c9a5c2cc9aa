"""What gets installed. `benchmarks/boot.py` runs the install script itself, on Debian 12."""

import configparser
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parents[2]
SCRIPT = CHECKOUT / "firmware_cfg/install.sh"


def test_a_board_takes_every_dependency_from_pip_but_those_that_conflict_with_apt():
    setup = configparser.ConfigParser()
    setup.read(CHECKOUT / "setup.cfg")
    board = re.findall(r"(?m)^\w.*", (CHECKOUT / "firmware_cfg/requirements.txt").read_text())
    left_out = {
        Requirement(line).name: line for line in setup["options"]["install_requires"].split() if line not in board
    }
    assert set(left_out) == {"numpy", "opencv-python-headless", "ai-edge-litert", "pillow-heif", "amqtt", "simplejpeg"}
    assert all(left_out[name] in SCRIPT.read_text() for name in ("ai-edge-litert", "pillow-heif"))


@pytest.mark.parametrize(
    ("apt_version", "allowed"),
    [("1.24.2", ["1.24.2", "1.26.4"]), ("1.21.5", ["1.24.2", "1.26.4"]), ("2.2.4", ["2.2.4"])],
)
def test_pip_is_held_to_the_major_version_of_apts_numpy(tmp_path, apt_version, allowed):
    (tmp_path / "numpy.py").write_text(f"__version__ = {apt_version!r}")
    (program,) = re.findall(r"-c '(import numpy.*)' >\"\$scratch/numpy.txt\"", SCRIPT.read_text())
    pin = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True).stdout
    assert list(Requirement(pin.strip()).specifier.filter(["1.21.5", "1.24.2", "1.26.4", "2.2.4"])) == allowed


def test_a_wheel_built_from_the_sdist_holds_the_data_and_no_systemd_package(tmp_path):
    for folder in ("edge", "leafedge", "firmware_cfg", "systemd"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder, True, shutil.ignore_patterns("__pycache__"))
    for file in ("setup.cfg", "pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / file, tmp_path)
    command = [sys.executable, "-m", "build", "--no-isolation", "--skip-dependency-check"]
    built = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    with zipfile.ZipFile(*tmp_path.glob("dist/*.whl")) as wheel, tarfile.open(*tmp_path.glob("dist/*.gz")) as sdist:
        names, sources = set(wheel.namelist()), {name.partition("/")[2] for name in sdist.getnames()}
    patterns = ("edge/**/*", "firmware_cfg/units/*", "firmware_cfg/*.rules")
    wanted = {str(path.relative_to(tmp_path)) for one in patterns for path in tmp_path.glob(one) if path.is_file()}
    assert wanted - names == set()
    assert "firmware_cfg/units/leafedge.service" in names
    assert not [name for name in names if name.startswith("systemd")]
    assert {"firmware_cfg/install.sh", "firmware_cfg/requirements.txt", "systemd/leafedge.service"} <= sources
