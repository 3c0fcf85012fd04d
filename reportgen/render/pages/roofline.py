"""The roofline page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.model.results.rooflines import Roofline
from reportgen.render.chart import Chart
from reportgen.render.page import Context, Page
from reportgen.render.pages.roofline_panels import Menu, Panels, series_colours
from reportgen.render.pages.roofline_tables import points_table, roofs_table, threads_table
from reportgen.render.pages.roofline_threads import drift_chart, speedup_chart
from reportgen.render.table import Table


@dataclass(frozen=True)
class RunView:
    # Its first roofline's, which findings and warnings point at.
    id: str
    label: str
    subtitle: str
    caveats: list[str]
    menus: list[Menu]
    # None where there is nothing to choose.
    choices: dict[str, object] | None
    panels: list[Chart]
    note: str
    points: Table
    beneath: list[Chart]
    tables: list[Table]


def _view(rooflines: Sequence[Roofline], context: Context) -> RunView:
    run = context.runs[rooflines[0].run]
    colours = series_colours(rooflines, context.palette)
    points = points_table(rooflines, colours, context)
    roofs, threads = roofs_table(rooflines, run.inputs), threads_table(rooflines, run.inputs)
    panels = Panels(rooflines, colours)
    charts = panels.charts(points if points.rows else roofs)
    beneath = (speedup_chart(rooflines, colours, threads), drift_chart(rooflines, roofs))
    return RunView(
        id=rooflines[0].id,
        label=run.label,
        subtitle=f"{run.tool}{f' on {run.device}' if run.device else ''}.",
        caveats=list(dict.fromkeys(caveat for roofline in rooflines for caveat in roofline.caveats)),
        menus=panels.menus,
        choices=panels.views() if charts and panels.menus else None,
        panels=charts,
        note=panels.note() if charts else "",
        points=points,
        beneath=[chart for chart in beneath if chart],
        tables=[threads, roofs],
    )


def _build(context: Context) -> dict[str, object]:
    by_run = defaultdict(list)
    for roofline in context.report.rooflines:
        by_run[roofline.run].append(roofline)
    return {"views": [_view(rooflines, context) for rooflines in by_run.values()]}


PAGE = Page(
    name="roofline",
    title="Roofline",
    summary="Each kernel against its own roof: the compute peak, or its intensity times the bandwidth if that is less.",
    has_content=lambda context: bool(context.report.rooflines),
    build=_build,
    capture="Collect FLOP and DRAM counters, as `ncu --set full` does, or state `[[work]]` in reportgen.toml.",
    styles=("css/scaling.css",),
    scripts=("js/roofline.js",),
)
