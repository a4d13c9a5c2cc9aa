import pytest

from edge.errors import DataError
from tests.trainer.data.drawn_sets import labels_by_name
from trainer.data.healthy import build_task


def test_grades_are_left_out_and_all_zeros_is_healthy(read_text, capsys):
    text = "id,stress,miner,rust,severity\n1,0,0,0,0\n2,1,1,,1\n3,5,1,1,1\n4,2,0,1,1\n"
    dataset = read_text(text).train
    assert labels_by_name(dataset) == {
        "1.jpg": set(),
        "2.jpg": {"miner"},
        "3.JPG": {"miner", "rust"},
        "004.png": {"rust"},
    }
    assert dataset.multi_label
    assert build_task(dataset).healthy == ()
    assert "left out stress, severity" in capsys.readouterr().err
    assert read_text(text, labels=["Rust", "miner"]).train.labels == ("rust", "miner")
    assert read_text(text, labels=["stress"]).train.labels == ("0", "1", "2", "5")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label,date\n1,,2024-05-01\n2,,2024-05-02\n", r"the column 'label' is empty.*\(date\).*--labels"),
        ("id,disease,plant\n1,,p1\n2,,p2\n", "the column 'disease' is empty"),
        ("id,label,notes\n1,,maybe rust\n2,,\n", "the column 'label' is empty"),
        ("id,date\n1,2024-05-01\n2,2024-05-02\n", r"no column holds labels.*\(date\).*--labels"),
        ("id,rust,scab,verified\n1,,,1\n2,,,0\n", "no column holds labels"),
    ],
)
def test_metadata_does_not_stand_in_for_missing_labels(read_text, text, message):
    with pytest.raises(DataError, match=message):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("id,date,notes\n1,2024-05-01,rust\n2,2024-05-02,healthy\n", {}, ("healthy", "rust")),
        ("id,tags,finding\n1,,rust\n2,,healthy\n", {}, ("healthy", "rust")),
        ("id,label,rust,scab\n1,,1,0\n2,,0,1\n", {}, ("rust", "scab")),
        ("id,date,befund\n1,2024-05-01,a\n2,2024-05-02,b\n", {}, ("a", "b")),
        ("id,grade\n1,a\n2,b\n", {"labels": ["grade"]}, ("a", "b")),
        ("id,grade\n1,1\n2,2\n", {"known": ["1", "2"]}, ("1", "2")),
    ],
)
def test_labels_under_an_unusual_heading_are_still_read(read_text, text, options, expected):
    assert read_text(text, **options).train.labels == expected


def test_a_models_labels_settle_the_columns(read_text):
    text = "id,label,rust,scab\n1,ill,1,0\n2,well,0,0\n"
    assert read_text(text, known=["scab", "rust"]).train.labels == ("scab", "rust")
    assert read_text(text, known=["ill", "well"]).train.labels == ("ill", "well")


def test_words_from_different_cells_do_not_make_a_label(read_text):
    text = "id,colour,finding\n1,brown,black brown\n2,black,brown black\n"
    labels = ["black brown", "brown black"]
    assert read_text(text, known=labels).train.labels == tuple(labels)
