"""Key/value entries gathered into results: `x`, `x_min`, `x_max` and `x_cv` are one result with its spread."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from reportgen.model.metric import Metric, from_samples
from reportgen.model.units import Unit
from reportgen.readers.harnesses.results import STATISTICS, any_unit

_STATISTICS = (*STATISTICS, "cv")
_NOTES = ("warmups", "other", "kept", "pred", "roof", "bwroof")
_REPETITIONS = ("reps", "repetitions", "repeats")
_SUFFIXED = re.compile(rf"(.+)_({'|'.join(_STATISTICS + _NOTES)})", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    key: str
    # None for a word.
    number: float | None
    text: str
    unit: str
    place: str

    @property
    def scale(self) -> Unit:
        return any_unit(self.unit)

    @property
    def value(self) -> float | None:
        return None if self.number is None else self.number * self.scale.scale


@dataclass
class Result:
    key: str
    # More than one where the key was printed again.
    readings: list[Entry]
    details: dict[str, Entry] = field(default_factory=dict)
    # How many passes stand behind a result that has a spread.
    repetitions: int | None = None

    @property
    def unit(self) -> str:
        return self.readings[0].scale.base

    @property
    def place(self) -> str:
        return self.readings[0].place

    @property
    def entries(self) -> int:
        return len(self.readings) + len(self.details)

    @property
    def has_spread(self) -> bool:
        return any(name in self.details for name in _STATISTICS)

    def metric(self) -> Metric | None:
        """None for a word. A value with a spread is the median of its passes."""
        values = [entry.value for entry in self.readings if entry.value is not None]
        if not values:
            return None
        metric = from_samples(values, self.unit or None)
        if len(values) > 1 or not self.has_spread:
            return metric
        median, mean, stddev = self._detail("median"), self._detail("mean"), self._detail("stddev")
        if stddev is None and (cv := self._cv()) is not None:
            stddev = cv * abs(values[0] if mean is None else mean)
        if median is None:
            median = values[0]
        elif mean is None and median != values[0]:
            mean = values[0]
        low, high = self._detail("min"), self._detail("max")
        return replace(metric, count=self.repetitions, median=median, mean=mean, stddev=stddev, min=low, max=high)

    def _detail(self, name: str) -> float | None:
        return self.details[name].value if name in self.details else None

    def _cv(self) -> float | None:
        entry = self.details.get("cv")
        return entry.value if entry and entry.scale.base in ("fraction", "ratio") else None


def gather(entries: list[Entry]) -> list[Result]:
    """One segment's results, in the file's order."""
    by_key: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_key[entry.key].append(entry)
    counted = next((entry.number for entry in entries if entry.key.lower() in _REPETITIONS), None)
    repetitions = int(counted) if counted and counted >= 1 else None
    results = {key: Result(key, readings, repetitions=repetitions) for key, readings in by_key.items()}
    # Longer keys first, so that a key with details of its own is never folded into another.
    for key in sorted(by_key, key=len, reverse=True):
        match = _SUFFIXED.fullmatch(key)
        if match and match[1] in results and results[key].entries == 1:
            suffix, entry, owner = match[2].lower(), by_key[key][0], results[match[1]]
            if suffix == "cv" or suffix in _NOTES or entry.scale.base == owner.unit:
                owner.details[suffix] = entry
                del results[key]
    return list(results.values())
