"""A run's events, packed for the timeline page. They travel beside the report, not in it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from msgspec import Struct

from reportgen.model.events import Activity
from reportgen.model.results.phases import Mode

LaneKind = Literal["iterations", "replays", "stream"]


class EventLabel(NamedTuple):
    name: str
    activity: Activity
    # A node of a graph, as opposed to a plain launch or a replay that was traced whole.
    in_graph: bool = False


class Lane(Struct, frozen=True, kw_only=True):
    kind: LaneKind
    device: int
    # Unique on its device: `Stream 7`, `Graph replays`.
    title: str
    # How many events, iterations or replays it stands for, and the blocks that they are stored as.
    events: int
    blocks: int
    # What is shorter than this was merged with its neighbours. None where every event is a block of its own.
    resolution_ns: int | None = None


class Timeline(Struct, frozen=True, kw_only=True):
    """Blocks in lanes. Times are nanoseconds from the start of the first event.

    `packed` is a zlib stream of five columns of unsigned integers, each with one value per block, lane after lane
    and in order of start. A column is stored as `widths[column]` planes: every value's lowest byte, then every
    value's second byte, and so on. The columns:

    - gap: the start less the previous block's end (or less zero, for a lane's first), as 2n, or -2n - 1 if negative
    - duration
    - label: an index into `labels`, of a merged block's longest event. Only stream lanes use it.
    - extra: how many events the block holds besides its first
    - idle: the part of the duration in which none of them ran
    """

    events: int
    span_ns: int = 0
    lanes: tuple[Lane, ...] = ()
    labels: tuple[EventLabel, ...] = ()
    widths: tuple[int, ...] = (0, 0, 0, 0, 0)
    packed: bytes = b""
    excerpts: tuple[Excerpt, ...] = ()

    @property
    def resolution_ns(self) -> int | None:
        """The width below which GPU events were merged, or None where all are kept."""
        return next((lane.resolution_ns for lane in self.lanes if lane.kind == "stream"), None)


class Excerpt(Struct, frozen=True, kw_only=True):
    """A few iterations from the middle of a phase, on one device and from their own zero."""

    phase: str
    mode: Mode
    # Counted from 1, of the phase's `iterations`.
    first: int
    last: int
    iterations: int
    timeline: Timeline
