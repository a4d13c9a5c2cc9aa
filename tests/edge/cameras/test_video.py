from contextlib import closing

import cv2
import numpy as np
import pytest

from edge.cameras.opening import open_camera
from edge.cameras.video import VideoCamera
from edge.config.camera import VideoConfig
from tests.broker import wait_until
from tests.edge.cameras.polling import wait_for_error


def write_video(path, seconds):
    """Ten frames a second, whose red is five times the second that they belong to."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, (96, 64))
    for number in range(10 * seconds):
        writer.write(np.full((64, 96, 3), (0, 0, 5 * (number // 10) + 20), np.uint8))
    writer.release()


def take(camera, done, max_frames=1000):
    frames = []
    while len(frames) < max_frames and (frame := wait_until(lambda: camera.capture() or camera.exhausted)) is not True:
        done.add(frame.receipt)
        frames.append(frame)
    return frames


def test_takes_each_step_once_across_a_restart(tmp_path):
    write_video(tmp_path / "row.mp4", 40)
    config, done, frames = VideoConfig(path=tmp_path / "row.mp4", every=4), set(), []
    for max_frames in (8, 1000):
        with closing(VideoCamera(config, done.__contains__, settle_seconds=0)) as camera:
            frames += take(camera, done, max_frames)
            assert (camera.live, camera.health().error) == (False, None)
    assert [frame.source for frame in frames] == [f"{second}.00 s of row.mp4" for second in range(0, 40, 4)]
    assert [frame.pixels[..., 0].mean() for frame in frames] == pytest.approx(range(20, 220, 20), abs=5)


def test_offers_a_frame_again_until_it_is_stored(tmp_path):
    write_video(tmp_path / "row.mp4", 3)
    done = set()
    with closing(VideoCamera(VideoConfig(path=tmp_path / "row.mp4"), done.__contains__, settle_seconds=0)) as camera:
        take(camera, set(), 1)
        assert [frame.source[0] for frame in take(camera, done)] == ["1", "2", "0"]


def test_missing_or_half_copied_video_is_a_failed_camera_until_it_is_whole(tmp_path):
    path, done = tmp_path / "row.mp4", set()
    assert "check camera.path" in wait_for_error(open_camera(VideoConfig(path=path)))
    write_video(path, 2)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    with closing(VideoCamera(VideoConfig(path=path), done.__contains__, settle_seconds=0)) as camera:
        assert "is not a video, or is cut short" in wait_for_error(camera)
        path.write_bytes(whole)
        assert (len(take(camera, done)), camera.health().error) == (2, None)
