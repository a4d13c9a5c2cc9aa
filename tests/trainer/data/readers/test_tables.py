import pytest

from edge.errors import DataError
from tests.trainer.data.drawn_sets import labels_by_name, write_leaves
from trainer.data.readers.layout import read_data, read_part


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,labels\n1,scab complex\n2,scab\n", {}, "one label or several.*--labels"),
        ("id,anna,ben\n1,rust,scab\n2,scab,scab\n", {}, '--labels "anna" or --labels "ben"'),
        ("id,label,rust,scab\n1,ill,1,0\n2,well,0,0\n", {}, '--labels "label" or --labels "rust,scab"'),
        ("id,label\n1,rust\n2,\n3,scab\n", {}, 'line 3: no label.*--labels "rust,scab"'),
        ("id,rust,scab\n1,1,0\n2,?,1\n3,0,0\n", {}, "line 3: rust is '\\?'"),
        ("id,rust,scab\n1,1,0\n2,3,1\n", {}, "line 3: rust is '3'"),
        ("id,rust,scab\n1,1,0\n", {"labels": ["rust", "scap"]}, "no column 'scap'"),
        ("id,label\n1,rust\n2,scab\n", {"labels": ["rust", "scap"]}, "no label 'scap'"),
        ("id,label\n1,rust\n", {"group": "plant"}, "no column 'plant'"),
        ("id,label\n1,rust,scab\n", {}, "line 2: more cells"),
        ('id,label\n1,"rust\n2,scab\n3,scab\n', {}, "line 2: a quote"),
        ("id,rust,Rust\n1,1,0\n", {}, "two columns"),
        ("id,label\n9,rust\n", {}, "--images"),
        ("id\n1\n2\n", {}, "no labels"),
        ("\n\n", {}, "empty"),
    ],
)
def test_an_ambiguous_or_faulty_csv_gives_a_one_line_error(read_text, text, options, message):
    with pytest.raises(DataError, match=message) as raised:
        read_text(text, **options)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("text", ["id,label\n1,rust\n2,healthy\n3,\n", "id,rust,healthy\n1,1,\n2,,1\n3,,\n"])
def test_a_blank_row_is_not_healthy_where_healthy_has_a_label(read_text, text, capsys):
    assert labels_by_name(read_text(text).train) == {"1.jpg": {"rust"}, "2.jpg": {"healthy"}}
    assert "left out 1 row with no label" in capsys.readouterr().err


def test_columns_give_parts_and_groups(read_text):
    splits = read_text("id,label,split,plant\n1,rust,train,A\n2,scab,train,a\n3,rust,Valid,b\n", group="Plant")
    assert (splits.train.groups, list(labels_by_name(splits.val))) == (("a", "a"), ["3.JPG"])


def test_parts_agree_on_labels_and_other_folders_do_not_disturb(tmp_path):
    write_leaves(tmp_path / "images", "1.jpg", "2.jpg", "3.jpg", "4.jpg")
    write_leaves(tmp_path / "lesions", "3.jpg", "3_mask.png")
    (tmp_path / "train.csv").write_text("id,labels\n1,scab rust\n2,scab\n")
    (tmp_path / "val.csv").write_text("id,labels\n3,rust\n")
    (tmp_path / "test.csv").write_text("id\n4\n")
    splits = read_data(tmp_path)
    assert (splits.val.labels, splits.val.multi_label, splits.test) == (("rust", "scab"), True, None)
    assert read_part(tmp_path, "test").photos == (tmp_path / "images" / "3.jpg",)
