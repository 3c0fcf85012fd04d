"""One colour for each kernel or variant, the same on all pages.

A colour is the name of a CSS variable in templates/css/theme.css, so that it follows the theme: `c0` to `c7` for
series; `ink`, `muted`, `faint`, `accent`, `good`, `bad` and `warn` for the rest.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from reportgen.model.report import Report

SERIES_COLOURS = tuple(f"c{index}" for index in range(8))
OTHER = "faint"


class Palette:
    """Colours by name. A kernel goes by its `short_name`, a run by its label and a series by its name."""

    def __init__(self, report: Report) -> None:
        self._assigned: dict[str, str] = {}
        for names in _kernels_seen_together(report):
            self._assign(names, Counter(self._assigned.values()))

    def colours(self, names: Iterable[str]) -> dict[str, str]:
        """Colours for names that share a chart. New names avoid the colours of the others, while any are left."""
        return self._assign(names, Counter())

    def _assign(self, names: Iterable[str], uses: Counter[str]) -> dict[str, str]:
        """Of the colours that are free in the group, the first among those with the fewest `uses`."""
        group = list(dict.fromkeys(names))
        taken = Counter(self._assigned[name] for name in group if name in self._assigned)
        for name in group:
            if name not in self._assigned:
                colour = min(SERIES_COLOURS, key=lambda colour: (taken[colour], uses[colour]))
                self._assigned[name] = colour
                taken[colour] += 1
        return {name: self._assigned[name] for name in group}

    def colour(self, name: str) -> str:
        """The colour that `name` has been given, or grey: of many kernels only each run's largest have one."""
        return self._assigned.get(name, OTHER)


def _kernels_seen_together(report: Report) -> Iterator[list[str]]:
    largest = {run.id: [kernel.short_name for kernel in run.kernels[: len(SERIES_COLOURS)]] for run in report.runs}
    for pair in report.fusion:
        yield largest.get(pair.baseline.run, []) + largest.get(pair.candidate.run, [])
    yield from largest.values()
