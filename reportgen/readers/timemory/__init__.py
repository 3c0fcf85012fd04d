"""Readers for timemory, Omnitrace and rocprof-sys."""

from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = ()
