#!/bin/sh
# Takes a freshly flashed board to a running service, or upgrades one. The options are those of `leafedge provision`.
# LEAFEDGE_RUNTIME names another model runtime for pip: tflite-runtime, or the path of a wheel.
set -eu

prefix=/opt/leafedge
python=/usr/bin/python3
checkout=$(dirname "$(dirname "$(readlink -f "$0")")")

fail() {
    echo "Error: $1" >&2
    exit 1
}

packages="python3-venv python3-numpy python3-yaml python3-cryptography avahi-daemon libnss-mdns"
# Mosquitto's unit reloads it with /bin/kill, which a minimal Debian lacks.
packages="$packages procps"
broker="mosquitto mosquitto-clients"
[ ! -e /etc/leafedge/provisioned.json ] || broker=
for option; do
    case $option in
    -h | --help | --dry-run | --root | --root=* | --undo)
        fail "this script always installs on this board, so $option is for \`leafedge provision\` alone" ;;
    --join | --join=* | --broker | --broker=*) broker= ;;
    --access-point | --access-point=*) packages="$packages network-manager wpasupplicant dnsmasq-base" ;;
    esac
done

[ "$(id -u)" = 0 ] || fail "this installs packages and services; run it with sudo"
command -v apt-get >/dev/null || fail "there is no apt; use Raspberry Pi OS, Debian or Ubuntu"
$python -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
    fail "$python must be 3.10 or later; flash Raspberry Pi OS Bookworm or JetPack 6, or a later one"

runtime=${LEAFEDGE_RUNTIME:-$(cat $prefix/runtime 2>/dev/null || true)}
heif="pillow-heif>=0.18"
# Not uname, since 32-bit Raspberry Pi OS runs on a 64-bit kernel.
if [ "$(getconf LONG_BIT)" = 32 ]; then
    [ -n "$runtime" ] || $python -c 'import sys; sys.exit(sys.version_info >= (3, 12))' ||
        fail "there is no 32-bit model runtime for this Python; flash the 64-bit system, or 32-bit Bookworm"
    runtime=${runtime:-tflite-runtime}
    # PyPI has no 32-bit msgspec, Pillow or pillow-heif, and later pillow-heif does not build on Bookworm's libheif.
    heif="pillow-heif==0.13.1"
    packages="$packages gcc libc6-dev python3-dev zlib1g-dev libjpeg-dev libfreetype-dev libwebp-dev libheif-dev"
    packages="$packages liblcms2-dev"  # Without it, Pillow is built with no support for colour profiles.
    # piwheels' Pillow, which Raspberry Pi OS takes instead of compiling one, links to these.
    packages="$packages libopenjp2-7 liblcms2-2 libxcb1"
fi

apt-get update -q
# JetPack brings an OpenCV of its own, which Ubuntu's would displace.
$python -c 'import cv2' 2>/dev/null || packages="$packages python3-opencv"
if apt-cache show python3-picamera2 >/dev/null 2>&1; then
    packages="$packages python3-picamera2"
fi
# shellcheck disable=SC2086
DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $packages $broker

# The services' users must be able to read what pip writes, whatever root's own umask is.
umask 022
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ -x $prefix/bin/pip ] || $python -m venv --system-site-packages $prefix
pip="$prefix/bin/python -I -m pip --no-cache-dir --disable-pip-version-check"

# apt's picamera2 and OpenCV are compiled for apt's numpy, and fail to import under another major version.
$python -I -c 'import numpy; print(f"numpy>=1.24,=={numpy.__version__[0]}.*")' >"$scratch/numpy.txt"
$pip install --prefer-binary --requirement "$scratch/numpy.txt" --requirement "$checkout/firmware_cfg/requirements.txt" \
    "$heif" "${runtime:-ai-edge-litert>=2.1,<3}"
if [ -n "${LEAFEDGE_RUNTIME:-}" ]; then
    echo "$runtime" >$prefix/runtime
fi

# pip builds in the folder that it is given, and would leave root's files in the clone.
mkdir "$scratch/source"
(cd "$checkout" && cp -RL setup.cfg pyproject.toml README.md LICENSE leafedge edge trainer converter firmware_cfg "$scratch/source")
$pip install --no-deps --force-reinstall "$scratch/source"
ln -sf $prefix/bin/leafedge /usr/local/bin/leafedge

if [ -d /run/systemd/system ]; then
    systemctl try-restart 'leafedge*.service'
fi
$prefix/bin/leafedge provision "$@"
