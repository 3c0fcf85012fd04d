"""Readers for Nsight Systems."""

from reportgen.readers.nsys import events_json
from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = (events_json.READER,)
