"""Charts: axes and marks in base units. The browser scales the units, places the labels and picks the colours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from reportgen.render.table import Table


class Axis(Struct, frozen=True, omit_defaults=True):
    label: str = ""
    # A base unit. The title shows it with the prefix that fits the range in view.
    unit: str | None = None
    # `symlog` is a log axis that keeps 0: it spaces values by log(1 + x).
    scale: Literal["linear", "log", "symlog"] = "linear"
    # By default the range fits the marks, and on a linear axis includes zero.
    start: float | None = None
    end: float | None = None
    zero: bool = True
    # Fixed ticks, each with its text. Those that would overlap are left out.
    ticks: Sequence[tuple[float, str]] = ()
    # For y: named rows from the top down. Row i spans i to i + 1; its name is written above i + 0.4, so its marks
    # go between i + 0.44 and i + 0.88.
    rows: Sequence[str] = ()


class _Mark(Struct, frozen=True, omit_defaults=True, kw_only=True, tag_field="kind", tag=str.lower):
    # From the palette.
    colour: str = "accent"
    # Plain text, shown on hover. Its first line is the heading.
    tip: str = ""
    # Followed on a click.
    href: str = ""
    # The legend lists the series, and a click on one fades the others.
    series: str = ""
    # Written beside a dot, along a line or inside a box, wherever it covers nothing else. Earlier marks choose first.
    label: str = ""
    alpha: float = 1.0
    # For the page's own script.
    tag: str = ""


class Dot(_Mark, frozen=True):
    x: float
    y: float
    size: float = 9
    hollow: bool = False
    marker: Literal["circle", "square", "diamond", "triangle", "inverted_triangle"] = "circle"


class Line(_Mark, frozen=True):
    x: Sequence[float]
    y: Sequence[float]
    width: float = 2
    dash: Literal["solid", "dashed", "dotted"] = "solid"


class Box(_Mark, frozen=True):
    left: float
    right: float
    bottom: float
    top: float
    hollow: bool = False


class Label(_Mark, frozen=True):
    """Its `label` alone, next to a point: on the given side if there is room."""

    x: float
    y: float
    side: Literal["right", "left", "above", "below"] = "right"


class Part(_Mark, frozen=True):
    """One piece of a stacked bar."""

    value: float


class Bar(_Mark, frozen=True):
    """A horizontal bar from zero, with `name` above it and its value, or else its `label`, at its end.

    A chart's bars become the rows of its y axis. A bar has a `value` or `parts`; with neither it reads "unknown".
    """

    name: str
    value: float | None = None
    parts: Sequence[Part] = ()


Mark = Dot | Line | Box | Label | Bar


class Key(Struct, frozen=True, omit_defaults=True):
    """An entry of a legend."""

    label: str
    colour: str = "muted"
    shape: Literal["box", "dot", "hollow", "line", "dashed"] = "box"


@dataclass(frozen=True, eq=False)
class Chart:
    # Unique on its page.
    id: str
    title: str
    x: Axis
    y: Axis = field(default_factory=Axis)
    marks: Sequence[Mark] = ()
    # Its data: shown beneath it, and offered as its download. Charts side by side may share one.
    table: Table | None = None
    # In pixels. By default 320, or what the rows need.
    height: int | None = None
    zoom: Literal["none", "x", "xy"] = "none"
    # Charts with the same `group` zoom together, and fade the same series.
    group: str = ""
    # By default the marks' series, where there are several.
    legend: Sequence[Key] | None = None
    note: str = ""

    def spec(self) -> dict[str, object]:
        """What templates/js/chart.js draws."""
        names = ("title", "x", "y", "marks", "height", "zoom", "group", "legend")
        return {name: getattr(self, name) for name in names}

    @property
    def rows(self) -> int:
        return len(self.y.rows) or sum(isinstance(mark, Bar) for mark in self.marks)

    @property
    def expected_height(self) -> int:
        """Space kept for it, so that the page does not jump when it is drawn."""
        return self.height or (self.rows * 44 + 34 if self.rows else 320)
