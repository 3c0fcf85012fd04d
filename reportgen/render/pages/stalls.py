"""The stalls page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="stalls",
    title="Stalls",
    summary="What warps wait for, and what to try.",
    has_content=lambda context: any(kernel.stalls for kernel in context.kernels.values()),
    build=_build,
    capture="Collect warp states: `ncu --section WarpStateStats --csv --page raw`.",
)
