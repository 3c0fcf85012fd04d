"""Readers for AMD's profilers."""

from reportgen.readers.amd import (
    counter_collection,
    dispatches,
    host_trace,
    rocpd,
    roofline,
    side_files,
    stats,
    summary,
)
from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = (
    dispatches.READER,
    counter_collection.READER,
    stats.READER,
    summary.READER,
    host_trace.READER,
    rocpd.READER,
    roofline.READER,
    side_files.READER,
)
