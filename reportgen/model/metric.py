"""A measured quantity with its spread."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from reportgen.model.units import Better, better_for

MAX_SAMPLES = 200


class Metric(Struct, frozen=True, kw_only=True):
    """Statistics of one quantity, in a base unit. Whatever the input does not give is None.

    A single reading has `count` 1 and is both `median` and `mean`. The statistics cover every sample, though
    `samples` keeps at most MAX_SAMPLES, taken at even steps through the run.
    """

    unit: str | None
    better: Better | None = None
    count: int | None = None
    median: float | None = None
    mean: float | None = None
    stddev: float | None = None
    min: float | None = None
    max: float | None = None
    samples: tuple[float, ...] = ()

    @property
    def center(self) -> float | None:
        """The median where it is known, else the mean."""
        return self.mean if self.median is None else self.median

    @property
    def cv(self) -> float | None:
        """The standard deviation as a share of the mean."""
        level = self.median if self.mean is None else self.mean
        return self.stddev / abs(level) if self.stddev is not None and level else None


def single(value: float, unit: str | None, better: Better | None = None) -> Metric:
    """One reading, of unknown spread."""
    return Metric(unit=unit, better=better or better_for(unit), count=1, median=value, mean=value)


def from_samples(
    samples: Sequence[float] | NDArray[np.float64],
    unit: str | None,
    better: Better | None = None,
    most: int = MAX_SAMPLES,
) -> Metric:
    """The statistics of one or more finite samples, of which `most` are kept."""
    count = len(samples)
    if count == 1:
        return single(float(samples[0]), unit, better)
    values = np.asarray(samples, dtype=np.float64)
    kept = values if count <= most else values[np.arange(most) * (count - 1) // (most - 1)]
    ordered = np.sort(values)
    mean = float(ordered.sum()) / count
    deviations = ordered - mean
    return Metric(
        unit=unit,
        better=better or better_for(unit),
        count=count,
        median=float(ordered[(count - 1) // 2] + ordered[count // 2]) / 2,
        mean=mean,
        stddev=(float((deviations * deviations).sum()) / (count - 1)) ** 0.5,
        min=float(ordered[0]),
        max=float(ordered[-1]),
        samples=tuple(kept.tolist()),
    )
