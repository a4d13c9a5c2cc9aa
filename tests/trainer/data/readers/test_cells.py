import pytest

from tests.trainer.data.drawn_sets import labels_by_name


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["scab frog_eye", "scab", "rust"], {}, {"scab", "frog_eye"}),
        (["scab rust", "scab", "rust"], {}, {"scab", "rust"}),
        (["background without leaves", "scab rust", "scab", "rust"], {}, {"background without leaves"}),
        (["scab rust", "not a leaf", "scab", "rust"], {}, {"scab", "rust"}),
        (["Brown spot", "Leaf smut", "healthy"], {}, {"Brown spot"}),
        (["leaf rust", "rust", "healthy"], {}, {"leaf rust"}),
        (["brown spot; rust", "rust", "healthy"], {}, {"brown spot", "rust"}),
        (["\"['scab', 'rust']\"", "['scab']", "['healthy']"], {}, {"scab", "rust"}),
        (["scab complex", "scab", "rust"], {"known": ["scab", "complex", "rust"]}, {"scab", "complex"}),
        (["scab complex", "scab", "rust"], {"labels": ["scab complex", "scab"]}, {"scab complex"}),
    ],
)
def test_a_cell_holds_one_label_or_several(read_text, cells, options, expected):
    rows = "".join(f"{number},{cell}\n" for number, cell in enumerate(cells, 1))
    assert labels_by_name(read_text("id,labels\n" + rows, **options).train)["1.jpg"] == expected
