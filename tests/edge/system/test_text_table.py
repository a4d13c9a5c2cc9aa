from edge.system.text_table import format_table

ROWS = [("Label", "Photos"), ("leaf rust", 7)]


def test_text_is_aligned_left_with_no_trailing_space():
    assert format_table(ROWS) == "Label       Photos\nleaf rust   7"


def test_numbers_are_aligned_right():
    assert format_table(ROWS, numeric=True, gap=2) == "Label      Photos\nleaf rust       7"
