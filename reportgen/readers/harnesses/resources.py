"""Registers, occupancy and spills among a benchmark's figures, under their catalogue names."""

from __future__ import annotations

import re

from msgspec.structs import replace

from reportgen.model.catalogue import CATALOGUE
from reportgen.model.metric import Metric
from reportgen.readers.harnesses.results import STATISTICS

_SPELLINGS = {
    "registers": r"(num_?|n_?)?(registers?|regs?|vgprs?)(_?(per_?)?thread|_count|_used)?",
    "occupancy": r"(achieved_?)?(occupancy|occ)",
    "theoretical_occupancy": r"theoretical_?occupancy",
    "spill_bytes": r"(spills?|spilled|spill_?stores?|local_?mem(ory)?|scratch)(_?bytes)?",
    "shared_memory_bytes": r"(shared_?mem(ory)?|smem|lds)(_?bytes)?",
}


def resource_name(name: str) -> str | None:
    """The catalogue's name for a counter or column, if it is one of a kernel's resources."""
    word = "_".join(re.findall(r"[a-z0-9]+", name.lower()))
    return next((key for key, pattern in _SPELLINGS.items() if re.fullmatch(pattern, word)), None)


def with_resources(named: list[dict[str, Metric]]) -> list[dict[str, Metric]]:
    """The metrics of one file's benchmarks, with each resource renamed and given its unit."""
    peaks: dict[str, float] = {}
    for metrics in named:
        for name, metric in metrics.items():
            peaks[name] = max(peaks.get(name, 0.0), metric.center or 0.0)
    keys: dict[str, str] = {}
    for name in peaks:
        key = resource_name(name)
        if key and key not in keys.values() and (key == name or key not in peaks):
            keys[name] = key
    return [
        dict(_resource(name, keys[name], one, peaks[name]) if name in keys else (name, one) for name, one in m.items())
        for m in named
    ]


def _resource(name: str, key: str, metric: Metric, peak: float) -> tuple[str, Metric]:
    counter = CATALOGUE[key]
    if metric.unit is None and counter.unit == "fraction" and peak > 1:
        # No occupancy passes 1, so these are percentages.
        scaled = {field: value / 100 for field in STATISTICS if (value := getattr(metric, field)) is not None}
        metric = replace(metric, samples=tuple(sample / 100 for sample in metric.samples), **scaled)
    if metric.unit is None and counter.unit == "B" and "byte" not in name.lower():
        # A bare `spills` may count bytes, registers or instructions.
        return key, replace(metric, better=counter.better)
    return key, replace(metric, unit=metric.unit or counter.unit, better=counter.better)
