"""Files that only describe the device, its name or its peaks, and the runs beside them that they describe."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.analyses.captures.likeness import best_of, devices_differ, folder, shared_prefix
from reportgen.model.results.remarks import Inference
from reportgen.model.results.runs import RunResult
from reportgen.model.summary import RunSummary


def with_companions(summaries: Sequence[RunSummary]) -> list[RunSummary]:
    runs = {summary.run.id: summary for summary in summaries}
    companions = [summary for summary in summaries if _only_describes(summary)]
    hosts = [summary.run for summary in summaries if summary.run.kernels]
    for companion in companions:
        for host in _nearest(companion.run, [host for host in hosts if _needs(host, companion.run)], len(companions)):
            rivals = [each.run for each in companions if bool(each.run.roofs) == bool(companion.run.roofs)]
            if _nearest(host, rivals, len(companions)) == [companion.run]:
                runs[host.id] = _described(runs[host.id], companion)
                runs.pop(companion.run.id, None)
    return list(runs.values())


def _only_describes(summary: RunSummary) -> bool:
    run = summary.run
    if run.kernels or run.benchmarks or run.measured_points or run.regions or summary.timeline:
        return False
    # A capture with no kernels names its device too, but comes with a warning.
    return bool(run.roofs or (run.device and not summary.warnings))


def _needs(host: RunResult, companion: RunResult) -> bool:
    if companion.roofs:
        return not host.roofs and any(name.startswith("flop_") for k in host.kernels for name in k.counters)
    return not host.device


def _nearest(run: RunResult, others: Sequence[RunResult], companions: int) -> list[RunResult]:
    fitting = [other for other in others if _family(other) == _family(run) and not devices_differ(other, run)]
    beside = [other for other in fitting if folder(other) == folder(run)]
    alone = fitting if len(fitting) == companions == 1 else []
    return best_of(beside or alone, lambda other: (shared_prefix(other, run),))


def _family(run: RunResult) -> str:
    """rocprof-compute measures the peaks for counters that rocprof collects."""
    return run.tool.partition("-")[0]


def _described(host: RunSummary, companion: RunSummary) -> RunSummary:
    run, other = host.run, companion.run
    text = f"{other.name} gives the {'peaks' if other.roofs else 'device'} for {run.name}."
    inference = Inference(text=text, evidence="It is the nearest such file, by folder and name.", config="")
    run = replace(
        run,
        inputs=(*run.inputs, *other.inputs),
        device=run.device or other.device,
        roofs=run.roofs or other.roofs,
        exclusions=(*run.exclusions, *other.exclusions),
    )
    warnings = (*host.warnings, *companion.warnings)
    return replace(host, run=run, warnings=warnings, inferences=(*host.inferences, inference))
