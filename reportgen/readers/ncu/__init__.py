"""Readers for Nsight Compute."""

from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
