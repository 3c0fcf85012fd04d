"""When a device is busy: the union of its events' intervals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Busy:
    """Disjoint intervals in time order."""

    start_ns: NDArray[np.int64]
    end_ns: NDArray[np.int64]
    # The event that opens each interval.
    first_row: NDArray[np.intp]

    @property
    def total_ns(self) -> int:
        return int((self.end_ns - self.start_ns).sum())

    def between_ns(self, from_ns: NDArray[np.int64], to_ns: NDArray[np.int64]) -> NDArray[np.int64]:
        """The busy time inside each of these windows."""
        done = np.cumsum(self.end_ns - self.start_ns)

        def until(times_ns: NDArray[np.int64]) -> NDArray[np.int64]:
            last = np.maximum(np.searchsorted(self.start_ns, times_ns, side="right") - 1, 0)
            still_to_come: NDArray[np.int64] = self.end_ns[last] - np.clip(
                times_ns, self.start_ns[last], self.end_ns[last]
            )
            return done[last] - still_to_come

        return until(to_ns) - until(from_ns)


def union(start_ns: NDArray[np.int64], end_ns: NDArray[np.int64]) -> Busy:
    """The union of intervals that are sorted by their start."""
    if not len(start_ns):
        return Busy(start_ns, end_ns, np.zeros(0, dtype=np.intp))
    reach = np.maximum.accumulate(end_ns)
    opens = np.flatnonzero(np.append(True, start_ns[1:] > reach[:-1]))
    return Busy(start_ns[opens], reach[np.append(opens[1:], len(reach)) - 1], opens)
