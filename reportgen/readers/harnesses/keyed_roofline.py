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

from reportgen.model.formatting import listed, percent
from reportgen.model.metric import Metric
from reportgen.model.results.rooflines import MeasuredPoint, Roof
from reportgen.readers.harnesses.keyed_results import Result

NOISY_CV = 0.05

_KEY = re.compile(r"(?P<stem>.+?)(?:_(?P<threads>\d{1,6})t)?(?:_(?P<timing>before|after))?", re.IGNORECASE)
_LEVEL = re.compile(r"(.+)_(l[123])", re.IGNORECASE)
_INTENSITY = re.compile(r"(.+?)(?:_(?:ai|oi|(?:arithmetic_|operational_)?intensity))?", re.IGNORECASE)
_BANDWIDTH_WORD = re.compile(r"^(?:bw|bandwidth)_|_(?:bw|bandwidth)$", re.IGNORECASE)
_ROOF_WORDS = {"peak", "roof", "ceiling", "bw", "bandwidth"}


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
    warnings: list[str] = field(default_factory=list)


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
    noisy: list[str] = []
    for key, timings in candidates.items():
        if set(timings) != {""} or _ROOF_WORDS & set(key.stem.lower().split("_")) or key.stem in linked:
            roof = _roof(key, timings)
            found.roofs.append(roof)
            found.used.update(timing.result.key for timing in timings.values())
            noisy += [
                f"{timing.result.key} (cv {percent(timing.metric.cv)})"
                for timing in timings.values()
                if timing.value != roof.value and (timing.metric.cv or 0) > NOISY_CV
            ]
    if noisy:
        found.warnings.append(f"Roof timings that were noisy, and are not the ones kept: {listed(noisy)}.")
    _link(found, linked)
    return found


def _split(result: Result) -> tuple[_Key, str]:
    match = _KEY.fullmatch(result.key)
    if match is None:
        return _Key(result.key, None), ""
    return _Key(match["stem"], int(match["threads"] or 0) or None), (match["timing"] or "").lower()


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
    peaks: dict[int | None, Roof] = {}
    for roof in sorted((roof for roof in found.roofs if roof.kind == "compute"), key=lambda roof: roof.value):
        peaks[roof.threads] = roof
    found.points = [
        replace(point, compute_roof=peaks[point.threads].name) if point.threads in peaks else point
        for point in found.points
    ]
    found.roofs = [
        replace(roof, auxiliary=roof is not peaks[roof.threads])
        if roof.kind == "compute"
        else replace(roof, auxiliary=bool(linked) and roof.name not in linked and not _is_cache(roof))
        for roof in found.roofs
    ]


def _is_cache(roof: Roof) -> bool:
    return roof.name.lower() in ("l1", "l2", "l3")
