"""From a curve's readings to a series of the report, with its fit or its best value."""

from __future__ import annotations

from typing import NamedTuple

from msgspec import structs

from reportgen.analyses.sweeps.growth import Growth, fit_growth, worst_residual
from reportgen.analyses.sweeps.readings import Measured, Reading, Trace
from reportgen.analyses.sweeps.tuning import Tuning, tune
from reportgen.analyses.sweeps.verdicts import baseline_words, growth_verdict, rate_words, shape_verdict, tuned_verdict
from reportgen.analyses.sweeps.workload import Workload
from reportgen.model.results.sweeps import Reference, Series, Speedup, SweepPoint


class Judged(NamedTuple):
    measured: Measured
    trace: Trace
    series: Series
    # The verdict less its subject.
    predicate: str
    growth: Growth
    tuning: Tuning | None


def judge(measured: Measured, trace: Trace, name: str, workload: Workload) -> Judged:
    points, growth, tuning = trace.xy, Growth(), None
    if workload.kind == "growing" and measured.better != "higher":
        growth = fit_growth(points)
        predicate = growth_verdict(measured, points, growth) + rate_words(measured, trace)
    elif workload.kind == "fixed" and measured.better:
        tuning = tune(trace, measured.better, measured.experiment.setting.baseline)
        predicate = tuned_verdict(measured, trace, tuning)
    else:
        predicate = shape_verdict(measured, points)
    misfit_x, misfit = worst_residual(growth, points) if growth.line else (None, None)
    series = Series(
        name=name,
        second_value=trace.second_value,
        points=tuple(_point(x, reading, growth.at(x)) for x, reading in trace.points.items()),
        references=tuple(_reference(label, reading) for label, reading in trace.references.items()),
        plateau=growth.plateau,
        slope=growth.line.slope if growth.line else None,
        intercept=growth.line.intercept if growth.line else None,
        knee=growth.knee,
        misfit=misfit,
        misfit_x=misfit_x,
        jump=growth.step.size if growth.step else None,
        jump_x=growth.step.x if growth.step else None,
        exponent=growth.exponent,
        verdict=f"{name} {predicate}",
    )
    if tuning:
        speedup = tuning.gain and Speedup(
            baseline=baseline_words(measured, trace, tuning.baseline),
            value=tuning.gain.value,
            interval=tuning.gain.interval,
            clear=tuning.gain.is_clear,
        )
        series = structs.replace(
            series, best_x=tuning.best_x, speedup=speedup, ties=tuning.ties, worse_from_x=tuning.worse_from_x
        )
    return Judged(measured, trace, series, predicate, growth, tuning)


def _point(x: float, reading: Reading, fit: float | None) -> SweepPoint:
    found = reading.estimate
    return SweepPoint(
        x=x,
        y=found.value,
        name=reading.variant.name,
        count=found.count,
        interval=found.interval,
        fit=fit,
        residual=found.value / fit - 1 if fit else None,
        beside={name: value for name, (value, _) in reading.beside.items()},
    )


def _reference(label: str, reading: Reading) -> Reference:
    found = reading.estimate
    return Reference(label=label, y=found.value, name=reading.variant.name, count=found.count, interval=found.interval)
