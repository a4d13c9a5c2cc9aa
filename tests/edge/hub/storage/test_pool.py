from collections import Counter

from edge.hub.storage import pool
from edge.hub.storage.pool import Picture
from tests.edge.hub.helpers import save_label


def add_frame(stores, number, jpeg=b"jpeg"):
    for part in ("healthy", "tile01", "tile02"):
        subject = f"collected/20270104-120000-a-{number}-{part}.jpg"
        if not stores.add_to_pool(Picture.from_new("bed", subject, "bean"), jpeg):
            return


def test_crowded_pool_keeps_whole_frames_from_all_along_and_every_healthy_one(stores, monkeypatch):
    monkeypatch.setattr(pool, "MAX_PICTURES_PER_CROP", 61)
    stores.add_to_pool(Picture.from_new("bed", "uploaded/0f", "bean"), b"jpeg")
    for number in range(1, 101):
        add_frame(stores, number)
        if number <= 5:
            save_label(stores, f"a-{number}")
    sizes = Counter(picture.frame_key for picture in stores.pool.list_pictures("bean"))
    assert sizes.pop("uploaded/0f") == 1 and set(sizes.values()) == {3}
    numbers = sorted(int(frame.removeprefix("bed/a-")) for frame in sizes)
    assert numbers[:5] == [1, 2, 3, 4, 5] and numbers[5] < 30 and numbers[-1] > 70
    assert stores.pool.count_left_out("bean") == 100 - len(numbers)


def test_pool_keeps_to_its_share_of_the_disk_and_refuses_uploads_past_it(stores):
    for number in range(1, 21):
        add_frame(stores, number, bytes(200_000))
    assert 7 * 10**6 < stores.pool.database.used_bytes() <= 8 * 10**6
    kept = [stores.add_to_pool(Picture.from_new("bed", f"uploaded/{n}", "bean"), bytes(10**6)) for n in range(9)]
    assert kept == [True] * 7 + [False] * 2
    assert stores.pool.read_photo("uploaded/0") == bytes(10**6)
