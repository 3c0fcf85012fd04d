"""One run's roofline charts, a panel for each thread count, under each choice of precision and memory level."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from reportgen.model.formatting import counted
from reportgen.model.results.rooflines import LEVELS, PRECISIONS, Roof, Roofline, RooflinePoint, roof_label
from reportgen.render.chart import Chart, Key, Mark
from reportgen.render.pages.roofline_marks import Plane, plane_for, point_marks, roof_marks
from reportgen.render.palette import OTHER, SERIES_COLOURS, Palette
from reportgen.render.table import Table

_PRECISION, _LEVEL = "Precision", "Memory level"
_ANY = ""
_MOST_NAMES = 200
_MOST_SERIES_AT_ALL_LEVELS = 6
_HEIGHT = 420


class Menu(NamedTuple):
    label: str
    # Value and text. The first is chosen at the start.
    options: list[tuple[str, str]]


def series_colours(rooflines: Sequence[Roofline], palette: Palette) -> dict[str, str]:
    """A kernel that is grey on the other pages stays grey: any colour would be a larger kernel's."""
    points = [point for roofline in rooflines for point in roofline.points]
    grey = {p.series for p in points if p.kernel and p.series == p.name and palette.colour(p.name) == OTHER}
    series = list(dict.fromkeys(point.series for point in points))
    return palette.colours(([name for name in series if name not in grey] or series)[: len(SERIES_COLOURS)])


class Panels:
    def __init__(self, rooflines: Sequence[Roofline], colours: Mapping[str, str]) -> None:
        self.rooflines, self.colours = rooflines, colours
        # Kernels come with most time first.
        names = list(dict.fromkeys(point.name for roofline in rooflines for point in roofline.points))
        self.left_out, drawn = max(0, len(names) - _MOST_NAMES), set(names[:_MOST_NAMES])
        self.points = [[point for point in roofline.points if point.name in drawn] for roofline in rooflines]
        self.all_points = [point for points in self.points for point in points]
        self.series = list(dict.fromkeys(point.series for point in self.all_points))
        self.main = {point.name: point.precision for point in self.all_points if point.primary}
        self.menus = [menu for menu in (self._precisions(), self._levels()) if len(menu.options) > 1]

    def _precisions(self) -> Menu:
        found = sorted({point.precision for point in self.all_points if point.precision})
        own = [(name, roof_label(name)) for name in found] if len(found) > 1 else []
        return Menu(_PRECISION, [(_ANY, "Each kernel's main one"), *own])

    def _levels(self) -> Menu:
        uses = Counter(point.level for point in self.all_points if point.primary)
        found = sorted({point.level for point in self.all_points}, key=lambda name: (-uses[name], name))
        own, every = [(name, roof_label(name)) for name in found] if len(found) > 1 else [], (_ANY, "All")
        has_room = len(self.series) <= _MOST_SERIES_AT_ALL_LEVELS and len(self.main) == len(self.series)
        return Menu(_LEVEL, [every, *own] if has_room else [*own, every])

    def _view(self, choice: Sequence[int]) -> tuple[Plane, list[list[Mark]]] | None:
        """The plane and each panel's marks, for a place in each menu. None where no point is left."""
        chosen = {menu.label: menu.options[index][0] for menu, index in zip(self.menus, choice, strict=True)}
        precision, level = chosen.get(_PRECISION, _ANY), chosen.get(_LEVEL, _ANY)

        def is_chosen(point: RooflinePoint) -> bool:
            return point.precision == (precision or self.main.get(point.name)) and level in (_ANY, point.level)

        points = [list(filter(is_chosen, own)) for own in self.points]
        if self.all_points and not any(points):
            return None
        roofs = [_roofs_for(roofline.roofs, own) for roofline, own in zip(self.rooflines, points, strict=True)]
        plane = plane_for(roofs, [point for own in points for point in own])
        return plane, [
            [*roof_marks(own_roofs, plane), *point_marks(own, self.colours)]
            for own_roofs, own in zip(roofs, points, strict=True)
        ]

    def charts(self, table: Table) -> list[Chart]:
        view = self._view([0] * len(self.menus))
        # With no roof, a lone kernel's points are set against nothing.
        if view is None or (len(self.main) == 1 and not any(roofline.roofs for roofline in self.rooflines)):
            return []
        plane, panels = view
        legend = [Key(name, colour, "dot") for name, colour in self.colours.items()] if len(self.series) > 1 else []
        if rest := len(self.series) - len(self.colours):
            legend.append(Key(f"{rest:,} more", "faint", "dot"))
        return [
            Chart(
                id=roofline.id,
                title=counted(roofline.threads, "thread") if roofline.threads else "Performance against intensity",
                x=plane.x,
                y=plane.y,
                marks=marks,
                table=table,
                height=_HEIGHT,
                zoom="xy",
                group=self.rooflines[0].id,
                legend=legend,
            )
            for roofline, marks in zip(self.rooflines, panels, strict=True)
        ]

    def views(self) -> dict[str, object]:
        """What templates/js/roofline.js swaps in. Views share most marks, so they hold places in one list."""
        places: dict[Mark, int] = {}
        views = {}
        for choice in product(*(range(len(menu.options)) for menu in self.menus)):
            if view := self._view(choice):
                panels = [[places.setdefault(mark, len(places)) for mark in marks] for marks in view[1]]
                views[",".join(map(str, choice))] = {"x": view[0].x, "y": view[0].y, "panels": panels}
        return {"charts": [roofline.id for roofline in self.rooflines], "marks": list(places), "views": views}

    def note(self) -> str:
        points, notes = self.all_points, []
        levels = {point.level for point in points}
        if any(point.bound for point in points):
            notes.append("The nearer a point is to the roof above it, the less is left to gain.")
        if any(point.min_flop_per_s != point.max_flop_per_s for point in points):
            notes.append("Whiskers run from the slowest sample to the fastest.")
        shapes = {"l2": "square", "shared": "diamond"}
        if cached := [f"a {shapes.get(name, 'ring')} for {roof_label(name)}" for name in sorted(levels - {"dram"})]:
            notes.append(f"Hollow points are for inner memory levels: {', '.join(cached)}.")
        if any("tensor work not counted" in point.flags for point in points):
            notes.append("A triangle leaves out tensor-core work, so its true place may be higher.")
        if any(roof.auxiliary for roofline in self.rooflines for roof in roofline.roofs):
            notes.append("Dashed roofs judge no point.")
        if len(self.series) > 1:
            notes.append("Click a point or its name to isolate it.")
        if self.left_out:
            notes.append(f"The first {_MOST_NAMES} are drawn; the table has the other {self.left_out:,} too.")
        return " ".join(notes)


def _roofs_for(roofs: Sequence[Roof], points: Sequence[RooflinePoint]) -> list[Roof]:
    """Less those of precisions and levels that are not in view."""
    if not points:
        return list(roofs)
    in_view = {name for point in points for name in (point.precision, point.level, point.compute_roof)}
    in_view |= {point.memory_roof for point in points}
    if any("tensor work not counted" in point.flags for point in points):
        in_view |= {"tensor", "matrix"}
    standard = {*PRECISIONS, *LEVELS, "matrix"}
    return [roof for roof in roofs if not (words := set(roof.name.split())) & standard or words & in_view]
