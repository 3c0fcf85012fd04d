"""The data page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="data",
    title="Data",
    summary="What was read.",
    has_content=lambda context: True,
    build=_build,
    capture="",
)
