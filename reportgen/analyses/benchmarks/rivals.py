"""Benchmarks that are in no sweep: the best against the others where they are alternatives, else their range."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from reportgen.analyses.differences import Estimate, estimate, gain
from reportgen.analyses.sweeps.verdicts import interval_words
from reportgen.analyses.sweeps.vocabulary import is_baseline, names_data, role_of, words
from reportgen.model import names
from reportgen.model.formatting import counted, factor, listed, quantity
from reportgen.model.metric import Metric
from reportgen.model.results.benchmarks import Benchmark
from reportgen.model.results.remarks import Finding
from reportgen.model.results.runs import RunResult

_MOST_GROUPS = 3
_SHORT_START = 8
_EMPTY_WORDS = {"bm", "test", "bench", "benchmark"}
_LAST_PART = re.compile(r"(.+)[/_\-:\[]([A-Za-z][^/_\-:\[]*)")


class Result(NamedTuple):
    benchmark: Benchmark
    metric_name: str
    metric: Metric
    estimate: Estimate

    @property
    def name(self) -> str:
        return self.benchmark.name

    @property
    def value(self) -> str:
        return quantity(self.estimate.value, self.metric.unit)

    @property
    def kind(self) -> Hashable:
        return self.metric_name, self.metric.unit, self.metric.better


def findings_for(run: RunResult, benchmarks: Sequence[Benchmark], place: str) -> Iterator[Finding]:
    """`place` names the run, where the report has several."""
    results = sorted(_results(benchmarks), key=lambda result: result.name)
    groups = defaultdict(list)
    for result in results:
        if result.metric.better and result.estimate.value > 0:
            groups[result.kind, _task(run, result.benchmark)].append(result)
    rivalries = sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)
    for rank, group in enumerate(rivalries[:_MOST_GROUPS]):
        yield _contest(run, group, place, (6 - rank) / 10)
    compared = {result.name for group in rivalries[:_MOST_GROUPS] for result in group}
    rest = [result for result in results if result.name not in compared]
    if rest:
        yield _overview(run, rest, place, is_all=len(rest) == len(run.benchmarks))


def _results(benchmarks: Sequence[Benchmark]) -> Iterator[Result]:
    for benchmark in benchmarks:
        for name, metric in benchmark.metrics.items():
            if found := estimate(metric):
                yield Result(benchmark, name, metric, found)
                break


def _task(run: RunResult, benchmark: Benchmark) -> Hashable:
    """What alternatives have in common: the thing they do, and every value that may change the amount of work."""
    fixed = tuple(
        (key, value)
        for key, value in sorted(benchmark.parameters.items())
        if role_of(key) not in ("unroll", "tuning")
        and (not isinstance(value, str) or role_of(key) in ("size", "label") or names_data(value))
    )
    if len(fixed) < len(benchmark.parameters):
        return benchmark.family, fixed
    # hyperfine's commands are given to it to be compared, unless they differ only in a number.
    if run.tool.lower() == "hyperfine":
        return tuple(re.findall(r"(?<!\S)[\d.]+(?!\S)", benchmark.family)), fixed
    last = _LAST_PART.fullmatch(benchmark.family)
    is_template = bool(names.parse(benchmark.family).template_arguments)
    if (
        last
        and not is_template
        and set(words(last[1])) - _EMPTY_WORDS
        and _is_method(last[2], benchmark.family[last.end(1)])
    ):
        return last[1], fixed
    return benchmark.name


def _is_method(word: str, separator: str) -> bool:
    """`sort/radix` and `sum_simd` name a method. `list_insert` beside `list_erase` names another task."""
    methods = ("simd", "avx", "sse", "neon", "fast", "opt", "tiled", "fused", "unfused", "vector", "parallel", "unroll")
    return not names_data(word) and (separator in "/[" or is_baseline(word) or word.lower().startswith(methods))


def _contest(run: RunResult, group: list[Result], place: str, weight: float) -> Finding:
    better = group[0].metric.better
    assert better is not None
    best, *others = sorted(group, key=lambda result: result.estimate.value * (1 if better == "lower" else -1))
    gains = [(other, found) for other in others if (found := gain(other.estimate, best.estimate, better, len(others)))]
    tied = [other for other, found in gains if not found.is_clear]
    beaten = [(other, found) for other, found in gains if found.is_clear]
    top, more = ("fastest", "faster") if "s" in (best.metric.unit or "").split("/") else ("best", "better")
    margin = "5%" if best.estimate.error is None else "noise"
    task = _shared_start([result.name for result in group])

    def own(result: Result) -> str:
        return result.name[len(task) :]

    figure = None
    if not beaten:
        text = f"{listed([f'{own(result)} ({result.value})' for result in (best, *tied)], 3)} tie within {margin}."
    else:
        # The untuned variant is what a reader measures against, and else the nearest that is clearly behind.
        other, found = next((pair for pair in beaten if _is_untuned(pair[0])), beaten[0])
        lead = f"{factor(found.value)} {more} than {own(other)} ({other.value}{interval_words(found)})"
        text = f"{own(best)} ({best.value}) is {f'the {top} of {len(group)}, ' if len(group) > 2 else ''}{lead}"
        if other is beaten[0][0] and len(beaten) > 1 and not _is_untuned(other):
            text += f" and {factor(beaten[-1][1].value)} {more} than the last"
        if tied:
            verb = "ties" if len(tied) == 1 else "tie"
            text += f"; {listed([*map(own, tied)], 3)} {verb} with it within {margin}"
        text, figure = f"{text}.", factor(found.value)
    return Finding(
        text=_placed(text, f"{task[:-1]} ({place})" if task and place else task[:-1] or place),
        basis="measured",
        samples=_samples(group),
        page="benchmarks",
        subject=run.id,
        figure=figure,
        figure_label=f"{more}: {best.name}" if figure else None,
        weight=weight,
    )


def _placed(text: str, place: str) -> str:
    return f"In {place}, {text}" if place else text


def _is_untuned(result: Result) -> bool:
    return is_baseline("".join(words(result.name)[-1:]))


def _shared_start(names: Sequence[str]) -> str:
    """What all names start with, up to a slash or a space, where it is long enough to be worth saying once."""
    first, last = min(names), max(names)
    shared = first[: next((index for index, letter in enumerate(first) if letter != last[index]), len(first))]
    start = shared[: max(shared.rfind("/"), shared.rfind(" ")) + 1]
    return start if len(start) > _SHORT_START and start not in names else ""


def _overview(run: RunResult, results: list[Result], place: str, is_all: bool) -> Finding:
    kind = Counter(result.kind for result in results).most_common(1)[0][0]
    alike = sorted((result for result in results if result.kind == kind), key=lambda result: result.estimate.value)
    low, high = alike[0], alike[-1]
    is_time = low.metric.unit == "s"
    if len(results) <= 3:
        shown = results
        verb = {True: "takes", False: "measures"}
        text = listed([f"{r.name} {verb[r.metric.unit == 's']} {r.value}" for r in results]) + "."
    else:
        shown = alike
        which = (
            f"{'the' if place else 'The'} {len(alike):,}"
            if len(alike) == len(run.benchmarks)
            else f"{len(alike):,} of the"
        )
        verb_phrase = "take" if is_time else "range"
        text = f"{which} benchmarks {verb_phrase} from {low.value} ({low.name}) to {high.value} ({high.name})."
    return Finding(
        text=_placed(text, place),
        basis="measured",
        samples=_samples(shown),
        page="benchmarks",
        subject=run.id,
        weight=0.3 if is_all else 0.15,
    )


def _samples(results: Sequence[Result]) -> str:
    counts = sorted({result.estimate.count for result in results if result.estimate.count})
    if not counts:
        return counted(len(results), "benchmark")
    amount = counted(counts[0], "sample") if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,} samples"
    return amount if len(results) == 1 else f"{amount} each"
