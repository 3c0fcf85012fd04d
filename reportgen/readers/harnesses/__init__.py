"""Readers for benchmark harnesses and plain tables."""

from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
