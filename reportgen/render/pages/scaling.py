"""The scaling page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="scaling",
    title="Scaling",
    summary="A metric against the unroll factor or another parameter.",
    has_content=lambda context: bool(context.report.sweeps),
    build=_build,
    capture="Measure one kernel or benchmark at five or more values of a parameter.",
)
