"""Curves that are alternatives, such as two implementations over a range of sizes: which is ahead."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from statistics import median

from reportgen.analyses.differences import SMALLEST_GAIN_WITHOUT_SPREAD
from reportgen.analyses.sweeps.judging import Judged
from reportgen.analyses.sweeps.labels import spelled
from reportgen.analyses.sweeps.readings import are_columns
from reportgen.analyses.sweeps.verdicts import voice_of
from reportgen.analyses.sweeps.vocabulary import names_data
from reportgen.model.formatting import factor, percent, quantity
from reportgen.model.results.sweeps import Sweep

MOST_COMPARED = 4
_FEWEST_COMPARED = 3


def leader_words(sweep: Sweep, judged: Sequence[Judged]) -> str | None:
    """Which of a few alternatives is ahead, and at how many values."""
    curves = {each.series.name: dict(each.trace.xy) for each in judged}
    xs = sorted(set.intersection(*map(set, curves.values())))
    is_positive = all(y > 0 for curve in curves.values() for y in curve.values())
    if len(curves) > MOST_COMPARED or len(xs) < _FEWEST_COMPARED or not is_positive or not _are_rivals(judged):
        return None
    sign = 1 if sweep.better == "lower" else -1
    wins = Counter(min(curves, key=lambda name: sign * curves[name][x]) for x in xs)
    name, count = wins.most_common(1)[0]
    leads = {
        other: median((curve[x] / curves[name][x]) ** sign for x in xs)
        for other, curve in curves.items()
        if other != name
    }
    nearest = min(leads, key=leads.__getitem__)
    if leads[nearest] < 1:
        return None
    values = f"{'all' if count == len(xs) else f'{count} of'} {len(xs)} values of {sweep.parameter}"
    ahead, behind = sorted((name, nearest), key=lambda each: sign * curves[each][xs[-1]])
    ends = " against ".join(quantity(curves[each][xs[-1]], sweep.unit) for each in (ahead, behind))
    family = "" if len({id(each.measured) for each in judged}) > 1 else f"{sweep.label}: "
    last = f"at {spelled(xs[-1])}, {ahead} has {ends}"
    if leads[nearest] < 1 + SMALLEST_GAIN_WITHOUT_SPREAD:
        margin = f"{percent(SMALLEST_GAIN_WITHOUT_SPREAD, 0)} of each other over {len(xs)} values of {sweep.parameter}"
        return f"{family}{name} and {nearest} are within a median {margin}; {last}."
    best = voice_of(judged[0].measured).best if sweep.better else "highest"
    return f"{family}{name} is {best} at {values}, by a median {factor(leads[nearest])} over {nearest}; {last}."


def _are_rivals(judged: Sequence[Judged]) -> bool:
    """Whether the series are ways to do one thing: a table's columns, or the words of one harness parameter."""
    experiments = list({id(each.measured): each.measured.experiment for each in judged}.values())
    if len(experiments) == 1:
        axes, keys = experiments[0].series_axes, experiments[0].curves
        return all(axis.kind == "parameter" for axis in axes) and all(
            isinstance(value, str) and not names_data(value) for key in keys for value in key
        )
    return len(experiments) == len(judged) and are_columns([each.measured for each in judged])
