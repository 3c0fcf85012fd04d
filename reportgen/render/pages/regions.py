"""The regions page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="regions",
    title="Regions",
    summary="Timed host code.",
    has_content=lambda context: any(run.regions for run in context.report.runs),
    build=_build,
    capture="Add timemory tables.",
)
