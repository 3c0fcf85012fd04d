"""The fusion page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="fusion",
    title="Fusion",
    summary="What fusing kernels saves in one iteration.",
    has_content=lambda context: bool(context.report.fusion),
    build=_build,
    capture="Profile the separate kernels and the fused ones.",
)
