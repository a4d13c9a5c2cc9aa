"""Install on Debian 12 for ARM under emulation, and compare its diagnoses with this computer's.

Run as root: python -m benchmarks.arm /tmp/arm64 beans=PHOTOS. Needs debootstrap, systemd-container, and
qemu-user-static with its binfmt handlers registered. Emulated times mean nothing, so none are taken.
"""

import argparse
from pathlib import Path

from benchmarks.boot_root import bootstrap, compare_diagnoses, describe_libraries, install
from benchmarks.measuring import print_table

_QEMU_CPUS = {"arm64": "cortex-a72", "armhf": "cortex-a15"}
# XNNPACK reads /proc/cpuinfo, and crashes on the host's. So it is shown a Raspberry Pi 4's.
_RUN_WITH_ARM_CPUINFO = 'mount --bind /etc/cpuinfo /proc/cpuinfo && exec "$@"'
_CPUINFO_ENTRY = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a folder for the Debian root, which a later run uses again")
    parser.add_argument("sets", nargs="+", metavar="MODEL=PHOTOS", help="a bundled model, and a folder of its photos")
    parser.add_argument("--arch", choices=_QEMU_CPUS, default="arm64")
    arguments = parser.parse_args()
    root = arguments.root.resolve()
    bootstrap(root, arguments.arch)
    (root / "etc/cpuinfo").write_text("".join(map(_CPUINFO_ENTRY.format, range(4))))
    wrapper = ["env", f"QEMU_CPU={_QEMU_CPUS[arguments.arch]}", "sh", "-c", _RUN_WITH_ARM_CPUINFO, "sh"]
    install(root, wrapper=wrapper)
    print(f"{arguments.arch}: {describe_libraries(root, *wrapper)}\n")
    rows = []
    for pair in arguments.sets:
        model, _, photos = pair.partition("=")
        same, count, gap = compare_diagnoses(root, Path(photos), model, *wrapper)
        rows.append((model, f"{same} of {count}", f"{gap:.3f}"))
    print_table(("Model", "Same status and labels", "Largest difference in a score"), rows)


if __name__ == "__main__":
    main()
