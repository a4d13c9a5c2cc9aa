"""Days in the field without the wait: one scene under changing light, and a device's watch on a clock that leaps."""

import math
from contextlib import closing, contextmanager

import cv2
import numpy as np

from edge.cameras.camera import Frame
from edge.daemon.alerts import DAY
from edge.daemon.deployment import Deployment
from edge.daemon.recorder import DiagnosisRecorder
from edge.outbox.outbox import Outbox
from tests.device import SteppedClock


def lit(scene, seconds, rng):
    """Dark by night, dim and warm at dusk, with passing cloud, a moving shadow, wind and sensor noise."""
    sun = max(math.sin(2 * math.pi * (seconds / DAY - 0.25)), 0)
    exposure = (0.01 + min(4 * sun, 1) ** 0.7) * 2 ** rng.uniform(-0.5, 0.3)
    warmth = 1 + 0.2 * (1 - sun) ** 3 - rng.uniform(0, 0.1)
    height, width = scene.shape[:2]
    shadow = cv2.resize(rng.uniform(1 - 0.3 * sun, 1, (3, 4)).astype(np.float32), (width, height))
    swayed = np.roll(scene, rng.integers(-1, 2, 2) * width // 200, (0, 1))
    light = cv2.merge([shadow * (exposure * tint) for tint in (warmth, 1, 1 / warmth)])
    noise = np.empty_like(light)
    cv2.setRNGSeed(int(rng.integers(2**31)))
    cv2.randn(noise, (0,) * 3, (2 + 2 * (1 - sun),) * 3)
    return cv2.convertScaleAbs(cv2.max(swayed * light + noise, 0))


@contextmanager
def watching(config):
    """Yields the outbox, and a function that lets one interval pass and then takes the given picture."""
    clock = SteppedClock()
    outbox = Outbox(config.state_dir, budget=config.outbox_mb * 10**6)
    with closing(outbox), closing(Deployment(config)) as outfit:
        watch = DiagnosisRecorder(outfit, outbox, clock)

        def take(pixels):
            clock.passed += config.interval
            _, diagnosis = watch.record(outfit.engine.diagnoser, Frame(pixels))
            watch.tick()
            return diagnosis

        yield outbox, take
