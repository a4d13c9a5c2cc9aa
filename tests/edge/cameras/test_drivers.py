import time

import pytest

from edge.config.camera import JetsonConfig, Picamera2Config, RtspConfig, UsbConfig
from edge.vision.diagnoser import Diagnoser
from edge.vision.photo import encode_jpeg, read_photo
from tests.fakes.watching import error_of, frame_of, made_at

SIZE = (320, 240)
RED = [255, 0, 0]
RTSP = RtspConfig(url="rtsp://127.0.0.1:9/fake")


@pytest.fixture
def usb(tmp_path):
    (tmp_path / "video0").touch()
    return UsbConfig(device=tmp_path / "video0", size=SIZE)


@pytest.mark.parametrize("kind", ["picamera2", "usb", "jetson", "rtsp"])
def test_red_stays_red_and_a_frame_after_a_pause_is_newer_than_its_trigger(hardware, live, usb, kind):
    hardware.set(opencv=kind != "picamera2", gstreamer="YES (1.20.3)")
    configs = {"picamera2": Picamera2Config(size=SIZE), "usb": usb, "jetson": JetsonConfig(), "rtsp": RTSP}
    camera = live(configs[kind])
    pixels = frame_of(camera).pixels
    diagnoser = Diagnoser("simulated")
    diagnoser.diagnose(pixels)
    assert diagnoser.runtime.input()[10, 10].tolist() == RED
    assert read_photo(encode_jpeg(pixels))[10, 10].tolist() == pytest.approx(RED, abs=3)
    time.sleep(0.1)
    trigger = time.monotonic()
    assert made_at(frame_of(camera)) >= trigger
    assert (camera.health().type, camera.health().error) == (kind, None)


def test_pi_camera_keeps_the_whole_view_and_waits_for_focus_and_exposure(hardware, live):
    assert frame_of(live(Picamera2Config())).pixels.shape == (1296, 2304, 3)
    assert hardware.events("configure")[0]["controls"] == {"AfMode": 2, "AfRange": 2}
    assert [(event["AfState"], event["AeState"]) for event in hardware.events("array")] == [(2, 2)]


def test_pi_camera_takes_a_distance_a_tuning_and_a_clockwise_rotation(hardware, live):
    pixels = frame_of(live(Picamera2Config(size=SIZE, focus=0.25, tuning="imx708_noir.json", rotation=90))).pixels
    assert (pixels.shape, pixels[100, -1].tolist(), pixels[100, 0].tolist()) == ((320, 240, 3), RED, [0, 0, 0])
    assert hardware.events("configure")[0]["controls"] == {"AfMode": 0, "LensPosition": 4}
    assert hardware.events("open")[0]["tuning"] == {"file": "imx708_noir.json"}


def test_pi_camera_without_a_focus_motor_needs_no_setting(hardware, live):
    hardware.set(fixed_lens=True)
    assert frame_of(live(Picamera2Config(size=SIZE))).source == "picamera2"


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
def test_fault_names_its_cause_and_fix(hardware, live, script, config, words):
    hardware.set(**script)
    assert words in error_of(live(config))


def test_timed_out_capture_is_cancelled_before_closing(hardware, live):
    hardware.set(capture="timeout")
    camera = live(Picamera2Config(size=SIZE), first_retry=60, closing=30)
    assert "the sensor stopped sending frames" in error_of(camera)
    camera.close()
    assert [event["blocked"] for event in hardware.events("close")] == [False]


def test_usb_camera_that_is_unplugged_comes_back(hardware, live, usb):
    hardware.set(opencv=True)
    camera = live(usb)
    frame_of(camera)
    hardware.set(opencv=True, unplugged=True)
    assert "sends no frames; check its cable" in error_of(camera)
    hardware.set(opencv=True)
    assert frame_of(camera).pixels.shape == (240, 320, 3)
    assert camera.health().error is None


def test_real_opencv_refuses_a_usb_device_that_is_missing_or_no_camera(live, usb, tmp_path):
    assert "is in use or is no camera" in error_of(live(usb))
    assert "there is no USB camera at" in error_of(live(UsbConfig(device=tmp_path / "video9")))


def test_stream_that_begins_with_a_replay_and_then_falls_behind_stays_fresh(hardware, live):
    network = {"opencv": True, "queue": 10_000, "replay": 0.5, "settle": 0.2}
    hardware.set(**network)
    camera, trigger = live(RTSP), time.monotonic()
    assert made_at(frame_of(camera)) >= trigger
    hardware.set(**network | {"replay": 0, "decoding": 0.05})
    time.sleep(0.3)
    trigger = time.monotonic()
    assert made_at(frame_of(camera)) >= trigger
    assert len(hardware.events("open")) == 2
