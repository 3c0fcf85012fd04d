"""Readers for Nsight Systems."""

from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
