"""The benchmarks page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.model.formatting import counted
from reportgen.model.metric import Metric
from reportgen.model.noise import is_noisy
from reportgen.model.results.benchmarks import Benchmark
from reportgen.model.results.runs import RunResult
from reportgen.model.results.sweeps import Sweep
from reportgen.render.chart import Chart
from reportgen.render.formula import Formula
from reportgen.render.page import Context, Page
from reportgen.render.pages.benchmark_charts import Result, chart_rows
from reportgen.render.pages.scaling_tables import metric_label
from reportgen.render.table import Cell, Column, Row, Table

_MOST_OTHER_METRICS = 8
_MOST_SWEEP_LINKS = 8
_CV = Formula("Coefficient of variation (cv)", "standard deviation / mean", "A result over 5% is flagged as noisy.")


@dataclass(frozen=True)
class RunView:
    run: RunResult
    subtitle: str
    rows: list[list[Chart]]
    table: Table
    sweeps: Sequence[Sweep]


def _main(benchmark: Benchmark) -> Result:
    name, metric = next(iter(benchmark.metrics.items()), ("", Metric(unit=None)))
    return Result(benchmark, name, metric)


def _table(run: RunResult, results: Sequence[Result]) -> Table:
    kinds = {(result.metric_name, result.metric.unit) for result in results}
    is_uniform = len(kinds) == 1
    unit = results[0].metric.unit if is_uniform else None
    uses = Counter((name, m.unit) for benchmark in run.benchmarks for name, m in list(benchmark.metrics.items())[1:])
    others = [kind for kind, _ in uses.most_common()]
    # Where every result is one reading, or has only a mean, the other statistics would repeat it.
    has_spread = any(result.metric.stddev is not None or result.metric.min is not None for result in results)
    rows: list[Row] = []
    for benchmark, name, metric in results:
        values = (
            [metric.center, metric.mean, metric.min, metric.max] if has_spread else [metric.center, None, None, None]
        )
        noisy = is_noisy(metric)
        rows.append(
            [
                benchmark.name,
                name,
                *(values if is_uniform else [Cell(value, metric.unit) for value in values]),
                Cell(metric.cv, tone="warn") if noisy else metric.cv,
                None if metric.cv is None else Cell("noisy", tone="warn") if noisy else "",
                metric.count,
                *(m.center if (m := benchmark.metrics.get(key)) and m.unit == of else None for key, of in others),
                benchmark.place,
            ]
        )
    has_medians = all(result.metric.median is not None for result in results)
    center = metric_label(results[0].metric_name) if is_uniform else "Result"
    notes = [
        "Results are medians." if has_medians else "Results are medians, or means where the input has no median."
    ] * has_spread
    if len(others) > _MOST_OTHER_METRICS:
        notes.append(f"The CSV has {counted(len(others) - _MOST_OTHER_METRICS, 'more metric')}.")
    return Table(
        id=run.id,
        title="Results",
        columns=[
            Column("Benchmark", code=True),
            Column("Metric", csv_only=is_uniform),
            *(Column(label, unit) for label in (center, "Mean", "Min", "Max")),
            Column("cv", "fraction", _CV),
            Column("Flag", csv_only=not any(result.is_noisy for result in results)),
            Column("Samples", "count"),
            *(Column(metric_label(key), of, csv_only=at >= _MOST_OTHER_METRICS) for at, (key, of) in enumerate(others)),
            Column("Place", csv_only=True),
        ],
        rows=rows,
        top=30,
        note=" ".join(notes),
        sources=run.inputs,
    )


def _view(run: RunResult, context: Context) -> RunView:
    results = [_main(benchmark) for benchmark in run.benchmarks]
    table = _table(run, results)
    return RunView(
        run=run,
        subtitle=f"{counted(len(results), 'benchmark')}, from {run.tool}{f' on {run.device}' if run.device else ''}.",
        rows=chart_rows(run.id, results, table),
        table=table,
        sweeps=[sweep for sweep in context.report.sweeps if run.id in sweep.runs][:_MOST_SWEEP_LINKS],
    )


def _build(context: Context) -> dict[str, object]:
    runs = [run for run in context.report.runs if run.benchmarks]
    return {"views": [_view(run, context) for run in runs], "entries": [(run.id, run.label) for run in runs]}


PAGE = Page(
    name="benchmarks",
    title="Benchmarks",
    summary="Each benchmark's result and spread.",
    has_content=lambda context: any(run.benchmarks for run in context.report.runs),
    build=_build,
    capture="Add a harness's results, such as Google Benchmark's `--benchmark_format=json`.",
    styles=("css/scaling.css",),
)
