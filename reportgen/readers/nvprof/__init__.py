"""Readers for nvprof and the NVIDIA Visual Profiler."""

from reportgen.readers.nvprof import visual_profiler
from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = (visual_profiler.READER,)
