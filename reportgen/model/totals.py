"""A phase from kernels' totals, where the single launches are not at hand. It has no span or period."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.model.metric import Metric
from reportgen.model.results.kernels import Kernel
from reportgen.model.results.phases import TRAFFIC, IterationSource, Member, Mode, Phase


def totalled_phase(kernels: Sequence[Kernel], count: int, *, name: str, mode: Mode, source: IterationSource) -> Phase:
    """All launches of `kernels`, shared equally among `count` iterations."""

    def share(per_launch: float | None, kernel: Kernel) -> float | None:
        return None if per_launch is None else per_launch * kernel.launches / count

    members = tuple(
        Member(
            kernel=kernel.id,
            launches=kernel.launches / count,
            time_s=share(kernel.launch_s, kernel),
            dram_bytes=share(kernel.counters.get("dram_bytes"), kernel),
            l2_bytes=share(kernel.counters.get("l2_bytes"), kernel),
        )
        for kernel in kernels
    )
    parts: dict[str, tuple[str, list[float | None]]] = {
        "launches": ("count", [member.launches for member in members]),
        # A time that is borrowed from another capture is no measurement of this one.
        "kernel_s": ("s", [None if kernel.total_s is None else kernel.total_s / count for kernel in kernels]),
        **{key: ("B", [share(kernel.counters.get(key), kernel) for kernel in kernels]) for key in TRAFFIC},
    }
    metrics = {
        key: Metric(unit=unit, better="lower", count=count, mean=sum(value or 0.0 for value in values))
        for key, (unit, values) in parts.items()
        if None not in values
    }
    return Phase(name=name, mode=mode, iterations=count, source=source, members=members, metrics=metrics)
