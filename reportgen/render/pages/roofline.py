"""The roofline page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="roofline",
    title="Roofline",
    summary="Each kernel against its own roof.",
    has_content=lambda context: bool(context.report.rooflines),
    build=_build,
    capture="Collect FLOP and DRAM counters.",
)
