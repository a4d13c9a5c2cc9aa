import os
import shutil
import time

import numpy as np
import pytest

from edge.cameras import folder
from edge.cameras.camera import make_receipt
from edge.cameras.folder import FolderCamera
from edge.config.camera import FolderConfig
from edge.vision.photo import encode_jpeg
from tests.broker import wait_until
from tests.device import leaf_jpeg
from tests.edge.vision.photo_files import deny_listing, make_png_header

JPEG = leaf_jpeg()
HOUR = 3600
YEAR = 365 * 24 * HOUR


@pytest.fixture
def done():
    return set()


@pytest.fixture
def watch(tmp_path, done, clock):
    """Starts a camera on the stopped clock, as after a restart."""

    def start(path=tmp_path, *, replay=False, settle_seconds=0, **options):
        config = FolderConfig(path=path, replay=replay)
        return FolderCamera(
            config, done.__contains__, done.update, settle_seconds=settle_seconds, now=clock.monotonic, **options
        )

    return start


@pytest.fixture
def camera(tmp_path, done):
    return FolderCamera(FolderConfig(path=tmp_path), done.__contains__, settle_seconds=0)


@pytest.fixture
def take_all(done, clock):
    """Lets enough time pass for a new listing, and then takes and stores every frame."""

    def take_frames(camera):
        clock.seconds += 60
        frames = []
        while frame := camera.capture():
            done.add(frame.receipt)
            frames.append(frame)
        return frames

    return take_frames


