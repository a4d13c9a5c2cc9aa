import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from edge.hub.errors import RequestError
from edge.hub.fleet import TrackedDevice
from edge.hub.status import build_status
from edge.hub.storage.export import export_photos
from edge.hub.storage.labels import LabelChange
from edge.hub.storage.stores import Stores
from tests.edge.hub.helpers import read_labelled_photo, save_label

RELEASED_HUB = Path(__file__).parents[3] / "released/0.2.0/hub"


def test_labels_past_their_share_are_refused_but_can_be_changed(stores):
    stores.budget_bytes = 10**6
    save_label(stores, "a-1", jpeg=bytes(700_000))
    with pytest.raises(RequestError, match="labels_full"):
        save_label(stores, "a-2", jpeg=bytes(200_000))
    save_label(stores, "a-1", "other", jpeg=bytes(700_000))
    assert stores.labels.count() == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("bed", "a-1"), ("bed", "collected/20270104-120000-a-1-poor_image-dark.jpg")),
        (("bed", "uploaded/0f"), ("hill", "uploaded/0f")),
    ],
)
def test_a_picture_has_one_label_under_any_of_its_names(stores, first, second):
    save_label(stores, first[1], "healthy", device=first[0])
    save_label(stores, second[1], "other", device=second[0], jpeg=b"second")
    (key,) = stores.labels.read_all()
    assert (stores.labels.get_label(*first).answer, read_labelled_photo(stores, key)) == ("other", b"second")
    stores.labels.save([LabelChange(*first, None)], budget_bytes=0)
    assert stores.labels.get_label(*second) is None
    assert stores.labels.database.query("SELECT * FROM photos") == []


def test_format_1_keeps_contradicting_labels_and_the_newest_counts(tmp_path):
    shutil.copytree(RELEASED_HUB, tmp_path / "hub")
    with closing(sqlite3.connect(tmp_path / "hub/labels.db")) as old, old:
        ((identifier, label),) = old.execute("SELECT subject, label FROM labels")
        frame = f"collected/20270104-120000-{identifier}-diseased.jpg"
        older = label.replace(b'"time":1', b'"time":').replace(
            b'"labels":["angular_leaf_spot"', b'"labels":["bean_rust"'
        )
        old.execute("INSERT INTO labels VALUES ('bed-1', ?, ?)", (frame, older))
        old.execute("INSERT INTO photos VALUES ('bed-1', ?, x'00')", (frame,))

    def check_export(folder):
        counts, notes = export_photos(tmp_path, tmp_path / folder)
        assert [photo.parent.name for photo in (tmp_path / folder).rglob("bed-1_2027*.jpg")] == ["angular_leaf_spot"]
        assert sum(counts.values()) == 1 and f"Left out the label 'bean_rust' of bed-1's {frame!r}" in str(notes[-1])

    check_export("before")
    with closing(Stores(tmp_path, disk_mb=20)) as stores:
        assert stores.labels.get_label("bed-1", frame).labels == ("angular_leaf_spot",)
        assert (stores.faults, len(stores.labels.database.query("SELECT * FROM photos"))) == ([], 2)
        (record,) = build_status([TrackedDevice("bed-1")], stores.history, stores.labels).models
        assert (record.pictures, record.declined, record.checked, record.agreed) == (3, 0, 1, 0)
    check_export("after")
