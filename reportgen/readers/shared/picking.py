"""Keys made of a row's cells, so that what many rows share is parsed once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import itemgetter


def picker(columns: Iterable[int | None]) -> Callable[[Sequence[str]], Hashable]:
    """A quick function from a row to a key for these of its cells. None stands for a column that the table lacks."""
    present = [at for at in columns if at is not None]
    return itemgetter(*present) if present else lambda _: ()
