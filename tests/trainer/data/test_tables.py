import csv
import io
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import DataError
from tests.trainer.data.sets import labelled, write
from trainer.data.healthy import task_for
from trainer.data.readers import csv_file
from trainer.data.readers.layout import read_data, read_part


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    write(folder / "images", "1.jpg", "2.jpg", "3.JPG", "004.png")
    return folder


@pytest.fixture(scope="module")
def read(folder):
    def read(text, **options):
        (folder / "sheet.csv").write_text(text, encoding="utf-8", newline="")
        return read_data(folder / "sheet.csv", **options)

    return read


THREE = {"1.jpg": {"rust"}, "2.jpg": {"healthy"}, "3.JPG": {"rust"}}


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
def test_every_spelling_of_a_single_label_set_reads_alike(read, text):
    part = read(text).train
    assert (labelled(part), len(part), part.multi_label) == (THREE, 3, False)


@given(
    flags=st.lists(st.tuples(st.booleans(), st.booleans()), min_size=4, max_size=4),
    words=st.sampled_from([("0", "1"), ("0.0", "1.0"), ("FALSE", "TRUE"), (" no", "Yes ")]),
    delimiter=st.sampled_from(",;\t"),
    order=st.permutations(range(3)),
    title=st.booleans(),
)
def test_flags_survive_any_export(read, flags, words, delimiter, order, title):
    names = ["1.jpg", "2.jpg", "3.JPG", "004.png"]
    rows = [[name, words[one], words[other]] for name, (one, other) in zip(names, flags, strict=True)]
    text = io.StringIO("Leaves of plot 7\n\n" * title)
    text.read()
    csv.writer(text, delimiter=delimiter).writerows(
        [row[at] for at in order] for row in [["file", "rust", "scab"], *rows]
    )
    part = read(text.getvalue()).train.relabelled(["rust", "scab"])
    assert [photo.name for photo in part.photos] == names
    assert part.targets.tolist() == [list(pair) for pair in flags]


def test_grades_are_left_out_and_all_zeros_is_healthy(read, capsys):
    text = "id,stress,miner,rust,severity\n1,0,0,0,0\n2,1,1,,1\n3,5,1,1,1\n4,2,0,1,1\n"
    part = read(text).train
    assert labelled(part) == {
        "1.jpg": set(),
        "2.jpg": {"miner"},
        "3.JPG": {"miner", "rust"},
        "004.png": {"rust"},
    }
    assert part.multi_label
    assert task_for(part).healthy == ()
    assert "left out stress, severity" in capsys.readouterr().err
    assert read(text, labels=["Rust", "miner"]).train.labels == ("rust", "miner")
    assert read(text, labels=["stress"]).train.labels == ("0", "1", "2", "5")


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["scab frog_eye", "scab", "rust"], {}, {"scab", "frog_eye"}),
        (["scab rust", "scab", "rust"], {}, {"scab", "rust"}),
        (["Brown spot", "Leaf smut", "healthy"], {}, {"Brown spot"}),
        (["leaf rust", "rust", "healthy"], {}, {"leaf rust"}),
        (["brown spot; rust", "rust", "healthy"], {}, {"brown spot", "rust"}),
        (["\"['scab', 'rust']\"", "['scab']", "['healthy']"], {}, {"scab", "rust"}),
        (["scab complex", "scab", "rust"], {"known": ["scab", "complex", "rust"]}, {"scab", "complex"}),
        (["scab complex", "scab", "rust"], {"labels": ["scab complex", "scab"]}, {"scab complex"}),
    ],
)
def test_a_cell_holds_one_label_or_several(read, cells, options, expected):
    rows = "".join(f"{number},{cell}\n" for number, cell in enumerate(cells, 1))
    assert labelled(read("id,labels\n" + rows, **options).train)["1.jpg"] == expected


