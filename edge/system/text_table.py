"""Tables for the terminal."""

from collections.abc import Iterable, Sequence


def format_table(rows: Iterable[Sequence[object]], *, numeric: bool = False, gap: int = 3) -> str:
    """Line up rows of equal length in columns. With `numeric`, all columns but the first are aligned right."""
    lines = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    align = str.rjust if numeric else str.ljust
    formatted = []
    for name, *cells in lines:
        padded = [name.ljust(widths[0]), *map(align, cells, widths[1:])]
        formatted.append((" " * gap).join(padded).rstrip())
    return "\n".join(formatted)
