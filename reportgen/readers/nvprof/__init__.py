"""Readers for nvprof and the NVIDIA Visual Profiler."""

from reportgen.readers.nvprof import log, timeline, visual_profiler
from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = (log.READER, timeline.READER, visual_profiler.READER)