@pytest.mark.parametrize(
    ("text", "options", "words"),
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
def test_doubts_and_mistakes_are_one_line(read, text, options, words):
    with pytest.raises(DataError, match=words) as raised:
        read(text, **options)
    assert "\n" not in str(raised.value)


@given(st.text(alphabet='12,;"\n \t/.\\\0rustid', max_size=40))
def test_any_text_is_read_or_refused(read, text):
    try:
        part = read(text).train
    except DataError as error:
        assert "sheet.csv" in str(error)
    else:
        assert part.targets.shape == (len(part), len(part.labels))


def test_a_models_labels_settle_the_columns(read):
    text = "id,label,rust,scab\n1,ill,1,0\n2,well,0,0\n"
    assert read(text, known=["scab", "rust"]).train.labels == ("scab", "rust")
    assert read(text, known=["ill", "well"]).train.labels == ("ill", "well")


@pytest.mark.parametrize("text", ["id,label\n1,rust\n2,healthy\n3,\n", "id,rust,healthy\n1,1,\n2,,1\n3,,\n"])
def test_a_blank_row_is_not_healthy_where_healthy_has_a_label(read, text, capsys):
    assert labelled(read(text).train) == {"1.jpg": {"rust"}, "2.jpg": {"healthy"}}
    assert "left out 1 row with no label" in capsys.readouterr().err


def test_missing_photos_stay_to_be_listed(read):
    part = read("Plot 7\nphoto,rust,scab\ngone,0,1\n1,1,0\nlost.jpg,1,0\n").train
    assert [(photo.name, photo.exists()) for photo in part.photos] == [
        ("gone", False),
        ("1.jpg", True),
        ("lost.jpg", False),
    ]


def test_columns_give_parts_and_groups(read):
    splits = read("id,label,split,plant\n1,rust,train,A\n2,scab,train,a\n3,rust,Valid,b\n", group="Plant")
    assert (splits.train.groups, list(labelled(splits.val))) == (("a", "a"), ["3.JPG"])


def test_parts_agree_on_labels_and_other_folders_do_not_disturb(tmp_path):
    write(tmp_path / "images", "1.jpg", "2.jpg", "3.jpg", "4.jpg")
    write(tmp_path / "lesions", "3.jpg", "3_mask.png")
    (tmp_path / "train.csv").write_text("id,labels\n1,scab rust\n2,scab\n")
    (tmp_path / "val.csv").write_text("id,labels\n3,rust\n")
    (tmp_path / "test.csv").write_text("id\n4\n")
    splits = read_data(tmp_path)
    assert (splits.val.labels, splits.val.multi_label, splits.test) == (("rust", "scab"), True, None)
    assert read_part(tmp_path, "test").photos == (tmp_path / "images" / "3.jpg",)


def test_images_option_searches_below_and_refuses_a_tie(tmp_path):
    write(tmp_path / "card", "may/a.jpg", "june/b.jpg")
    (sheet := tmp_path / "sheet.csv").write_text("image,label\na.jpg,rust\nb.jpg,scab\n")
    assert all(photo.exists() for photo in read_data(sheet, images=tmp_path / "card").train.photos)
    write(tmp_path / "card", "june/a.jpg")
    with pytest.raises(DataError, match="could be"):
        read_data(sheet, images=tmp_path / "card")


def test_other_encodings_and_huge_files_are_refused(folder, read, monkeypatch):
    (folder / "wide.csv").write_text("id,label\n1,rust\n", encoding="utf-16")
    with pytest.raises(DataError, match="CSV UTF-8"):
        read_data(folder / "wide.csv")
    monkeypatch.setattr(csv_file, "MAX_BYTES", 10)
    with pytest.raises(DataError, match="MB"):
        read("id,label\n1,rust\n")


def test_reading_needs_no_training_library():
    program = "import sys, trainer.data.reading; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not {"rich", "scipy", "sklearn", "pandas", "tensorflow", "matplotlib"} & set(loaded.split())
