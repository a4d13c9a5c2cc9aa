import time

import pytest

from edge.config.camera import JetsonConfig, Picamera2Config, RtspConfig, UsbConfig
from edge.vision.diagnoser import Diagnoser
from edge.vision.photo import encode_jpeg, read_photo
from tests.broker import wait_until
from tests.edge.cameras.polling import read_exposure_time, wait_for_error, wait_for_frame

SIZE = (320, 240)
RED = [255, 0, 0]
RTSP = RtspConfig(url="rtsp://127.0.0.1:9/fake")


@pytest.fixture
def usb(tmp_path):
    (tmp_path / "video0").touch()
    return UsbConfig(device=tmp_path / "video0", size=SIZE)


@pytest.mark.parametrize("kind", ["picamera2", "usb", "jetson", "rtsp"])
def test_red_stays_red_and_a_frame_after_a_pause_is_newer_than_its_trigger(hardware, open_live, usb, kind):
    hardware.set(opencv=kind != "picamera2", gstreamer="YES (1.20.3)")
    configs = {"picamera2": Picamera2Config(size=SIZE), "usb": usb, "jetson": JetsonConfig(), "rtsp": RTSP}
    camera = open_live(configs[kind])
    pixels = wait_for_frame(camera).pixels
    diagnoser = Diagnoser("simulated")
    diagnoser.diagnose(pixels)
    assert diagnoser.runtime.input()[10, 10].tolist() == RED
    assert read_photo(encode_jpeg(pixels))[10, 10].tolist() == pytest.approx(RED, abs=3)
    time.sleep(0.1)  # Old frames pile up in the queue. A longer pause changes nothing.
    trigger = time.monotonic()
    assert read_exposure_time(wait_for_frame(camera)) >= trigger
    assert (camera.health().type, camera.health().error) == (kind, None)


def test_pi_camera_keeps_the_whole_view_and_waits_for_focus_and_exposure(hardware, open_live):
    assert wait_for_frame(open_live(Picamera2Config())).pixels.shape == (1296, 2304, 3)
    assert hardware.events("configure")[0]["controls"] == {"AfMode": 1, "AfRange": 2}
    assert [(event["AfState"], event["AeState"]) for event in hardware.events("array")] == [(2, 2)]


def test_pi_camera_at_a_small_size_keeps_the_whole_view_and_focuses_for_each_picture(hardware, open_live):
    camera = open_live(Picamera2Config(size=SIZE))
    for dioptres in (12, 3):
        hardware.set(subject=dioptres)
        wait_for_frame(camera)
        assert hardware.events("array")[-1]["LensPosition"] == pytest.approx(dioptres, abs=0.05)
    mode = hardware.events("configure")[0]["mode"]
    assert (mode["size"], mode["crop_limits"]) == ([2304, 1296], [0, 0, 4608, 2592])


def test_pi_camera_whose_lens_never_settles_still_gives_a_picture(hardware, open_live):
    hardware.set(hunting=True, autofocus_seconds=0.05)
    assert wait_for_frame(open_live(Picamera2Config(size=SIZE))).source == "picamera2"


def test_jetson_camera_is_given_time_to_close(hardware, open_live, clock):
    hardware.set(opencv=True, gstreamer="YES", close="slow")
    camera = open_live(JetsonConfig(size=SIZE), idle_after_one=0)
    wait_for_frame(camera)
    wait_until(lambda: camera.health().error or hardware.events("close"))
    clock.seconds += 10
    assert (camera.health().error, len(hardware.running())) == (None, 1)
    hardware.set(opencv=True)


def test_pi_camera_takes_a_distance_a_tuning_and_a_clockwise_rotation(hardware, open_live):
    pixels = wait_for_frame(
        open_live(Picamera2Config(size=SIZE, focus=0.08, tuning="imx708_noir.json", rotation=90))
    ).pixels
    assert (pixels.shape, pixels[100, -1].tolist(), pixels[100, 0].tolist()) == ((320, 240, 3), RED, [0, 0, 0])
    assert hardware.events("configure")[0]["controls"] == {"AfMode": 0, "LensPosition": 12.5}
    assert hardware.events("array")[0]["LensPosition"] == 12.5
    assert hardware.events("open")[0]["tuning"] == {"file": "imx708_noir.json"}


def test_pi_camera_without_a_focus_motor_needs_no_setting(hardware, open_live):
    hardware.set(fixed_lens=True)
    assert wait_for_frame(open_live(Picamera2Config(size=SIZE))).source == "picamera2"


@pytest.mark.parametrize(
    ("script", "config", "words"),
    [
        ({"numpy": 2}, Picamera2Config(), "another version of numpy; `pip uninstall numpy"),
        ({"open": "absent"}, Picamera2Config(), "there is no camera 0; power off"),
        ({"open": "busy"}, Picamera2Config(), "(Device or resource busy); stop any other program"),
        ({}, Picamera2Config(tuning="x.json"), "no readable tuning file x.json"),
        ({"fixed_lens": True}, Picamera2Config(focus=0.3), "no focus motor; remove camera.focus"),
        ({"opencv": True}, JetsonConfig(), "has no GStreamer; `pip uninstall"),
        ({"opencv": True, "gstreamer": "YES", "open": "busy"}, JetsonConfig(), "restart nvargus-daemon"),
    ],
)
def test_fault_names_its_cause_and_fix(hardware, open_live, script, config, words):
    hardware.set(**script)
    assert words in wait_for_error(open_live(config))


def test_timed_out_capture_is_cancelled_before_closing(hardware, open_live):
    hardware.set(capture="timeout")
    camera = open_live(Picamera2Config(size=SIZE), first_retry=60, close_timeout=60)
    assert "the sensor stopped sending frames" in wait_for_error(camera)
    camera.close()
    assert [event["blocked"] for event in hardware.events("close")] == [False]


def test_usb_camera_that_is_unplugged_comes_back(hardware, open_live, usb):
    hardware.set(opencv=True)
    camera = open_live(usb)
    wait_for_frame(camera)
    hardware.set(opencv=True, unplugged=True)
    assert "sends no frames; check its cable" in wait_for_error(camera)
    hardware.set(opencv=True)
    assert wait_for_frame(camera).pixels.shape == (240, 320, 3)
    assert camera.health().error is None


def test_real_opencv_refuses_a_usb_device_that_is_missing_or_no_camera(open_live, usb, tmp_path):
    assert "is in use or is no camera" in wait_for_error(open_live(usb))
    assert "there is no USB camera at" in wait_for_error(open_live(UsbConfig(device=tmp_path / "video9")))
