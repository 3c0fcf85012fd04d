"""The graphs page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="graphs",
    title="Graphs",
    summary="Eager launches against graph replays, per iteration.",
    has_content=lambda context: bool(context.report.graphs),
    build=_build,
    capture="Trace the same work eagerly and from a graph.",
)
