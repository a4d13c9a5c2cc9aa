import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import DataError
from tests.trainer.data.drawn_sets import labels_by_name, write_leaves
from trainer.data.readers import csv_file
from trainer.data.readers.layout import read_data

EXPECTED_LABELS = {"1.jpg": {"rust"}, "2.jpg": {"healthy"}, "3.JPG": {"rust"}}


@pytest.mark.parametrize(
    "text",
    [
        "image,label\n1.jpg,rust\n2.jpg,healthy\n3.JPG,rust\n",
        "\ufeffImage;Label\r\n1.jpg;rust\r\n;\r\n2.JPG ; healthy\r\n\r\n3.jpg;Rust\r\n",
        "sep=;\nSurvey, spring\nlabel;photo\nrust;1\nhealthy;2.0\nrust;3\nTotal;\n",
        "1.jpg\trust\n2.jpg\thealthy\n3.jpg\trust",
        ",id,diagnosis,notes\n1,1,rust,\n2,3,rust,wet\n3,2,healthy,\n",
        "path,class\nC:\\leaves\\1.jpg,rust\nimages/2.jpg,healthy\n/home/a/3.JPG,rust\n",
        "id,healthy,rust\n1,0,1\n2,1.0,\n3,FALSE,TRUE\nTotal,1,2\n",
        "id;healthy;rust;verified\n1;0,0;1,0;1\n2;x;;1\n3;no;1.0E+00;0\n```\n",
        "image,label\n1.jpg,rust\n2.jpg,healthy\nimage,label\n3.JPG,rust\n1.jpg,rust\n",
    ],
)
def test_every_spelling_of_a_single_label_set_reads_alike(read_text, text):
    dataset = read_text(text).train
    assert (labels_by_name(dataset), len(dataset), dataset.multi_label) == (EXPECTED_LABELS, 3, False)


@given(
    flags=st.lists(st.tuples(st.booleans(), st.booleans()), min_size=4, max_size=4),
    words=st.sampled_from([("0", "1"), ("0.0", "1.0"), ("FALSE", "TRUE"), (" no", "Yes ")]),
    delimiter=st.sampled_from(",;\t"),
    order=st.permutations(range(3)),
    title=st.booleans(),
)
def test_flags_survive_any_export(read_text, flags, words, delimiter, order, title):
    names = ["1.jpg", "2.jpg", "3.JPG", "004.png"]
    rows = [[name, words[rust], words[scab]] for name, (rust, scab) in zip(names, flags, strict=True)]
    text = io.StringIO()
    if title:
        text.write("Leaves of plot 7\n\n")
    csv.writer(text, delimiter=delimiter).writerows(
        [row[column] for column in order] for row in [["file", "rust", "scab"], *rows]
    )
    dataset = read_text(text.getvalue()).train.relabel(["rust", "scab"])
    assert [photo.name for photo in dataset.photos] == names
    assert dataset.targets.tolist() == [list(pair) for pair in flags]


@given(st.text(alphabet='12,;"\n \t/.\\\0rustid', max_size=40))
def test_any_text_is_read_or_refused(read_text, text):
    try:
        dataset = read_text(text).train
    except DataError as error:
        assert "sheet.csv" in str(error)
    else:
        assert dataset.targets.shape == (len(dataset), len(dataset.labels))


def test_missing_photos_stay_to_be_listed(read_text):
    dataset = read_text("Plot 7\nphoto,rust,scab\ngone,0,1\n1,1,0\nlost.jpg,1,0\n").train
    assert [(photo.name, photo.exists()) for photo in dataset.photos] == [
        ("gone", False),
        ("1.jpg", True),
        ("lost.jpg", False),
    ]


def test_images_option_searches_below_and_refuses_an_ambiguous_name(tmp_path):
    write_leaves(tmp_path / "card", "may/a.jpg", "june/b.jpg")
    (sheet := tmp_path / "sheet.csv").write_text("image,label\na.jpg,rust\nb.jpg,scab\n")
    assert all(photo.exists() for photo in read_data(sheet, images=tmp_path / "card").train.photos)
    write_leaves(tmp_path / "card", "june/a.jpg")
    with pytest.raises(DataError, match="could be"):
        read_data(sheet, images=tmp_path / "card")


def test_other_encodings_and_huge_files_are_refused(csv_folder, read_text, monkeypatch):
    (csv_folder / "wide.csv").write_text("id,label\n1,rust\n", encoding="utf-16")
    with pytest.raises(DataError, match="CSV UTF-8"):
        read_data(csv_folder / "wide.csv")
    monkeypatch.setattr(csv_file, "MAX_BYTES", 10)
    with pytest.raises(DataError, match="MB"):
        read_text("id,label\n1,rust\n")


@pytest.mark.parametrize("missing", ["plot2/1.jpg", "images/plot2/1.jpg", "{folder}/images/../other/1.jpg"])
def test_a_missing_photo_is_not_taken_for_its_namesake(read_text, csv_folder, missing):
    write_leaves(csv_folder / "other", "9.jpg")
    dataset = read_text(f"image,label\n{missing.format(folder=csv_folder)},rust\n2.jpg,healthy\n").train
    assert [photo.exists() for photo in dataset.photos] == [False, True]


def test_the_images_option_replaces_the_one_folder_that_a_table_names(read_text, csv_folder):
    dataset = read_text("image,label\nold/1.jpg,rust\nold/2.jpg,scab\n", images=csv_folder / "images").train
    assert all(photo.exists() for photo in dataset.photos)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,label\nD:/plot1/1.jpg,rust\nD:/plot2/1.jpg,healthy\n", "line 3: .* would both be"),
        ('image,label\n1.jpg,"rust\n2.jpg,healthy\n3.jpg,rust"\n004.png,rust\n', "line 2: a quote .* on line 4"),
        ('id,label,notes\n1,rust,"wet\n2,healthy,dry"\n3,rust,\n', "line 2: a quote .* on line 3"),
    ],
)
def test_what_would_be_misread_is_refused(read_text, text, message):
    with pytest.raises(DataError, match=message):
        read_text(text)


def test_a_note_may_have_several_lines(read_text):
    assert len(read_text('image,label,notes\n1.jpg,rust,"wet, cold\nand dark"\n2.jpg,healthy,\n').train) == 2
