import re

from hypothesis import given
from hypothesis import strategies as st

from edge.hub.storage.export import escape_formulas


@given(st.text('=+-@;,\t\r\n" a'))
def test_no_piece_of_a_cell_starts_a_formula(text):
    assert not any(
        piece.strip(' "').startswith(tuple("=+-@")) for piece in re.split(r"[;,\t\r\n]", escape_formulas(text))
    )
