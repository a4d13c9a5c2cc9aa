import itertools
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from edge.cameras import worker
from edge.config.camera import Picamera2Config
from tests.broker import wait_until
from tests.fakes.watching import error_of, frame_of, made_at

PI = Picamera2Config(size=(320, 240))


@pytest.fixture
def clock(monkeypatch):
    """The supervisor's clock, which `clock.ahead` moves on."""
    clock = SimpleNamespace(ahead=0, monotonic=lambda: time.monotonic() + clock.ahead)
    monkeypatch.setattr(worker, "time", clock)
    return clock


def hang_in(step, hardware, camera):
    hardware.set(**{step: "hang"})
    wait_until(lambda: camera.capture() or hardware.events(step))


@pytest.mark.parametrize("step", ["open", "capture"])
def test_hang_is_reported_and_the_camera_reopened(hardware, live, clock, step):
    camera = live(PI, closing=0.2)
    hang_in(step, hardware, camera)
    clock.ahead = 50
    assert error_of(camera) == "the camera does not answer; power off and reseat the ribbon cable"
    hardware.set()
    frame_of(camera)
    assert (camera.health().error, len(hardware.running())) == (None, 1)


def test_hang_in_closing_is_reported_once(hardware, live):
    hardware.set(close="hang")
    camera = live(PI, warm=0, busy=0, closing=0.2)
    frame_of(camera)
    assert "hung while closing" in wait_until(lambda: camera.health().error)
    wait_until(lambda: camera.health().error is None)
    assert wait_until(lambda: camera.health().error or not hardware.running()) is True


def test_close_ends_a_hung_camera_for_good(hardware, live):
    camera = live(PI, closing=0.05)
    hang_in("capture", hardware, camera)
    camera.close()
    wait_until(lambda: not hardware.running())
    assert (camera.capture(), len(hardware.events("open"))) == (None, 1)


def test_process_that_cannot_be_killed_gets_no_company(hardware, live, clock, monkeypatch):
    camera = live(PI, closing=0.05)
    hang_in("capture", hardware, camera)
    with monkeypatch.context() as stuck:
        stuck.setattr(subprocess.Popen, "kill", lambda _: None)
        stuck.setattr(worker, "Child", pytest.fail)
        for clock.ahead in range(100, 2000, 100):
            error = error_of(camera)
        assert "stuck in the kernel" in error
        camera.close()
    assert len(hardware.running()) == 1
    os.kill(hardware.running()[0], signal.SIGKILL)


def test_crash_heals_without_another_capture_and_the_trial_frame_is_dropped(hardware, live):
    camera = live(PI)
    frame_of(camera)
    hardware.set(capture="segfault")
    assert "crashed (Segmentation fault)" in error_of(camera)
    hardware.set()
    wait_until(lambda: camera.health().error is None)
    trigger = time.monotonic()
    assert made_at(frame_of(camera)) >= trigger


def test_retries_back_off_up_to_a_limit(live, monkeypatch):
    now, tries = 0, []

    def refuse(module):
        tries.append(now)
        raise OSError(12, "Cannot allocate memory")

    monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(worker, "Child", refuse)
    camera = live(PI, first_retry=2, last_retry=16)
    while now < 50:
        assert "Cannot allocate memory" in error_of(camera)
        now += 1
    assert [later - earlier for earlier, later in itertools.pairwise(tries)] == [2, 4, 8, 16, 16]


def test_frame_that_was_not_collected_is_dropped(hardware, live):
    camera = live(PI, wait=0, keep=0.3)
    assert camera.capture() is None
    wait_until(lambda: hardware.events("array"))
    time.sleep(0.5)
    trigger = time.monotonic()
    assert made_at(frame_of(camera)) >= trigger


def test_camera_is_open_only_around_its_pictures(hardware, live, clock):
    camera = live(PI, warm=100, busy=1000, keep=1e6, closing=30)
    assert (camera.health().error, hardware.running()) == (None, [])
    frame_of(camera)
    frame_of(camera)
    clock.ahead = 200
    camera.health()
    frame_of(camera)
    clock.ahead = 2000
    assert wait_until(lambda: camera.health().error or not hardware.running()) is True
    assert (len(hardware.events("open")), len(hardware.events("close"))) == (1, 1)


def test_hung_child_dies_with_a_killed_parent(hardware):
    hardware.set(open="hang")
    program = (
        "from edge.system.child import Child; child = Child('edge.cameras.drivers'); "
        "child.link.send({'type': 'picamera2', 'number': 0, 'tuning': None}); input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as parent:
        assert wait_until(hardware.running)
        parent.kill()
    assert wait_until(lambda: not hardware.running())


def test_camera_process_loads_no_heavy_library():
    program = "import sys; from edge import child; from edge.cameras.drivers import picamera, rtsp, video_file; "
    loaded = subprocess.check_output([sys.executable, "-c", program + "print(*sys.modules)"], text=True).split()
    assert not {"PIL", "yaml", "msgspec", "ai_edge_litert"} & set(loaded)
