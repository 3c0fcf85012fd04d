"""Readers for Nsight Systems."""

from reportgen.readers.nsys import events_json, native_report, sqlite_export, stats
from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = (sqlite_export.READER, native_report.READER, stats.READER, events_json.READER)
