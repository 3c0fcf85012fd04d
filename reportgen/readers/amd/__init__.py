"""Readers for AMD's profilers."""

from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
