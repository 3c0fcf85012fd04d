"""Points from a harness's figures or a kernel's counters, each set against its own roof."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from reportgen.analyses.roofline.roofs import CONFIG, Ceiling
from reportgen.model.noise import is_noisy
from reportgen.model.results.kernels import Kernel
from reportgen.model.results.rooflines import LEVELS, PRECISIONS, MeasuredPoint, Roof, RooflinePoint

# Less than this rounds to 100%.
ABOVE_ROOF = 1.005


def measured_point(point: MeasuredPoint, ceiling: Ceiling, series: str | None) -> RooflinePoint | None:
    rate = point.flop_per_s.center
    if rate is None or not _can_be_drawn(point.intensity, rate):
        return None
    compute = ceiling.compute(point.precision, point.compute_roof)
    memory = ceiling.memory(point.level, point.memory_roof)
    return RooflinePoint(
        name=point.name,
        series=series or point.name,
        precision=point.precision,
        level=point.level,
        intensity=point.intensity,
        flop_per_s=rate,
        min_flop_per_s=point.flop_per_s.min,
        max_flop_per_s=point.flop_per_s.max,
        basis="estimated" if point.place == CONFIG else "measured",
        **_verdict(point.intensity, rate, compute, memory, ("noisy",) * is_noisy(point.flop_per_s)),
    )


def kernel_points(kernel: Kernel, ceiling: Ceiling, series: str | None) -> Iterator[RooflinePoint]:
    """One point for each precision and memory level that was counted. The main precision's outermost is primary."""
    launch_s, counters = kernel.launch_s, kernel.counters
    if not launch_s:
        return
    work = {name: flop for name in PRECISIONS if (flop := counters.get(f"flop_{name}"))}
    traffic = {name: size for name in LEVELS if (size := counters.get(f"{name}_bytes"))}
    if not work or not traffic:
        return
    main = kernel.precision if kernel.precision in work else max(work, key=work.__getitem__)
    # Launches of different shapes do different work, so their times are no spread of one rate.
    time = kernel.time if len(kernel.shapes) <= 1 else None
    for precision, flop in work.items():
        for index, (level, size) in enumerate(traffic.items()):
            intensity, rate = flop / size, flop / launch_s
            if not _can_be_drawn(intensity, rate):
                continue
            if kernel.tensor_work_uncounted:
                verdict: dict[str, Any] = {"flags": ("tensor work not counted",)}
            else:
                flags = ("noisy",) * is_noisy(time)
                verdict = _verdict(intensity, rate, ceiling.compute(precision), ceiling.memory(level), flags)
            yield RooflinePoint(
                name=kernel.short_name,
                kernel=kernel.id,
                series=series or kernel.short_name,
                precision=precision,
                level=level,
                primary=precision == main and index == 0,
                intensity=intensity,
                flop_per_s=rate,
                min_flop_per_s=flop / time.max if time and time.max else None,
                max_flop_per_s=flop / time.min if time and time.min else None,
                basis="estimated" if kernel.total_s is None else "measured",
                **verdict,
            )


def _can_be_drawn(intensity: float, rate: float) -> bool:
    return 0 < intensity < math.inf and 0 < rate < math.inf


def _verdict(
    intensity: float, rate: float, compute: Roof | None, memory: Roof | None, flags: tuple[str, ...]
) -> dict[str, Any]:
    """The fields of a point that its roofs decide. A bound needs both."""
    fields: dict[str, Any] = {}
    if compute:
        fields |= {"compute_roof": compute.name, "compute_share": rate / compute.value}
    if memory:
        fields |= {"memory_roof": memory.name, "bandwidth_share": rate / intensity / memory.value}
    if compute and memory:
        ridge, attainable = compute.value / memory.value, min(compute.value, intensity * memory.value)
        fields |= {"ridge": ridge, "attainable_flop_per_s": attainable, "share": rate / attainable}
        fields["bound"] = "memory" if intensity < ridge else "compute"
    is_above = max(fields.get("compute_share", 0), fields.get("bandwidth_share", 0)) > ABOVE_ROOF
    return fields | {"flags": ("above roof",) * is_above + flags}
