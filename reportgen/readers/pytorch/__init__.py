"""Readers for the PyTorch profiler."""

from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
