"""The tables of the roofline page, and their formulas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from reportgen.model.noise import is_noisy
from reportgen.model.results.rooflines import STEADY_DRIFT, Roofline, RooflinePoint, roof_label
from reportgen.render.formula import Formula
from reportgen.render.page import Context
from reportgen.render.table import CHANGE, Cell, Column, Row, Table

_INTENSITY = Formula("Arithmetic intensity", "FLOP / bytes read and written at that memory level")
_RATE = Formula(
    "Performance",
    "FLOP / time",
    "A fused multiply-add counts as two. Where a harness gives the rate, it is the median.",
)
_ATTAINABLE = Formula(
    "Attainable performance",
    "min(compute roof, intensity × memory roof)",
    "Each point has its own two roofs: those that the input names for it, else those of its precision and level.",
)
_RIDGE = Formula("Ridge", "compute roof / memory roof", "Left of it a point is memory-bound, and else compute-bound.")
_SHARE = Formula(
    "Share of roof",
    "performance / attainable performance",
    "It is never cut off at 100%. Where only one of a point's two roofs is known, it is the share of that one.",
)
_DRIFT = Formula("Drift", "a roof's later timing / its first timing − 1", "Over 5%, the machine was not steady.")
_SPEEDUP = Formula("Speed-up with threads", "rate / rate at the fewest threads")
_EFFICIENCY = Formula("Parallel efficiency", "speed-up / (threads / fewest threads)")


def points_table(rooflines: Sequence[Roofline], colours: Mapping[str, str], context: Context) -> Table:
    entries = [(point, roofline.threads) for roofline in rooflines for point in roofline.points]
    entries.sort(key=lambda entry: not entry[0].primary)
    rows: list[Row] = [
        [
            Cell(
                point.name,
                colour=colours.get(point.series),
                href=context.href("kernels", point.kernel) if point.kernel else None,
            ),
            threads,
            point.precision and roof_label(point.precision),
            roof_label(point.level),
            point.intensity,
            point.flop_per_s,
            point.min_flop_per_s,
            point.max_flop_per_s,
            point.attainable_flop_per_s,
            point.nearest_share,
            point.bound,
            _own_roof(point),
            point.ridge,
            Cell(", ".join(point.flags), tone="warn"),
            point.basis,
        ]
        for point, threads in entries
    ]
    # A column that says one thing in every row says it better in the title.
    precisions, levels = {point.precision for point, _ in entries}, {point.level for point, _ in entries}
    common = [roof_label(name) for names in (precisions, levels) if len(names) == 1 for name in names if name]
    return Table(
        id=f"{rooflines[0].id}-points",
        title=f"Points ({', '.join(common)})" if common else "Points",
        columns=[
            Column("Kernel", code=True),
            Column("Threads", "count"),
            Column("Precision", csv_only=len(precisions) == 1),
            Column("Level", csv_only=len(levels) == 1),
            Column("Intensity", "FLOP/B", _INTENSITY),
            Column("Performance", "FLOP/s", _RATE),
            Column("Slowest", "FLOP/s", csv_only=True),
            Column("Fastest", "FLOP/s", csv_only=True),
            Column("Attainable", "FLOP/s", _ATTAINABLE),
            Column("Share of roof", "fraction", _SHARE, bar=True),
            Column("Bound", formula=_RIDGE),
            Column("Roof"),
            Column("Ridge", "FLOP/B", csv_only=True),
            Column("Flags", csv_only=not any(point.flags for point, _ in entries)),
            Column("Basis", csv_only=True),
        ],
        rows=rows,
        top=20,
        sources=context.sources(rooflines[0].run),
    )


def _own_roof(point: RooflinePoint) -> str | None:
    is_memory = (point.bandwidth_share or 0) > (point.compute_share or 0)
    name = point.memory_roof if is_memory else point.compute_roof
    return name and roof_label(name)


def roofs_table(rooflines: Sequence[Roofline], sources: Sequence[str]) -> Table:
    rows: list[Row] = []
    for roofline in rooflines:
        peaks = [roof.value for roof in roofline.roofs if roof.kind == "compute" and not roof.auxiliary]
        for roof in sorted(roofline.roofs, key=lambda roof: (roof.kind, -roof.value)):
            cv = roof.spread.cv if roof.spread else None
            rows.append(
                [
                    roof_label(roof.name),
                    roofline.threads,
                    f"{roof.kind}, judges no point" if roof.auxiliary else roof.kind,
                    Cell(roof.value, roof.unit),
                    peaks[0] / roof.value if len(peaks) == 1 and roof.kind == "memory" else None,
                    Cell(cv, tone="warn" if is_noisy(roof.spread) else None),
                    Cell(roof.drift, tone="warn" if abs(roof.drift or 0) > STEADY_DRIFT else None),
                    roof.place,
                ]
            )
    return Table(
        id=f"{rooflines[0].id}-roofs",
        title="Roofs",
        columns=[
            Column("Roof"),
            Column("Threads", "count"),
            Column("Kind"),
            Column("Peak"),
            Column("Ridge", "FLOP/B", _RIDGE),
            Column("cv", "fraction"),
            Column("Drift", CHANGE, _DRIFT),
            Column("Place"),
        ],
        rows=rows,
        sources=sources,
    )


def threads_table(rooflines: Sequence[Roofline], sources: Sequence[str]) -> Table:
    return Table(
        id=f"{rooflines[0].id}-threads",
        title="Thread scaling",
        columns=[
            Column("Name", code=True),
            Column("Kind"),
            Column("From threads", "count"),
            Column("To threads", "count"),
            Column("Speed-up", "ratio", _SPEEDUP),
            Column("Efficiency", "fraction", _EFFICIENCY, bar=True),
        ],
        rows=[
            [each.name, each.kind, each.baseline_threads, roofline.threads, each.speedup, each.efficiency]
            for roofline in rooflines
            for each in roofline.thread_scaling
        ],
        sources=sources,
    )
