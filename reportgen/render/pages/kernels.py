"""The kernels page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="kernels",
    title="Kernels",
    summary="Where kernel time goes, and what limits each kernel.",
    has_content=lambda context: any(run.kernels for run in context.report.runs),
    build=_build,
    capture="Capture kernels with `nsys profile`, `ncu`, `rocprofv3 --kernel-trace` or the PyTorch profiler.",
)
