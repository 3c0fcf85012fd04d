"""Readers for timemory, Omnitrace and rocprof-sys."""

from reportgen.readers.reader import Reader
from reportgen.readers.timemory import text

READERS: tuple[Reader, ...] = (text.READER,)
