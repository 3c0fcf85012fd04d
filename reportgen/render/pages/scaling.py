"""The scaling page."""

from __future__ import annotations

from dataclasses import dataclass

from reportgen.model.formatting import listed
from reportgen.model.results.sweeps import Sweep
from reportgen.render.chart import Chart
from reportgen.render.page import Context, Page
from reportgen.render.pages.scaling_charts import MOST_CURVES, Curves
from reportgen.render.pages.scaling_heat_map import heat_map
from reportgen.render.pages.scaling_tables import other_points_table, other_sweeps_table, points_table, series_table
from reportgen.render.table import Table

_MOST_SWEEPS = 24


@dataclass(frozen=True)
class SweepView:
    sweep: Sweep
    subtitle: str
    verdicts: list[tuple[str, str]]
    # Each row's charts stand side by side.
    rows: list[list[Chart]]
    series: Table
    points: Table


def _view(sweep: Sweep, context: Context) -> SweepView:
    sources = context.sources(*sweep.runs)
    points = points_table(sweep, sources)
    curves = Curves(sweep, context.palette, points)
    small = [chart for chart in (curves.residuals(), *curves.beside()) if chart]
    per_row = 2 if len(small) == 4 else 3
    rows = [[chart for chart in (curves.main(), curves.knee()) if chart]]
    rows += [small[start : start + per_row] for start in range(0, len(small), per_row)]
    if heat := heat_map(sweep, points):
        rows.append([heat])
    is_said = len(sweep.series) == 1 and bool(context.findings("scaling", sweep.id))
    verdicts = [(curves.colours.get(each.name, "faint"), each.verdict) for each in sweep.series if each.verdict]
    runs = listed([context.runs[run].label for run in sweep.runs if run in context.runs], 3)
    direction = f", {sweep.better} is better" if sweep.better else ""
    return SweepView(
        sweep=sweep,
        subtitle=f"{runs}: {sweep.metric} against {sweep.parameter}, {sweep.work} work{direction}.",
        verdicts=[] if is_said or len(verdicts) > MOST_CURVES else verdicts,
        rows=rows,
        series=series_table(sweep, curves.colours, sources),
        points=points,
    )


def _build(context: Context) -> dict[str, object]:
    shown, rest = context.report.sweeps[:_MOST_SWEEPS], context.report.sweeps[_MOST_SWEEPS:]
    sources = context.sources(*(run for sweep in rest for run in sweep.runs))
    return {
        "views": [_view(sweep, context) for sweep in shown],
        "entries": [(sweep.id, sweep.label) for sweep in shown],
        "other_sweeps": other_sweeps_table(rest, sources),
        "other_points": other_points_table(rest, sources),
    }


PAGE = Page(
    name="scaling",
    title="Scaling",
    summary="A metric against the unroll factor or another parameter.",
    has_content=lambda context: bool(context.report.sweeps),
    build=_build,
    capture="Measure one kernel or benchmark at five or more values of a parameter, or three of an unroll factor.",
    styles=("css/scaling.css",),
)
