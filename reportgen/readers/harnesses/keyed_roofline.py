"""The roofs and points among key/value results.

Units give the roles (FLOP/B, FLOP/s, B/s) and suffixes the rest: `_4t` is a thread count, `_l1` a cache level,
`_before` and `_after` two timings of one roof, `_ai` an intensity and `_bwroof` a kernel's own bandwidth roof.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.model.formatting import percent
from reportgen.model.metric import Metric
from reportgen.model.noise import is_noisy
from reportgen.model.results.rooflines import MeasuredPoint, Roof
from reportgen.readers.harnesses.keyed_results import Result

_UNIT_WORD = r"(?:_(?:[gt]flops|gbp?s))?"
_KEY = re.compile(
    rf"(?P<stem>.+?){_UNIT_WORD}(?:_(?P<threads>\d{{1,6}}(?:t|_?threads?)|(?:t|threads_?)\d{{1,6}}))?{_UNIT_WORD}"
    r"(?:_(?P<timing>before|after))?",
    re.IGNORECASE,
)
_LEVEL = re.compile(r"(.+)_(l[123])", re.IGNORECASE)
_INTENSITY = re.compile(r"(.+?)(?:_(?:ai|oi|(?:arithmetic_|operational_)?intensity))?", re.IGNORECASE)
_BANDWIDTH_WORD = re.compile(r"^(?:bw|bandwidth)_|_(?:bw|bandwidth)$", re.IGNORECASE)
_ROOF_WORDS = {"peak", "roof", "ceiling", "bw", "bandwidth"}
_BANDWIDTH_KERNELS = {"copy", "scale", "add", "triad", "stream", "read", "write"}
_PRECISION_WORDS = {
    "fp64": "fp64", "f64": "fp64", "dp": "fp64", "double": "fp64", "fp32": "fp32", "f32": "fp32", "sp": "fp32",
    "float": "fp32", "fp16": "fp16", "f16": "fp16", "half": "fp16",
}  # fmt: skip


class _Key(NamedTuple):
    stem: str
    threads: int | None


class _Timing(NamedTuple):
    result: Result
    metric: Metric
    value: float


@dataclass
class KeyedRoofline:
    roofs: list[Roof] = field(default_factory=list)
    points: list[MeasuredPoint] = field(default_factory=list)
    # The keys of the results that these were made from.
    used: set[str] = field(default_factory=set)
    # Timings of roofs that were noisy, and are not the ones kept.
    noisy: list[str] = field(default_factory=list)


def find_roofline(results: list[Result]) -> KeyedRoofline:
    """Empty unless some rate has an intensity."""
    intensities = _intensities(results)
    found = KeyedRoofline()
    candidates: dict[_Key, dict[str, _Timing]] = {}
    for key, timings in _rates(results).items():
        if "" in timings and (point := _point(key, timings[""], intensities, found.used)):
            found.points.append(point)
        else:
            candidates[key] = timings
    if not found.points:
        return KeyedRoofline()

    linked = {point.memory_roof for point in found.points} - {None}
    kernels = {point.name for point in found.points}
    for key, timings in candidates.items():
        # The bandwidth that a kernel reached would put it at 100% of its roof.
        if (name := _BANDWIDTH_WORD.sub("", key.stem)) in kernels and name not in linked | _BANDWIDTH_KERNELS:
            continue
        if set(timings) != {""} or _ROOF_WORDS & set(key.stem.lower().split("_")) or key.stem in linked:
            roof = _roof(key, timings)
            found.roofs.append(roof)
            found.noisy += [
                f"{timing.result.key} (cv {percent(timing.metric.cv)})"
                for timing in timings.values()
                if timing.value != roof.value and is_noisy(timing.metric)
            ]
            found.used.update(timing.result.key for timing in timings.values())
    _link(found, linked)
    return found


def _split(result: Result) -> tuple[_Key, str]:
    match = _KEY.fullmatch(result.key)
    if match is None:
        return _Key(result.key, None), ""
    threads = int(re.sub(r"\D", "", match["threads"] or "0"))
    return _Key(match["stem"], threads or None), (match["timing"] or "").lower()


def _intensities(results: list[Result]) -> dict[_Key, tuple[Result, float]]:
    intensities = {}
    for result in results:
        value, match = result.readings[0].value, _INTENSITY.fullmatch(result.key)
        if result.unit == "FLOP/B" and value is not None and value > 0 and match:
            intensities[_split(Result(match[1], result.readings))[0]] = (result, value)
    return intensities


def _rates(results: list[Result]) -> dict[_Key, dict[str, _Timing]]:
    rates: dict[_Key, dict[str, _Timing]] = defaultdict(dict)
    for result in results:
        metric = result.metric() if result.unit in ("FLOP/s", "B/s") else None
        if metric and metric.center and metric.center > 0:
            key, timing = _split(result)
            rates[key][timing] = _Timing(result, metric, metric.center)
    return rates


def _point(
    key: _Key, timing: _Timing, intensities: dict[_Key, tuple[Result, float]], used: set[str]
) -> MeasuredPoint | None:
    cached = _LEVEL.fullmatch(key.stem)
    name, level = (cached[1], cached[2].lower()) if cached else (key.stem, "dram")
    choices = (_Key(stem, threads) for stem in (key.stem, name) for threads in (key.threads, None))
    intensity = next((intensities[choice] for choice in choices if choice in intensities), None)
    if intensity is None or timing.metric.unit != "FLOP/s":
        return None
    used.update((timing.result.key, intensity[0].key))
    link = timing.result.details.get("bwroof")
    return MeasuredPoint(
        name=name,
        intensity=intensity[1],
        flop_per_s=timing.metric,
        place=timing.result.place,
        threads=key.threads,
        level=level,
        memory_roof=_BANDWIDTH_WORD.sub("", link.text.strip()) if link else None,
    )


def _roof(key: _Key, timings: dict[str, _Timing]) -> Roof:
    # A peak is the best that the machine did, so the larger timing stands where the file did not choose.
    kept = timings.get("") or max(timings.values(), key=lambda timing: timing.value)
    is_memory = kept.metric.unit == "B/s"
    both = "before" in timings and "after" in timings
    return Roof(
        kind="memory" if is_memory else "compute",
        name=_BANDWIDTH_WORD.sub("", key.stem) if is_memory else key.stem,
        value=kept.value,
        place=kept.result.place,
        threads=key.threads,
        spread=kept.metric if kept.result.has_spread else None,
        drift=timings["after"].value / timings["before"].value - 1 if both else None,
    )


def _link(found: KeyedRoofline, linked: set[str | None]) -> None:
    """Name each point's compute roof, and mark the roofs that judge no point."""
    peaks: dict[int | None, dict[str | None, Roof]] = defaultdict(dict)
    for roof in sorted((roof for roof in found.roofs if roof.kind == "compute"), key=lambda roof: roof.value):
        peaks[roof.threads][_precision(roof.name)] = roof
    found.points = [replace(point, compute_roof=_peak_for(point, peaks[point.threads])) for point in found.points]
    found.roofs = [
        replace(roof, auxiliary=roof is not peaks[roof.threads][_precision(roof.name)])
        if roof.kind == "compute"
        else replace(roof, auxiliary=bool(linked) and roof.name not in linked and not _is_cache(roof))
        for roof in found.roofs
    ]


def _precision(name: str) -> str | None:
    return next((_PRECISION_WORDS[word] for word in name.lower().split("_") if word in _PRECISION_WORDS), None)


def _peak_for(point: MeasuredPoint, peaks: dict[str | None, Roof]) -> str | None:
    """Among peaks of several precisions, only the point's own name can choose."""
    peak = next(iter(peaks.values())) if len(peaks) == 1 else peaks.get(_precision(point.name)) or peaks.get(None)
    return peak.name if peak else None


def _is_cache(roof: Roof) -> bool:
    return roof.name.lower() in ("l1", "l2", "l3")
