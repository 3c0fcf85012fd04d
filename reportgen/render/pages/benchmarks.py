"""The benchmarks page."""

from __future__ import annotations

from reportgen.render.page import Context, Page


def _build(context: Context) -> dict[str, object]:
    return {}


PAGE = Page(
    name="benchmarks",
    title="Benchmarks",
    summary="Each benchmark's result and spread.",
    has_content=lambda context: any(run.benchmarks for run in context.report.runs),
    build=_build,
    capture="Add a harness's results, such as Google Benchmark's `--benchmark_format=json`.",
)
