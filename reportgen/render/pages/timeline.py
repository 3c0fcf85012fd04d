"""The timeline page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="timeline",
    title="Timeline",
    summary="Every launch, on its device and stream.",
    has_content=lambda context: bool(context.timelines),
    build=_build,
    capture="Record a trace with `nsys profile` or the PyTorch profiler.",
)
