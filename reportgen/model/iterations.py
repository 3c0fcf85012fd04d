"""Where a phase's iterations lie on the GPU's clock."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reportgen.model.results.phases import Mode


@dataclass(frozen=True)
class IterationMarks:
    # The name of the run's phase that they belong to.
    phase: str
    mode: Mode
    device: int
    # One entry per iteration, in time order: its first event's start and its last one's end.
    start_ns: NDArray[np.int64]
    end_ns: NDArray[np.int64]
