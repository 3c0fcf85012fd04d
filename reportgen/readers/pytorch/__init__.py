"""The reader for the PyTorch profiler."""

from reportgen.readers.pytorch import trace
from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = (trace.READER,)
