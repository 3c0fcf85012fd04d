"""The regions page: timed host code."""

from __future__ import annotations

from reportgen.model.formatting import counted, quantity
from reportgen.model.results.benchmarks import Region
from reportgen.model.results.runs import RunResult
from reportgen.render.chart import Axis, Bar, Chart, Part
from reportgen.render.formula import Formula
from reportgen.render.page import Page
from reportgen.render.table import Column, Row, Table

_CHARTED = 10
_TOTAL = Formula(
    "Region time",
    "Σ time over call paths, threads and ranks",
    "It includes the regions that it calls, so regions do not add up, and with several threads it can exceed the "
    "time on the clock.",
)
_SELF = Formula("Self time", "region time − time in the regions that it calls")
_PER_CALL = Formula("Time per call", "region time / calls")


def _table(run: RunResult, regions: list[Region]) -> Table:
    rows: list[Row] = [
        [
            region.name,
            region.total_s,
            region.self_s,
            region.calls,
            region.total_s / region.calls if region.total_s is not None and region.calls else None,
            region.threads,
            region.place,
        ]
        for region in regions
    ]
    columns = [
        Column("Region", code=True),
        Column("Time", "s", _TOTAL, bar=True),
        Column("Self time", "s", _SELF),
        Column("Calls", "count"),
        Column("Per call", "s", _PER_CALL),
        Column("Threads or ranks", "count"),
        Column("Source"),
    ]
    return Table(run.id, "Regions", columns, rows, top=25, sources=run.inputs)


def _bar(region: Region, total_s: float) -> Bar:
    tip = f"{region.name}\n{quantity(total_s, 's')} in {counted(region.calls, 'call')}"
    if region.self_s is None:
        return Bar(region.name, total_s, colour="c0", tip=tip)
    own_s = min(max(region.self_s, 0), total_s)
    tip += f"\n{quantity(region.self_s, 's')} in its own code"
    own = Part(own_s, colour="c0", series="its own code", tip=tip)
    return Bar(region.name, parts=[own, Part(total_s - own_s, colour="c4", series="regions that it calls", tip=tip)])


def _entry(run: RunResult) -> dict[str, object]:
    regions = sorted(run.regions, key=lambda region: -(region.total_s or 0))
    table = _table(run, regions)
    bars = [_bar(region, region.total_s) for region in regions[:_CHARTED] if region.total_s]
    title = f"The {len(bars)} longest of {len(regions):,} regions" if len(bars) < len(regions) else "Time per region"
    chart = Chart(run.id, title, Axis("Time, summed over threads", "s"), marks=bars, table=table)
    return {"run": run, "table": table, "chart": chart if len(bars) > 1 else None}


PAGE = Page(
    name="regions",
    title="Regions",
    summary="Timed host code. A region's time includes the regions that it calls.",
    has_content=lambda context: any(run.regions for run in context.report.runs),
    build=lambda context: {"entries": [_entry(run) for run in context.report.runs if run.regions]},
    capture="Add the wall-clock tables that rocprof-sys, Omnitrace or timemory write.",
)
