"""A metric against the unroll factor or another parameter."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct, field

from reportgen.model.results.remarks import Basis
from reportgen.model.units import Better

POOR_FIT = 0.10


def x_text(value: float) -> str:
    """A parameter's value in full: never rounded to three digits, as a measurement is."""
    if value != int(value) or abs(value) >= 1e15:
        return f"{value:.6g}"
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"


class SweepPoint(Struct, frozen=True, kw_only=True):
    x: float
    y: float
    # The kernel or benchmark that it comes from.
    name: str
    count: int | None = None
    # The 95% interval of y, where the input has a spread.
    interval: tuple[float, float] | None = None
    # The fitted y, and y / fit - 1.
    fit: float | None = None
    residual: float | None = None
    # What stands beside it, by the names in `Sweep.beside_units`: registers, occupancy, FLOP/s.
    beside: dict[str, float] = field(default_factory=dict)


class Reference(Struct, frozen=True, kw_only=True):
    """A variant that is not a number, such as `no` or `auto`, drawn as a line."""

    label: str
    y: float
    name: str
    count: int | None = None
    interval: tuple[float, float] | None = None


class Speedup(Struct, frozen=True, kw_only=True):
    """The best point against a baseline. Above 1 is better, whichever way the metric runs."""

    baseline: str
    value: float
    interval: tuple[float, float] | None = None
    # False where the difference is within noise.
    clear: bool = True


class Series(Struct, frozen=True, kw_only=True):
    name: str
    # The value of the second parameter, where that is a number.
    second_value: float | None = None
    points: tuple[SweepPoint, ...]
    references: tuple[Reference, ...] = ()
    # Growing work: y = max(plateau, intercept + slope x). The misfit is the largest residual, by size.
    plateau: float | None = None
    slope: float | None = None
    intercept: float | None = None
    knee: float | None = None
    misfit: float | None = None
    misfit_x: float | None = None
    # A step above the line through the points before it: y / line - 1.
    jump: float | None = None
    jump_x: float | None = None
    # Where no line fits: y grows about as x to this power.
    exponent: float | None = None
    # Fixed work.
    best_x: float | None = None
    speedup: Speedup | None = None
    ties: tuple[float, ...] = ()
    worse_from_x: float | None = None
    # What this series shows, in a sentence.
    verdict: str | None = None


class Sweep(Struct, frozen=True, kw_only=True):
    id: str
    label: str
    runs: tuple[str, ...]
    parameter: str
    # What tells the series apart, where that is a parameter too.
    second_parameter: str | None = None
    metric: str
    unit: str | None
    better: Better | None
    work: Literal["fixed", "growing"]
    basis: Basis
    series: tuple[Series, ...]
    beside_units: dict[str, str] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()
