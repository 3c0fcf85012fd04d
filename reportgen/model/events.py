"""A trace as NumPy columns: interned names and integer nanoseconds, since traces reach millions of events."""

from __future__ import annotations

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Dim3 = tuple[int, int, int]

# Stands for an unknown value in an integer column.
MISSING = -1


class Activity(IntEnum):
    KERNEL = 0
    COPY = 1
    MEMSET = 2
    # One replay of a graph that was traced whole, so that its kernels are hidden.
    GRAPH = 3


class LaunchShape(NamedTuple):
    """What many launches share. The grid counts blocks, whatever the tool counts."""

    grid: Dim3 | None = None
    block: Dim3 | None = None
    registers: int | None = None
    shared_memory_bytes: int | None = None


@dataclass(frozen=True)
class Columns:
    """Arrays of one length, in any row order. `name` indexes `Events.names`."""

    name: NDArray[np.int32]
    start_ns: NDArray[np.int64]
    end_ns: NDArray[np.int64]
    # Correlation ids and host ranges only hold within one process. Any small number serves.
    process: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.name)

    def take(self, rows: NDArray[Any]) -> Self:
        """The rows that an index array or a mask selects."""
        return type(self)(**{column.name: getattr(self, column.name)[rows] for column in fields(self)})


@dataclass(frozen=True)
class GpuEvents(Columns):
    activity: NDArray[np.uint8]
    device: NDArray[np.int32]
    stream: NDArray[np.int32]
    # The id of the host call that launched it, or MISSING.
    correlation: NDArray[np.int64]
    # The graph that this is a replay or a node of, or MISSING; 0 for a node whose graph has no known id.
    # A tool that marks no nodes leaves it MISSING, and they are found through their graph launch call.
    graph: NDArray[np.int32]
    # An index into `Events.shapes`, or MISSING.
    shape: NDArray[np.int32]


@dataclass(frozen=True)
class HostCalls(Columns):
    """Runtime and driver calls, under their own names, such as cudaLaunchKernel or hipGraphLaunch."""

    thread: NDArray[np.int32]
    correlation: NDArray[np.int64]


@dataclass(frozen=True)
class HostRanges(Columns):
    """What the user marked on the host: profiler steps, NVTX and ROCTX ranges, record_function blocks."""

    thread: NDArray[np.int32]


@dataclass(frozen=True)
class Events:
    names: list[str]
    shapes: list[LaunchShape]
    gpu: GpuEvents
    calls: HostCalls
    ranges: HostRanges
    # Whether the clock starts with the capture, so that a negative time means "before it".
    starts_at_zero: bool = False
