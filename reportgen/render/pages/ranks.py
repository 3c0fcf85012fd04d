"""The ranks page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="ranks",
    title="Ranks",
    summary="Ranks side by side.",
    has_content=lambda context: bool(context.report.ranks),
    build=_build,
    capture="Add one trace per rank.",
)
