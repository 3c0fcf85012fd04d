"""How kernels and roofs scale from the fewest threads measured."""

from __future__ import annotations

from typing import Literal

from reportgen.model.results.rooflines import Roofline, ThreadScaling


def thread_scaling(baseline: Roofline, roofline: Roofline) -> tuple[ThreadScaling, ...]:
    if not baseline.threads or not roofline.threads or roofline.threads == baseline.threads:
        return ()
    before, more = _rates(baseline), roofline.threads / baseline.threads
    return tuple(
        ThreadScaling(
            name=name,
            kind=kind,
            baseline_threads=baseline.threads,
            speedup=rate / before[kind, name],
            efficiency=rate / before[kind, name] / more,
        )
        for (kind, name), rate in _rates(roofline).items()
        if (kind, name) in before
    )


def _rates(roofline: Roofline) -> dict[tuple[Literal["kernel", "roof"], str], float]:
    rates: dict[tuple[Literal["kernel", "roof"], str], float] = {}
    rates |= {("kernel", point.name): point.flop_per_s for point in roofline.points if point.primary}
    return rates | {("roof", roof.name): roof.value for roof in roofline.roofs if roof.threads is not None}
