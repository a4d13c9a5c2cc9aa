"""Simulating days in the field: one scene under changing light, and a device's recorder on a manual clock."""

import math
from contextlib import closing, contextmanager
from functools import cache

import cv2
import numpy as np

from edge.cameras.camera import Frame
from edge.daemon.alerts import DAY_SECONDS
from edge.daemon.collection import PictureCollection
from edge.daemon.deployment import Deployment
from edge.daemon.recorder import DiagnosisRecorder
from edge.outbox.outbox import Outbox
from edge.system.offset_clock import OffsetClock
from tests.device import ManualClock

LIGHT_STEPS = 160
NOISE_STEPS = 24
NOISE_OFFSETS = 100_000


def simulate_light(scene, seconds, rng):
    """Return the scene as a camera sees it `seconds` after midnight.

    It is dark by night, and dim and warm at dusk, with passing cloud, a moving shadow, wind and sensor noise.
    """
    sun = max(math.sin(2 * math.pi * (seconds / DAY_SECONDS - 0.25)), 0)
    exposure = (0.01 + min(4 * sun, 1) ** 0.7) * 2 ** rng.uniform(-0.5, 0.3)
    warmth = 1 + 0.2 * (1 - sun) ** 3 - rng.uniform(0, 0.1)
    height, width = scene.shape[:2]
    shadow = rng.uniform(1 - 0.3 * sun, 1, (3, 4, 1)) * exposure * np.array([warmth, 1, 1 / warmth])
    light = cv2.resize((shadow * LIGHT_STEPS).round().astype(np.uint8), (width, height))
    swayed = np.roll(scene, rng.integers(-1, 2, 2) * width // 200, (0, 1))
    start = rng.integers(NOISE_OFFSETS)
    noise = draw_noise(scene.size + NOISE_OFFSETS)[start : start + scene.size].reshape(scene.shape)
    lit = cv2.multiply(swayed, light, scale=1 / LIGHT_STEPS)
    deviation = 2 + 2 * (1 - sun)
    return cv2.addWeighted(lit, 1, noise, deviation / NOISE_STEPS, -128 * deviation / NOISE_STEPS)


@cache
def draw_noise(count):
    """Draw Gaussian noise about 128 once, since drawing it for each frame takes longer than diagnosing the frame."""
    return np.random.default_rng(0).normal(128, NOISE_STEPS, count).round().clip(0, 255).astype(np.uint8)


@contextmanager
def open_recorder(config):
    """Yield the outbox, and a function that lets one interval pass and then records the given picture."""
    clock = ManualClock()
    outbox = Outbox(config.state_dir, budget=config.outbox_mb * 10**6)
    with closing(outbox), closing(Deployment(config)) as deployment:
        recorder = DiagnosisRecorder(
            deployment, outbox, PictureCollection(config.state_dir), OffsetClock(clock), live_camera=True
        )

        def record(pixels):
            clock.elapsed += config.interval
            diagnosis = recorder.diagnose(deployment.diagnoser, Frame(pixels))
            recorder.record(Frame(pixels), diagnosis)
            recorder.tick()
            return diagnosis

        yield outbox, record
