import os

import pytest

from edge.cameras import folder
from edge.cameras.folder import FolderCamera
from tests.broker import wait_until
from tests.device import leaf_jpeg

JPEG = leaf_jpeg()


@pytest.fixture
def done():
    return set()


@pytest.fixture
def camera(tmp_path, done):
    return FolderCamera(tmp_path, done.__contains__, settle_seconds=0)


def take(camera, done):
    frame = wait_until(camera.capture, "a frame")
    done.add(frame.receipt)
    return frame


def assert_runs_out(camera):
    assert wait_until(lambda: camera.capture() or camera.exhausted) is True


def test_takes_each_photo_once_oldest_first(tmp_path, camera, done, monkeypatch):
    monkeypatch.setattr(folder, "MAX_QUEUED_PHOTOS", 2)
    (tmp_path / "row 1").mkdir()
    names = ["z.jpg", "row 1/b.JPG", "a.jpeg"]
    for age, name in enumerate([*names, "notes.txt", "._a.jpg"]):
        (tmp_path / name).write_bytes(JPEG)
        os.utime(tmp_path / name, (age, age))
    assert [take(camera, done).source for _ in names] == names
    assert_runs_out(camera)
    assert_runs_out(FolderCamera(tmp_path, done.__contains__, settle_seconds=0))


def test_takes_new_arrivals_and_replaced_photos(tmp_path, camera, done):
    assert_runs_out(camera)
    for content in (JPEG, leaf_jpeg("bean_rust")):
        (tmp_path / "latest.jpg").write_bytes(content)
        assert take(camera, done).file == content


def test_waits_for_a_file_that_is_still_growing(tmp_path, done, clock):
    camera = FolderCamera(tmp_path, done.__contains__, now=clock.monotonic)
    (tmp_path / "a.jpg").write_bytes(JPEG[:2000])
    assert camera.capture() is None
    (tmp_path / "a.jpg").write_bytes(JPEG)
    for _ in range(2):  # The first call finds that it has changed, and the second lists it again.
        clock.seconds += 60
        assert camera.capture() is None
    clock.seconds += folder.FILE_SETTLE_SECONDS
    assert take(camera, done).file == JPEG
    assert camera.health().unreadable == 0


def test_names_an_unreadable_photo_once_and_takes_it_when_whole(tmp_path, camera, done, caplog):
    (tmp_path / "a.jpg").write_bytes(JPEG[:2000])
    (tmp_path / "b.jpg").write_bytes(JPEG)
    assert take(camera, done).source == "b.jpg"
    assert_runs_out(camera)
    assert camera.health().unreadable_photos[0].startswith("a.jpg: damaged or cut short")
    assert caplog.text.count("a.jpg") == 1
    (tmp_path / "a.jpg").write_bytes(JPEG)
    assert take(camera, done).source == "a.jpg"
    assert camera.health().unreadable == 0


def test_odd_entries_stop_nothing(tmp_path, camera, done):
    os.mkfifo(tmp_path / "pipe.jpg")
    (tmp_path / "dangling.jpg").symlink_to("nowhere")
    with (tmp_path / "huge.jpg").open("wb") as huge:
        huge.truncate(folder.MAX_PHOTO_BYTES + 1)
    (tmp_path / os.fsdecode(b"z\xe9.jpg")).write_bytes(JPEG)
    assert take(camera, done).source == "z\ufffd.jpg"
    assert camera.health().unreadable_photos == ("huge.jpg: over 100 MB; save a smaller copy",)


def test_missing_folder_is_a_failed_camera_until_it_appears(tmp_path, done):
    camera = FolderCamera(tmp_path / "drive", done.__contains__, settle_seconds=0)
    assert camera.capture() is None
    assert "cannot be read" in camera.health().error
    (tmp_path / "drive").mkdir()
    (tmp_path / "drive/a.jpg").write_bytes(JPEG)
    assert take(camera, done).source == "a.jpg"
    assert camera.health().error is None


def test_large_done_folder_is_not_listed_at_every_poll(tmp_path, clock):
    for number in range(2000):
        (tmp_path / f"{number}.jpg").touch()
    asked = []

    def is_done(receipt):
        asked.append(receipt)
        return True

    camera = FolderCamera(tmp_path, is_done, now=clock.monotonic)
    assert not any(camera.capture() for _ in range(50))
    assert len(asked) == 2000


def test_photo_whose_size_was_set_before_it_was_filled_waits(tmp_path, camera, done):
    (tmp_path / "a.jpg").write_bytes(JPEG[:2000].ljust(200_000, b"\0"))
    assert_runs_out(camera)
    assert camera.health().unreadable_photos == ("a.jpg: cut short (its end is not written yet)",)
    (tmp_path / "a.jpg").write_bytes(JPEG + bytes(512))  # Some cameras pad their files.
    assert take(camera, done).source == "a.jpg"
