"""The time of one launch, per grid and block."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.model.events import Dim3
from reportgen.model.metric import MAX_SAMPLES

# Dynamic sizes can give one kernel thousands of grids. Past this many, the least used share one entry.
MAX_SHAPES = 64
# The samples that one report keeps of all its kernels' launches. Statistics cover every launch regardless.
SAMPLE_BUDGET = 100_000
_FEWEST_SAMPLES = 10


class Geometry(NamedTuple):
    grid: Dim3 | None = None
    block: Dim3 | None = None


def samples_kept(entries: int, budget_share: float) -> int:
    """How many samples each of a run's kernels and shapes may keep."""
    return max(_FEWEST_SAMPLES, min(MAX_SAMPLES, int(SAMPLE_BUDGET * budget_share) // max(entries, 1)))


def listed_and_rest(geometries: Sequence[Geometry], weights: Sequence[float]) -> list[tuple[Geometry, list[int]]]:
    """Each entry's geometry and the indexes that it covers, heaviest first."""
    order = sorted(range(len(geometries)), key=lambda index: -weights[index])
    if len(order) <= MAX_SHAPES:
        return [(geometries[index], [index]) for index in order]
    listed = [index for index in order if geometries[index] != Geometry()][: MAX_SHAPES - 1]
    return [*((geometries[index], [index]) for index in listed), (Geometry(), sorted(set(order) - set(listed)))]
