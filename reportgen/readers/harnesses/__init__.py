"""Readers for benchmark harnesses and plain tables."""

from reportgen.readers.harnesses import key_value
from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = (key_value.READER,)
