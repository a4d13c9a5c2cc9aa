import pytest

from edge.vision.framing import Framing
from edge.vision.resize import resize
from tests.trainer.data.drawn_sets import get_leaf, make_dataset, save_photo
from trainer.data.cache import cache_photos
from trainer.data.duplicates import drop_copies, shares_photos


@pytest.mark.parametrize("exact", [True, False])
def test_a_runs_copies_match_their_originals(tmp_path, exact):
    photos = [save_photo(tmp_path / f"{seed}.jpg", resize(get_leaf(seed), (900, 500))) for seed in range(4)]
    cached = cache_photos(make_dataset(photos[:2]), tmp_path / "run", Framing((96, 96), "pad"), exact=exact)[1]
    everything = make_dataset([*photos, tmp_path / "missing.jpg"])
    assert drop_copies(everything, [cached]).photos == everything.photos[2:]
    assert drop_copies(make_dataset(photos[:2]), [cached]).photos == ()
    assert shares_photos(everything, [cached])
    assert not shares_photos(make_dataset(photos[2:]), [cached])
