"""Small ICC profiles, written from the published numbers of each colour space."""

import struct

import numpy as np

D50 = (0.9642, 1.0, 0.8249)
# Each row is the XYZ of one primary, adapted to D50.
SRGB_PRIMARIES = np.array([[0.43607, 0.22249, 0.01392], [0.38515, 0.71687, 0.09708], [0.14307, 0.06061, 0.71410]])
P3_PRIMARIES = np.array([[0.51512, 0.24120, -0.00105], [0.29198, 0.69225, 0.04189], [0.15710, 0.06657, 0.78407]])
ADOBE_PRIMARIES = np.array([[0.60974, 0.31111, 0.01947], [0.20528, 0.62567, 0.06087], [0.14919, 0.06322, 0.74457]])


def to_linear(levels):
    values = np.asarray(levels) / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def to_levels(linear):
    linear = np.clip(linear, 0, 1)
    return (255 * np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)).round()


def srgb_to_p3(pixels):
    """Return the values that a phone stores in Display P3 for these sRGB colours."""
    return to_levels(to_linear(pixels) @ SRGB_PRIMARIES @ np.linalg.inv(P3_PRIMARIES)).astype(np.uint8)


def make_rgb_profile(primaries, gamma=None):
    """Make a matrix profile. Without `gamma` it has sRGB's curve, as Display P3 does."""
    tags = {}
    for channel, primary in zip("rgb", primaries, strict=True):
        tags |= {f"{channel}XYZ": _encode_xyz(primary), f"{channel}TRC": _encode_curve(gamma)}
    return _pack_profile(b"mntrRGB XYZ ", tags)


def make_grey_profile(gamma=None):
    return _pack_profile(b"mntrGRAYXYZ ", {"kTRC": _encode_curve(gamma)})


def make_cmyk_profile():
    """Make the profile of a press whose three coloured inks all print the grey of L* = 60."""
    inks = np.indices((2,) * 4).reshape(4, -1).T
    lightness = np.where(inks[:, 3], 0, np.where(inks.any(axis=1), 153, 255))
    table = bytes(value for level in lightness for value in (level, 128, 128))
    ramp = bytes(range(256))
    lut = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + _encode_fixed(np.eye(3).ravel()) + ramp * 4 + table + ramp * 3
    return _pack_profile(b"prtrCMYKLab ", {"A2B0": lut})


def _encode_fixed(values):
    return b"".join(struct.pack(">i", round(value * 65536)) for value in values)


def _encode_xyz(values):
    return b"XYZ " + bytes(4) + _encode_fixed(values)


def _encode_curve(gamma):
    if gamma:
        return b"para" + struct.pack(">4xH2x", 0) + _encode_fixed([gamma])
    return b"para" + struct.pack(">4xH2x", 3) + _encode_fixed([2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045])


def _pack_profile(class_and_spaces, tags):
    tags = tags | {"wtpt": _encode_xyz(D50)}
    table = struct.pack(">I", len(tags))
    offset = 128 + 4 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name.encode(), offset, len(content))
        offset += len(content)
    header = struct.pack(">I4xI12s12x4s28x12s48x", offset, 0x02400000, class_and_spaces, b"acsp", _encode_fixed(D50))
    return header + table + b"".join(tags.values())
