import cv2
import numpy as np
import pytest

from edge.vision.resize import resize
from tests.trainer.data.drawn_sets import get_leaf, save_photo, write_leaves
from trainer.data.duplicates import find_duplicates, fingerprint_photos
from trainer.data.split import group_rows


def find_duplicates_in(photos):
    return find_duplicates(fingerprint_photos(photos)[0])


def move_camera(pixels, degrees, shift):
    warp = cv2.getRotationMatrix2D((80, 60), degrees, 1) + np.array([[0, 0, shift], [0, 0, 0]])
    return cv2.warpAffine(pixels, warp, (160, 120), borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize(
    "change",
    [np.fliplr, np.flipud, np.rot90, lambda pixels: resize(pixels, (96, 96)), lambda pixels: pixels // 4 * 3],
)
def test_a_changed_copy_is_found_among_other_leaves(tmp_path, change):
    photos = write_leaves(tmp_path, *(f"{number}.jpg" for number in range(20)))
    found = find_duplicates_in([*photos, save_photo(tmp_path / "copy.jpg", change(get_leaf(3)), quality=60)])
    assert (found.copies, found.reshots) == (((3, 20),), ())


def test_many_exact_copies_do_not_hide_resized_ones(tmp_path):
    large, small = (
        save_photo(tmp_path / "a.jpg", get_leaf(0)),
        save_photo(tmp_path / "b.jpg", resize(get_leaf(0), (99, 77))),
    )
    photos = [large] * 6 + write_leaves(tmp_path, "other.jpg", first=1) + [small] * 6
    assert sorted(map(len, group_rows(range(13), find_duplicates_in(photos).copies))) == [1, 12]


def test_exif_times_lower_the_score_needed_for_a_reshot(tmp_path):
    def find_reshots(pixels, second):
        return find_duplicates_in(
            [
                save_photo(tmp_path / "a.jpg", get_leaf(0), second=0),
                save_photo(tmp_path / "b.jpg", pixels, second=second),
            ]
        ).reshots

    assert find_reshots(move_camera(get_leaf(0), 1, 10), 600) == ((0, 1),)
    assert find_reshots(move_camera(get_leaf(0), 7, 10), 2) == ((0, 1),)
    assert find_reshots(move_camera(get_leaf(0), 7, 10), 600) == ()
    assert find_reshots(get_leaf(1), 2) == ()


def test_blank_pictures_match_nothing(tmp_path):
    blanks = [save_photo(tmp_path / f"{level}.png", np.full((60, 80, 3), level, np.uint8)) for level in (0, 90, 255)]
    found = find_duplicates_in([*write_leaves(tmp_path, "leaf.jpg"), *blanks])
    assert (found.copies, found.reshots) == ((), ())
