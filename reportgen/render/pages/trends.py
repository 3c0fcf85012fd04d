"""The trends page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="trends",
    title="Trends",
    summary="Metrics over the recorded history.",
    has_content=lambda context: bool(context.report.trends),
    build=_build,
    capture="Keep runs with `reportgen record`, and build with `--history`.",
)
