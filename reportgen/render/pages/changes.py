"""The changes page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="changes",
    title="Changes",
    summary="What moved against the baseline, and whether it is beyond noise.",
    has_content=lambda context: context.report.comparison is not None,
    build=_build,
    capture="Run `reportgen compare BASE NEW` on two sets of results.",
)
