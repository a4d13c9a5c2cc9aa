import itertools
import os
import signal
import subprocess
import sys
import time

import pytest

from edge.cameras import worker
from edge.config.camera import Picamera2Config
from tests.broker import wait_until
from tests.edge.cameras.polling import read_exposure_time, wait_for_error, wait_for_frame

PI = Picamera2Config(size=(320, 240))


def hang_in(step, hardware, camera):
    hardware.set(**{step: "hang"})
    wait_until(lambda: camera.capture() or hardware.events(step))


@pytest.mark.parametrize("step", ["open", "capture"])
def test_hang_is_reported_and_the_camera_reopened(hardware, open_live, clock, step):
    camera = open_live(PI, close_timeout=0.2)
    hang_in(step, hardware, camera)
    clock.seconds += 50
    assert wait_for_error(camera) == "the camera does not answer; power off and reseat the ribbon cable"
    hardware.set()
    clock.seconds += 1
    wait_for_frame(camera)
    assert (camera.health().error, len(hardware.running())) == (None, 1)


def test_hang_in_closing_is_reported_once(hardware, open_live, clock):
    hardware.set(close="hang")
    camera = open_live(PI, idle_after_one=0, idle_after_several=0, close_timeout=0.2)
    wait_for_frame(camera)
    wait_until(lambda: camera.health().error or hardware.events("close"))
    clock.seconds += 1
    assert "hung while closing" in camera.health().error
    wait_until(lambda: camera.health().error is None)
    wait_until(lambda: len(hardware.events("close")) == 2)
    clock.seconds += 1
    assert wait_until(lambda: camera.health().error or not hardware.running()) is True


def test_close_ends_a_hung_camera_for_good(hardware, open_live):
    camera = open_live(PI, close_timeout=0.05)
    hang_in("capture", hardware, camera)
    camera.close()
    wait_until(lambda: not hardware.running())
    assert (camera.capture(), len(hardware.events("open"))) == (None, 1)


def test_process_that_cannot_be_killed_blocks_a_second_one(hardware, open_live, clock, monkeypatch):
    camera = open_live(PI, close_timeout=0.05)
    hang_in("capture", hardware, camera)
    with monkeypatch.context() as stuck:
        stuck.setattr(subprocess.Popen, "kill", lambda _: None)
        stuck.setattr(worker, "ChildProcess", pytest.fail)
        for _ in range(20):
            clock.seconds += 100
            error = wait_for_error(camera)
        assert "stuck in the kernel" in error
        camera.close()
    assert len(hardware.running()) == 1
    os.kill(hardware.running()[0], signal.SIGKILL)


def test_crash_heals_without_another_capture_and_the_probe_frame_is_dropped(hardware, open_live):
    camera = open_live(PI)
    wait_for_frame(camera)
    hardware.set(capture="segfault")
    assert "crashed (Segmentation fault)" in wait_for_error(camera)
    hardware.set()
    wait_until(lambda: camera.health().error is None)
    trigger = time.monotonic()
    assert read_exposure_time(wait_for_frame(camera)) >= trigger


def test_retries_back_off_up_to_a_limit(open_live, clock, monkeypatch):
    clock.seconds = 0
    tries = []

    def refuse(module):
        tries.append(clock.seconds)
        raise OSError(12, "Cannot allocate memory")

    monkeypatch.setattr(worker, "ChildProcess", refuse)
    camera = open_live(PI, first_retry=2, max_retry=16)
    while clock.seconds < 50:
        assert "Cannot allocate memory" in wait_for_error(camera)
        clock.seconds += 1
    assert [later - earlier for earlier, later in itertools.pairwise(tries)] == [2, 4, 8, 16, 16]


def test_frame_that_was_not_collected_is_dropped(hardware, open_live, clock):
    camera = open_live(PI, fetch_wait=0, max_frame_age=1000)
    clock.seconds += 10_000  # The child stamps its frames with the real time, so they are all too old.
    assert camera.capture() is None
    wait_until(lambda: hardware.events("array"))
    trigger = time.monotonic()
    assert wait_until(lambda: camera.capture() or len(hardware.events("array")) > 1) is True
    clock.seconds -= 10_000
    assert read_exposure_time(wait_for_frame(camera)) >= trigger


def test_camera_is_open_only_around_its_pictures(hardware, open_live, clock):
    camera = open_live(PI, idle_after_one=100, idle_after_several=1000)
    assert (camera.health().error, hardware.running()) == (None, [])
    wait_for_frame(camera)
    wait_for_frame(camera)
    clock.seconds += 200
    camera.health()
    wait_for_frame(camera)
    clock.seconds += 2000
    assert wait_until(lambda: camera.health().error or not hardware.running()) is True
    assert (len(hardware.events("open")), len(hardware.events("close"))) == (1, 1)


def test_hung_child_dies_with_a_killed_parent(hardware):
    hardware.set(open="hang")
    program = (
        "from edge.system.child import ChildProcess; child = ChildProcess('edge.cameras.drivers'); "
        "child.channel.send({'type': 'picamera2', 'number': 0, 'tuning': None}); input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as parent:
        assert wait_until(hardware.running)
        parent.kill()
    assert wait_until(lambda: not hardware.running())


def test_camera_process_loads_no_heavy_library():
    program = "import sys, edge.system.child; from edge.cameras.drivers import picamera, rtsp, video_file; "
    loaded = subprocess.check_output([sys.executable, "-c", program + "print(*sys.modules)"], text=True).split()
    assert not {"PIL", "yaml", "msgspec", "ai_edge_litert"} & set(loaded)
