"""SQLite files, opened so that nothing is written beside them."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from reportgen.model.errors import InputError
from reportgen.readers.shared.source import Source

SQLITE_MAGIC = b"SQLite format 3\0"


@contextmanager
def connect(source: Source) -> Iterator[sqlite3.Connection]:
    """A read-only connection. Any SQLite error inside the block becomes an InputError."""
    try:
        with closing(sqlite3.connect(f"{source.path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as database:
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            yield database
    except sqlite3.Error as error:
        raise InputError(f"SQLite cannot read it ({error}).", None, "Copy or export the file again.") from None


def table_names(source: Source) -> set[str]:
    """The tables and views of an SQLite file; none for any other file."""
    if not source.magic.startswith(SQLITE_MAGIC):
        return set()
    with connect(source) as database:
        return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")}


def column_names(database: sqlite3.Connection, table: str) -> set[str]:
    """The columns of a table; none where the table is missing."""
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}
