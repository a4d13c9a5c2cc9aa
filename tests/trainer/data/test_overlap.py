import cv2
import numpy as np
import pytest

from edge.vision.resize import resize
from tests.trainer.data.sets import dataset, leaf, save, write
from trainer.data.cache import cache_photos
from trainer.data.duplicates import matches, shares_photos, survey, without_copies
from trainer.data.split import linked


def found_in(photos):
    return matches(survey(photos)[0])


def moved(pixels, degrees, shift):
    warp = cv2.getRotationMatrix2D((80, 60), degrees, 1) + np.array([[0, 0, shift], [0, 0, 0]])
    return cv2.warpAffine(pixels, warp, (160, 120), borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize(
    "change",
    [np.fliplr, np.flipud, np.rot90, lambda pixels: resize(pixels, (96, 96)), lambda pixels: pixels // 4 * 3],
)
def test_a_changed_copy_is_found_among_other_leaves(tmp_path, change):
    photos = write(tmp_path, *(f"{number}.jpg" for number in range(20)))
    found = found_in([*photos, save(tmp_path / "copy.jpg", change(leaf(3)), quality=60)])
    assert (found.copies, found.reshots) == (((3, 20),), ())


def test_many_exact_copies_do_not_hide_resized_ones(tmp_path):
    large, small = save(tmp_path / "a.jpg", leaf(0)), save(tmp_path / "b.jpg", resize(leaf(0), (99, 77)))
    photos = [large] * 6 + write(tmp_path, "other.jpg", first=1) + [small] * 6
    assert sorted(map(len, linked(range(13), found_in(photos).copies))) == [1, 12]


def test_exif_times_lower_the_bar_for_a_reshot(tmp_path):
    def reshots(pixels, second):
        return found_in(
            [save(tmp_path / "a.jpg", leaf(0), second=0), save(tmp_path / "b.jpg", pixels, second=second)]
        ).reshots

    assert reshots(moved(leaf(0), 1, 10), 600) == ((0, 1),)
    assert reshots(moved(leaf(0), 7, 10), 2) == ((0, 1),)
    assert reshots(moved(leaf(0), 7, 10), 600) == ()
    assert reshots(leaf(1), 2) == ()


def test_blank_pictures_match_nothing(tmp_path):
    blanks = [save(tmp_path / f"{level}.png", np.full((60, 80, 3), level, np.uint8)) for level in (0, 90, 255)]
    found = found_in([*write(tmp_path, "leaf.jpg"), *blanks])
    assert (found.copies, found.reshots) == ((), ())


def test_reshots_do_not_chain_a_whole_set():
    assert max(map(len, linked(range(40), [], [(row, row + 1) for row in range(39)]))) == 10


@pytest.mark.parametrize("exact", [True, False])
def test_a_runs_copies_match_their_originals(tmp_path, exact):
    photos = [save(tmp_path / f"{seed}.jpg", resize(leaf(seed), (900, 500))) for seed in range(4)]
    kept = cache_photos(dataset(photos[:2]), tmp_path / "run", (96, 96), exact=exact)[1]
    everything = dataset([*photos, tmp_path / "missing.jpg"])
    assert without_copies(everything, [kept]).photos == everything.photos[2:]
    assert without_copies(dataset(photos[:2]), [kept]) is None
    assert shares_photos(everything, [kept])
    assert not shares_photos(dataset(photos[2:]), [kept])
