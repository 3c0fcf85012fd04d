"""Readers for nvprof and the NVIDIA Visual Profiler."""

from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
