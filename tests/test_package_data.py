"""Every data file of the packages is installed, by old releases of setuptools too."""

import configparser
from pathlib import Path

ROOT = Path(__file__).parent.parent
RUN_FROM_THE_CHECKOUT = {"firmware_cfg/install.sh", "firmware_cfg/requirements.txt"}


def test_package_data_names_every_data_file_without_a_recursive_pattern():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    tops = [ROOT / name.strip(" *") for name in setup["options.packages.find"]["include"].split(",")]
    packages = [marker.parent for top in tops for marker in top.rglob("__init__.py")]
    installed = set()
    for name, patterns in setup["options.package_data"].items():
        assert "**" not in patterns
        for package in packages if name == "*" else [ROOT / name.replace(".", "/")]:
            installed |= {file for pattern in patterns.split(",") for file in package.glob(pattern.strip())}

    files = {file for top in tops for file in top.rglob("[!.]*") if file.is_file()}
    left_out = {file.relative_to(ROOT).as_posix() for file in files - installed if file.suffix not in (".py", ".pyc")}
    assert left_out == RUN_FROM_THE_CHECKOUT
