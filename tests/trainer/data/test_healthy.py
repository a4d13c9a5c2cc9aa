import pytest

from edge.errors import DataError
from tests.trainer.data.drawn_sets import make_dataset, write_leaves
from trainer.data.healthy import find_healthy_labels
from trainer.data.readers.layout import read_data


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(("Tomato___healthy", "unhealthy", "not healthy"), ("Tomato___healthy",)), (("Leaf smut", "blast"), ())],
)
def test_healthy_is_worked_out(tmp_path, labels, expected):
    write_leaves(tmp_path, *(f"{label}/a.jpg" for label in labels))
    assert find_healthy_labels(read_data(tmp_path).train) == expected


def test_healthy_is_asked_for_when_names_do_not_say():
    photos = make_dataset(["1.jpg", "2.jpg"], ["a", "b"])
    with pytest.raises(DataError, match="--healthy"):
        find_healthy_labels(photos)
    assert find_healthy_labels(photos, ["B"]) == ("b",)
