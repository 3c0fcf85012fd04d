"""The blocks that a timeline is stored as: merged down to a limit, and encoded as `Timeline.packed` describes."""

from __future__ import annotations

import zlib
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_RESOLUTIONS_NS = [step * 10**power for power in range(18) for step in (1, 2, 5)]


class Blocks(NamedTuple):
    """One lane, in order of start. The last two columns are as `Timeline` describes them."""

    start_ns: Integers
    end_ns: Integers
    label: Integers
    extra: Integers
    idle_ns: Integers


def unmerged(start_ns: Integers, end_ns: Integers, label: Integers | None = None) -> Blocks:
    zeros = np.zeros(len(start_ns), np.int64)
    return Blocks(start_ns, np.maximum(start_ns, end_ns), zeros if label is None else label, zeros, zeros)


def coarsen(lanes: Sequence[Blocks], limit: int) -> tuple[list[Blocks], int | None]:
    """Unmerged lanes as `limit` blocks at most, or one a lane, and the finest round resolution that achieves it."""
    if sum(len(lane.start_ns) for lane in lanes) <= max(limit, len(lanes)):
        return list(lanes), None
    durations = [lane.end_ns - lane.start_ns for lane in lanes]

    def openings(resolution_ns: int) -> list[NDArray[np.bool_]]:
        return [_opens(lane.start_ns, spans, resolution_ns) for lane, spans in zip(lanes, durations, strict=True)]

    def fits(resolution_ns: int) -> bool:
        return sum(map(np.count_nonzero, openings(resolution_ns))) <= max(limit, len(lanes))

    resolution_ns = _RESOLUTIONS_NS[bisect_left(_RESOLUTIONS_NS, True, hi=len(_RESOLUTIONS_NS) - 1, key=fits)]
    return [_merge(lane, opens) for lane, opens in zip(lanes, openings(resolution_ns), strict=True)], resolution_ns


def _opens(start_ns: Integers, duration_ns: Integers, resolution_ns: int) -> NDArray[np.bool_]:
    """Which events open a block: short events that start in one cell of the grid share one, long ones stay alone."""
    cell = start_ns // resolution_ns
    long = duration_ns >= resolution_ns
    opens = np.ones(len(cell), np.bool_)
    opens[1:] = (cell[1:] != cell[:-1]) | long[1:] | long[:-1]
    return opens


def _merge(lane: Blocks, opens: NDArray[np.bool_]) -> Blocks:
    first = np.flatnonzero(opens)
    counts = np.diff(first, append=len(opens))
    start_ns, end_ns = lane.start_ns[first], np.maximum.reduceat(lane.end_ns, first)
    duration_ns = lane.end_ns - lane.start_ns
    longest = np.flatnonzero(duration_ns == np.repeat(np.maximum.reduceat(duration_ns, first), counts))
    # Events of one stream can overlap, as a graph's branches do, so a gap counts from the latest end so far.
    gap_ns = np.zeros(len(opens), np.int64)
    gap_ns[1:] = np.maximum(lane.start_ns[1:] - np.maximum.accumulate(lane.end_ns)[:-1], 0)
    gap_ns[first] = 0
    label = lane.label[longest[np.searchsorted(longest, first)]]
    return Blocks(start_ns, end_ns, label, counts - 1, np.add.reduceat(gap_ns, first))


def encode(lanes: Sequence[Blocks]) -> tuple[tuple[int, ...], bytes]:
    """The number of byte planes in each column, and the compressed planes."""
    gap_ns = np.concatenate([lane.start_ns - np.concatenate(([0], lane.end_ns[:-1])) for lane in lanes])
    columns = [
        (gap_ns << 1) ^ (gap_ns >> 63),
        np.concatenate([lane.end_ns - lane.start_ns for lane in lanes]),
        np.concatenate([lane.label for lane in lanes]),
        np.concatenate([lane.extra for lane in lanes]),
        np.concatenate([lane.idle_ns for lane in lanes]),
    ]
    widths = tuple((int(column.max()).bit_length() + 7) // 8 for column in columns)
    # Planes put the noisy low bytes apart from the high ones, which repeat. Noise has no matches to search for, so
    # the run-length strategy is both quicker and smaller than the default.
    compressor = zlib.compressobj(1, strategy=zlib.Z_RLE)
    pieces = [
        compressor.compress((column >> 8 * plane).astype(np.uint8).tobytes())
        for column, width in zip(columns, widths, strict=True)
        for plane in range(width)
    ]
    return widths, b"".join([*pieces, compressor.flush()])
