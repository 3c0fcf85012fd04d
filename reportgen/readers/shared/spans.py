"""Quick checks and numbering for traces that are read row by row."""

from __future__ import annotations

from collections.abc import Hashable

from reportgen.validation import Schema

# Leaves room to add a start and a duration in 64 bits.
MAX_NS = 1 << 62
_MAX_OWN_ID = 1 << 20


def check_span(schema: Schema, name: object, start_ns: object, end_ns: object, place: str, row: int) -> None:
    """Hold one event to its schema's `span`, which is consulted only about what fails the same test in Python."""
    if type(start_ns) is not int or type(end_ns) is not int:
        schema.check({"name": name, "start_ns": start_ns, "end_ns": end_ns}, f"{place} {row}")
    elif not (0 <= start_ns <= end_ns <= MAX_NS and name and type(name) is str):
        record = {"name": name, "start_ns": start_ns, "end_ns": end_ns, "duration_ns": end_ns - start_ns}
        schema.check(record, f"{place} {row}")


class SmallIds(dict[Hashable, int]):
    """Devices, streams and threads as 32-bit numbers: their own where they end in a small one, as `Agent 4` does."""

    def __init__(self) -> None:
        super().__init__()
        self._taken: set[int] = set()
        self._spare = 0

    def __missing__(self, key: Hashable) -> int:
        digits = str(key).rpartition(" ")[2].strip("()")
        number = int(digits) if digits.isdecimal() and len(digits) < 10 else _MAX_OWN_ID
        if number >= _MAX_OWN_ID or number in self._taken:
            while self._spare in self._taken:
                self._spare += 1
            number = self._spare
        self._taken.add(number)
        self[key] = number
        return number
