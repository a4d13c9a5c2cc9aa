import pytest

from edge.errors import DataError
from tests.trainer.data.drawn_sets import labels_by_name, write_leaves
from trainer.data.dataset import LabelQuestionError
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


def test_a_full_stop_makes_no_class_and_a_question_mark_is_asked_about(read_text):
    assert read_text("id,label\n1,healthy.\n2,healthy\n3,rust\n").train.counts() == {"healthy": 2, "rust": 1}
    with pytest.raises(LabelQuestionError, match="line 3: does 'rust\\?' mean 'rust'"):
        read_text("id,label\n1,rust\n2,rust?\n")


def test_a_known_label_keeps_its_comma(read_text):
    dataset = read_text('id,label\n1,"Pepper, bell spot"\n2,rust\n', known=["Pepper, bell spot", "rust"]).train
    assert dataset.labels == ("Pepper, bell spot", "rust")


@pytest.mark.parametrize(
    "text",
    [
        "filename, Unlabeled, blight, rust\n1.jpg, 0, 1, 1\n2.jpg, 0, 0, 0\n3.jpg, 1, 0, 0\n",
        "id,label\n1,blight\n2,rust\n3,Unlabeled\n",
    ],
)
def test_rows_marked_unlabelled_are_left_out(read_text, text):
    splits = read_text(text)
    assert (splits.train.labels, len(splits.train)) == (("blight", "rust"), 2)
    assert "1 row marked as unlabelled (3.JPG)" in splits.notes[0]


def test_a_row_for_each_label_is_joined_but_a_contradiction_is_not(read_text):
    dataset = read_text("id,label\n1,rust\n1,scab\n2,rust\n3,healthy\n2,scab\n3,rust\n").train
    rows = [(photo.stem, *dataset.labels_of(row)) for row, photo in enumerate(dataset.photos)]
    assert rows == [("1", "rust", "scab"), ("2", "rust", "scab"), ("3", "healthy"), ("3", "rust")]
    assert not read_text("id,label\n1,rust\n1,scab\n2,rust\n").train.multi_label


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("label_num_to_disease_map.json", '{"0": "Rust", "1": "Leaf blight", "2": "Healthy"}'),
        ("map.json", '{"0": null, "1": "Leaf blight", "2": "Healthy", "made": "2026"}'),
        ("class_indices.json", '{"Rust": 0, "Leaf blight": 1, "Healthy": 2}'),
        ("config.json", '{"id2label": {"0": "Rust", "1": "Leaf blight", "2": "Healthy"}}'),
        ("classes.txt", "Rust\r\nLeaf blight\r\nHealthy\r\n"),
        ("labels.txt", "1 Leaf blight\n0 Rust\n2 Healthy\n"),
    ],
)
def test_numbered_labels_take_their_names_from_a_file_beside_them(tmp_path, name, content):
    write_leaves(tmp_path / "train_images", "a.jpg", "b.jpg")
    (tmp_path / "train.csv").write_text("image_id,label\na.jpg,1\nb.jpg,2\n")
    (tmp_path / "counts.json").write_text('{"train": 1, "test": 2}')
    (tmp_path / name).write_text(content)
    assert labels_by_name(read_data(tmp_path).train) == {"a.jpg": {"Leaf blight"}, "b.jpg": {"Healthy"}}
    assert read_data(tmp_path, known=["1", "2"]).train.labels == ("1", "2")
    (tmp_path / "train.csv").write_text("image_id,label\na.jpg,1\nb.jpg,3\n")
    with pytest.raises(LabelQuestionError, match="no name for the label 3"):
        read_data(tmp_path)
