"""Delimited tables, wherever in a file they start and whatever separates their cells."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.readers.shared.source import Source

DELIMITERS = (",", ";", "\t")


def fold(name: str) -> str:
    """A column name without its letter case and stray spaces."""
    return " ".join(name.lower().split())


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: tuple[str, ...]

    def index(self, *spellings: str) -> int | None:
        """The column with the first of these names that is there, ignoring case."""
        folded = [fold(name) for name in self.names]
        return next((folded.index(fold(name)) for name in spellings if fold(name) in folded), None)

    def has(self, *spellings: str) -> bool:
        return self.index(*spellings) is not None


def split(line: str, delimiter: str) -> list[str]:
    """The stripped cells of one line."""
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def find_header(source: Source, *required: str | tuple[str, ...]) -> Header | None:
    """The first line in the file's first part that has all these columns. A tuple lists one column's spellings."""
    wanted = [(column,) if isinstance(column, str) else column for column in required]
    if not all(any(fold(name) in source.folded_head for name in spellings) for spellings in wanted):
        return None
    for number, line in enumerate(source.head.split("\n"), 1):
        lowered = line.lower()
        if all(any(fold(name) in lowered for name in spellings) for spellings in wanted):
            for delimiter in DELIMITERS:
                header = Header(number, delimiter, tuple(split(line, delimiter)))
                if all(header.has(*spellings) for spellings in wanted):
                    return header
    return None


def rows(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The line number and stripped cells of each row below the header. Empty rows are left out.

    Rows come at whatever width they have, and stray lines of program output come too: the reader knows its format,
    and decides which of them are errors.
    """
    for number, line in source.lines():
        if number > header.line and any(cells := split(line, header.delimiter)):
            yield number, cells
