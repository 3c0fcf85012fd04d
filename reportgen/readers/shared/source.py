"""One input file, as readers see it: unzipped, decoded and cleaned."""

from __future__ import annotations

import gzip
import io
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, cast

HEAD_BYTES = 1 << 20
GZIP_MAGIC = b"\x1f\x8b"


class Source:
    def __init__(
        self, path: Path, name: str | None = None, workers: int = 1, on_progress: Callable[[int], None] | None = None
    ) -> None:
        self.path = path
        # How the report names it.
        self.name = name or path.name
        # How many cores a reader may use on this one file.
        self.workers = workers
        self.warnings: list[str] = []
        self._on_progress = on_progress

    def advance(self, byte_count: int) -> None:
        """Report that this many more bytes of the file on disk are read. Streams do so on their own."""
        if self._on_progress:
            self._on_progress(byte_count)

    def warn(self, text: str) -> None:
        """Note a repair, or a doubt, that holds for the whole file."""
        if text not in self.warnings:
            self.warnings.append(text)

    @cached_property
    def is_gzip(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == GZIP_MAGIC

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, unzipped but not decoded."""
        with self._open() as file:
            return file.read(64)

    @cached_property
    def is_plain_utf8(self) -> bool:
        """Whether `utf8()` gives the bytes on disk as they are, so that a reader may seek in `path`."""
        return not self.is_gzip

    @cached_property
    def head(self) -> str:
        """The first part as clean text with `\\n` line ends. Empty for a binary file."""
        with self._open() as file:
            data = file.read(HEAD_BYTES)
        return "" if b"\0" in data else data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    @cached_property
    def folded_head(self) -> str:
        """`head` in lower case, for tests that ignore case."""
        return self.head.lower()

    def utf8(self) -> BinaryIO:
        """The content as a stream of UTF-8 with no BOM. Stray bytes in a UTF-8 file pass through."""
        return self._open()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each clean line with its number, from 1, and without its line end."""
        with io.TextIOWrapper(self._open(), "utf-8-sig", "replace") as file:
            for number, line in enumerate(file, 1):
                yield number, line.rstrip("\n")

    def text(self) -> str:
        return "\n".join(line for _, line in self.lines())

    def _open(self) -> BinaryIO:
        return cast(BinaryIO, gzip.open(self.path)) if self.is_gzip else self.path.open("rb")