def add_photo(path, age=0):
    """Save a photo whose content no other has, with a file time of `age` seconds ago."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(JPEG + os.fsencode(path))
    os.utime(path, (int(time.time()) - age,) * 2)
    return path


def count_backlog(camera):
    camera.health()
    return camera.backlog


def list_recency(frames):
    return [(frame.source, frame.recent) for frame in frames]


def take(camera, done):
    frame = wait_until(camera.capture, "a frame")
    done.add(frame.receipt)
    return frame


def assert_runs_out(camera):
    assert wait_until(lambda: camera.capture() or camera.exhausted) is True


def test_takes_recent_photos_first_and_each_group_oldest_first(tmp_path, watch, take_all):
    ages = {"z.jpg": 5 * HOUR, "row 1/b.JPG": HOUR, "y.jpg": 2 * YEAR, "a.jpeg": 25 * HOUR, "future.jpg": -YEAR}
    for name, age in (ages | {"notes.txt": 0, "._a.jpg": 0, "z.heatmap.jpg": 0}).items():
        add_photo(tmp_path / name, age)
    camera = watch()
    assert (count_backlog(camera), camera.has_work) == (5, True)
    frames = take_all(camera)
    assert list_recency(frames) == list(zip(ages, [True, True, False, False, False], strict=True))
    assert [frame.taken for frame in frames] == [(tmp_path / name).stat().st_mtime for name in ages]
    assert (count_backlog(camera), camera.has_work, camera.exhausted) == (0, False, True)
    assert take_all(watch()) == []


def test_arrival_is_recent_whatever_its_time_and_goes_before_the_backlog(tmp_path, watch, take_all, clock):
    old = add_photo(tmp_path / "old.jpg", YEAR)
    camera = watch(wall_time=clock.monotonic)
    clock.seconds = time.time()
    camera.health()
    add_photo(tmp_path / "upload.jpg", 30 * YEAR)
    old.rename(tmp_path / "renamed.jpg")
    clock.seconds += 60
    arrived_at = clock.seconds
    assert count_backlog(camera) == 2
    (tmp_path / "upload.jpg").rename(tmp_path / "new.jpg")
    frames = take_all(camera)
    assert list_recency(frames) == [("new.jpg", True), ("renamed.jpg", False)]
    assert frames[0].taken == pytest.approx(arrived_at, abs=1)


def test_old_photos_on_a_drive_that_comes_late_are_not_recent(tmp_path, watch, take_all):
    camera = watch(tmp_path / "drive")
    camera.health()
    add_photo(tmp_path / "drive/a.jpg", YEAR)
    assert list_recency(take_all(camera)) == [("a.jpg", False)]


def test_replay_is_paced_and_every_photo_speaks_for_the_crop(tmp_path, watch, take_all):
    add_photo(tmp_path / "new.jpg")
    add_photo(tmp_path / "old.jpg", YEAR)
    camera = watch(replay=True)
    assert (count_backlog(camera), camera.has_work) == (2, False)
    assert list_recency(take_all(camera)) == [("old.jpg", True), ("new.jpg", True)]


def test_photo_that_is_linked_copied_moved_or_touched_counts_once(tmp_path, watch, take_all):
    photo = add_photo(tmp_path / "snapshot.jpg", HOUR)
    (tmp_path / "lastsnap.jpg").symlink_to(photo)
    camera = watch()
    assert list_recency(take_all(camera)) == [("snapshot.jpg", True)]
    shutil.copy(photo, tmp_path / "copy.jpg")
    assert take_all(camera) == []
    photo.rename(tmp_path / "moved.jpg").touch()
    assert take_all(watch()) == []


def test_done_files_are_not_read_again_after_a_restart(tmp_path, watch, take_all):
    shutil.copy(add_photo(tmp_path / "a.jpg"), tmp_path / "b.jpg")
    camera = watch()
    take_all(camera)
    camera.close()
    restarted = watch()
    assert (count_backlog(restarted), restarted.has_work) == (0, False)


def test_photo_done_by_an_earlier_release_stays_done_when_copied_or_moved(tmp_path, watch, take_all, done):
    photos = [add_photo(tmp_path / name, YEAR) for name in ("a.jpg", "longer.jpg")]
    for photo in photos:
        status = photo.stat()
        done.add(make_receipt(f"{status.st_mtime_ns} {status.st_size} {photo.name}".encode()))
    shutil.copy(photos[0], tmp_path / "copy.jpg")
    add_photo(tmp_path / "b.jpg")
    camera = watch()
    assert list_recency(take_all(camera)) == [("b.jpg", True)]
    camera.close()
    photos[1].rename(tmp_path / "moved.jpg")
    assert take_all(watch()) == []


def test_frame_is_offered_until_it_is_stored_or_rejected(tmp_path, watch, take_all, clock):
    add_photo(tmp_path / "a.jpg")
    camera = watch()
    for _ in range(2):
        clock.seconds += 60
        assert camera.capture().source == "a.jpg"
    camera.reject("it cannot be diagnosed")
    assert take_all(camera) == []
    assert camera.health().unreadable_photos == ("a.jpg: it cannot be diagnosed",)


def test_own_pictures_are_never_taken(tmp_path, watch, take_all):
    own = tmp_path / "state/collected"
    add_photo(own / "frames/a.jpg")
    add_photo(tmp_path / "state/inbox/b.jpg")
    (tmp_path / "shortcut").symlink_to(own / "frames")
    assert list_recency(take_all(watch(exclude=[own]))) == [("state/inbox/b.jpg", True)]
    assert "leafedge's own pictures" in watch(own / "frames", exclude=[own]).health().error


def test_unreadable_subfolder_is_named_once_and_read_when_mended(tmp_path, watch, take_all, caplog):
    add_photo(tmp_path / "locked/a.jpg", YEAR)
    camera = watch()
    with deny_listing(tmp_path / "locked"):
        assert take_all(camera) == take_all(camera) == []
        assert (camera.health().unreadable, camera.health().unreadable_photos) == (1, ("locked: Permission denied",))
    assert caplog.text.count("locked: Permission denied") == 1
    assert list_recency(take_all(camera)) == [("locked/a.jpg", False)]
    assert camera.health().unreadable == 0


def test_photo_that_needs_too_much_memory_is_named_and_passed_over(tmp_path, watch, take_all):
    (tmp_path / "a.png").write_bytes(make_png_header(14_800, 14_800))
    add_photo(tmp_path / "b.jpg")
    camera = watch()
    assert [frame.source for frame in take_all(camera)] == ["b.jpg"]
    assert camera.health().unreadable_photos[0].startswith("a.png: its 219 megapixels need")


def test_frame_can_be_read_again_at_full_size(tmp_path, watch, take_all):
    (tmp_path / "a.jpg").write_bytes(encode_jpeg(np.zeros((1920, 2560, 3), np.uint8)))
    (frame,) = take_all(watch())
    assert (frame.pixels.shape, frame.read_full_size().shape) == ((960, 1280, 3), (1920, 2560, 3))


def test_takes_new_arrivals_and_replaced_photos(tmp_path, camera, done):
    assert_runs_out(camera)
    for content in (JPEG, leaf_jpeg("bean_rust")):
        (tmp_path / "latest.jpg").write_bytes(content)
        assert take(camera, done).file == content


def test_waits_for_a_file_that_is_still_growing(tmp_path, watch, done, clock):
    camera = watch(settle_seconds=folder.FILE_SETTLE_SECONDS)
    (tmp_path / "a.jpg").write_bytes(JPEG[:2000])
    assert camera.capture() is None
    (tmp_path / "a.jpg").write_bytes(JPEG)
    clock.seconds += 60
    assert camera.capture() is None
    clock.seconds += 2 * folder.FILE_SETTLE_SECONDS
    assert take(camera, done).file == JPEG
    assert camera.health().unreadable == 0


def test_names_an_unreadable_photo_once_and_takes_it_when_whole(tmp_path, camera, done, caplog):
    (tmp_path / "a.jpg").write_bytes(JPEG[:2000])
    add_photo(tmp_path / "b.jpg")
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
    camera = FolderCamera(FolderConfig(path=tmp_path / "drive"), done.__contains__, settle_seconds=0)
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

    camera = FolderCamera(FolderConfig(path=tmp_path), is_done, now=clock.monotonic)
    assert not any(camera.capture() for _ in range(50))
    assert len(asked) == 2000


def test_photo_whose_size_was_set_before_it_was_filled_waits(tmp_path, camera, done):
    (tmp_path / "a.jpg").write_bytes(JPEG[:2000].ljust(200_000, b"\0"))
    assert_runs_out(camera)
    assert camera.health().unreadable_photos == ("a.jpg: cut short (its end is not written yet)",)
    (tmp_path / "a.jpg").write_bytes(JPEG + bytes(512))  # Some cameras pad their files.
    assert take(camera, done).source == "a.jpg"
