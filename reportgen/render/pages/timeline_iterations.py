"""A trace's iterations: the mean of each phase, and how the span goes from one to the next."""

from __future__ import annotations

from reportgen.model.formatting import counted, quantity
from reportgen.model.results.phases import Phase
from reportgen.model.results.runs import RunResult
from reportgen.render.chart import Axis, Chart, Dot
from reportgen.render.pages.pair_tables import METRICS
from reportgen.render.palette import SERIES_COLOURS
from reportgen.render.table import Column, Row, Table

_TIMES = ("period_s", "span_s", "busy_s", "idle_within_s", "idle_between_s", "launch_calls_s")
# Fewer show no trend, and the timeline has them side by side.
_CHART_FROM_ITERATIONS = 5


def repeating(run: RunResult) -> list[Phase]:
    return [phase for phase in run.phases if phase.source != "whole run" and "span_s" in phase.metrics]


def iterations_table(run: RunResult) -> Table:
    rows: list[Row] = [
        [
            phase.name,
            phase.source,
            phase.iterations,
            *(phase.metrics[name].mean if name in phase.metrics else None for name in ("launches", *_TIMES)),
        ]
        for phase in repeating(run)
    ]
    columns = [
        Column("Phase"),
        Column("Found from"),
        Column("Iterations", "count"),
        Column("Launches", "count", METRICS["launches"]),
        *(Column(METRICS[name].name, "s", METRICS[name]) for name in _TIMES),
    ]
    return Table(f"iterations-{run.id}", "The mean iteration", columns, rows, sources=run.inputs)


def iterations_chart(run: RunResult) -> Chart | None:
    phases = [phase for phase in repeating(run) if len(phase.metrics["span_s"].samples) >= _CHART_FROM_ITERATIONS]
    if not phases:
        return None
    rows: list[Row] = []
    dots, notes = [], []
    for index, phase in enumerate(phases):
        span = phase.metrics["span_s"]
        kept, count = len(span.samples), span.count or len(span.samples)
        colour = SERIES_COLOURS[index % len(SERIES_COLOURS)]
        for sample, seconds in enumerate(span.samples):
            # The samples were taken at even steps through the phase.
            number = 1 + sample * (count - 1) // (kept - 1)
            rows.append([phase.name, number, seconds])
            tip = f"Iteration {number:,}, {phase.name}\n{quantity(seconds, 's', 4)}"
            dots.append(Dot(number, seconds, 6 if kept > 40 else 9, colour=colour, series=phase.name, tip=tip))
        if kept < count:
            notes.append(f"{kept} of {counted(count, f'{phase.name} iteration')} are drawn; the means use all.")
    title = "Span of each iteration"
    columns = [Column("Phase"), Column("Iteration", "count"), Column("Span", "s", METRICS["span_s"])]
    table = Table(f"spans-{run.id}", title, columns, rows, top=10, sources=run.inputs)
    x = Axis("Iteration", "count", zero=False)
    return Chart(table.id, title, x, Axis("Span", "s"), dots, table, height=180, note=" ".join(notes))
