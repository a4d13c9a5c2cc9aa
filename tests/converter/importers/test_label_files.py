import pytest

from converter.importers.label_files import read_label_file
from edge.errors import DataError

LABELS = ("Pepper,_bell___spot", "bean rust", "sain é")


@pytest.mark.parametrize(
    "text",
    [
        "Pepper,_bell___spot\nbean rust\nsain é\n",
        "\ufeff0 Pepper,_bell___spot\r\n\r\n1 bean rust \r\n2 sain é",
        "2: bean rust\n1: Pepper,_bell___spot\n3: sain é",
        "Pepper,_bell___spot, bean rust, sain é",
        '["Pepper,_bell___spot", "bean rust", "sain é"]',
        '{"bean rust": 1, "Pepper,_bell___spot": 0, "sain é": 2}',
        '{"id2label": {"2": "sain é", "0": "Pepper,_bell___spot", "1": "bean rust"}}',
    ],
)
def test_each_usual_form_gives_the_labels_in_order(tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    assert read_label_file(tmp_path / "labels.txt").names == LABELS


@pytest.mark.parametrize(
    "content", [b"", b"0 a\n2 b", b"[1, 2]", b'{"a": "b"}', b"[", b"[" * 9999, b"\xff\xfea"], ids=len
)
def test_any_other_file_is_refused_by_name(tmp_path, content):
    (tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(DataError, match=r"labels\.txt: not"):
        read_label_file(tmp_path / "labels.txt")
