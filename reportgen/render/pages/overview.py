"""The overview page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="overview",
    title="Overview",
    summary="",
    has_content=lambda context: True,
    build=_build,
    capture="",
)
