"""Results of benchmark harnesses, and timed host code."""

from __future__ import annotations

from msgspec import Struct, field

from reportgen.model.metric import Metric


class Benchmark(Struct, frozen=True, kw_only=True):
    # Unique within its run, and as the harness prints it.
    name: str
    # What its variants share: the name less the parameters that the harness itself marks as such.
    family: str
    # Numbers as numbers. One that the harness gives no name is `arg1`, `arg2` and so on.
    parameters: dict[str, float | str] = field(default_factory=dict)
    # Elapsed time is `time`. The main result comes first. Registers, occupancy and spills take their
    # catalogue names.
    metrics: dict[str, Metric]
    place: str


class Region(Struct, frozen=True, kw_only=True):
    """Timed host code, summed over call paths, threads and ranks. It includes what it calls."""

    name: str
    calls: int
    total_s: float | None
    # Less what it calls, where the tool tells.
    self_s: float | None = None
    # How many threads or ranks it ran on.
    threads: int = 1
    place: str
