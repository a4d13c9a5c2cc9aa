"""A table that a page and the terminal share. It needs no [train] extra, since a device prints tables too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from edge.system.text_table import format_table


@dataclass(frozen=True)
class ReportTable:
    """A table for a page, or for the terminal through `str`. The first cell of each row names that row."""

    kind: ClassVar[str] = "table"
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""

    def __str__(self) -> str:
        text = format_table([self.header, *self.rows] if self.header else self.rows)
        return f"{text}\n{self.caption}" if self.caption else text
