"""A comparison in words: its findings, and what to know before trusting them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from reportgen.analyses.changes.floors import applies
from reportgen.analyses.changes.matching import Match
from reportgen.analyses.changes.rows import MOVED, mismatch
from reportgen.analyses.changes.subjects import metric_title
from reportgen.analyses.changes.verdicts import SCARCE
from reportgen.model.config import CompareSetting
from reportgen.model.formatting import counted, factor, listed, quantity, signed_percent
from reportgen.model.results.changes import Change, ComparedSide, Comparison
from reportgen.model.results.remarks import Finding

_MOST_REGRESSIONS = 3
# This many metrics, nearly all moving one way, point at the machine as much as at the code.
_CROWD, _CROWD_SHARE = 8, 0.9
_PER = {"kernel": " per launch", "region": " per call"}


def side_title(side: ComparedSide) -> str:
    if not side.recorded:
        return side.name
    return f"the recorded {'run' if len(side.recorded) == 1 else 'runs'} {listed([run.title for run in side.recorded])}"


def findings(comparison: Comparison, changes: Sequence[Change]) -> list[Finding]:
    """`changes` are sorted, the most important first. So is the result."""
    summaries = {explanation.id: explanation.summary for explanation in comparison.explanations}

    def leading(verdict: str, gated: bool) -> list[Change]:
        """One change for each subject, since its other metrics mostly follow."""
        first: dict[tuple[str, str], Change] = {}
        for change in changes:
            if change.verdict == verdict and change.gated == gated:
                first.setdefault((change.run, change.name), change)
        return list(first.values())

    regressed, improved = leading("regressed", True), leading("improved", True)
    undecided = [one for one in leading("inconclusive", True) if abs(one.effect or 0) > (one.floor or 0)]
    inferred = [one for verdict in MOVED for one in leading(verdict, False) if one.inferred and one.kind != "iteration"]
    found = [_about(change, summaries, 0.99) for change in regressed[:_MOST_REGRESSIONS]]
    tally = _tally(comparison, changes)
    rest = [_about(change, summaries, 0.9) for change in [*improved[:1], *inferred[:1], *undecided[:1]]]
    return [*found, tally, *rest[: 3 - len(found)]]


def _about(change: Change, summaries: dict[str, str], weight: float) -> Finding:
    metric = metric_title(change.metric)
    per = _PER.get(change.kind, "") if change.method != "exact count" else ""
    values = f"{quantity(change.baseline, change.unit)} to {quantity(change.candidate, change.unit)}"
    if change.verdict in MOVED:
        verb = change.verdict
    else:
        verb = "may have regressed" if ((change.effect or 0) > 0) == (change.better == "lower") else "may have improved"
    text = f"{change.label} {verb}: {metric}{per} went from {values} ({effect_text(change.effect)})"
    if change.verdict == "inconclusive":
        text += ", but the evidence is too weak for a verdict"
    elif change.inferred:
        text += ", on an inferred pairing that cannot fail the gate"
    if summary := summaries.get(change.explanation or ""):
        text += f". With it moved {summary}"
    return Finding(
        text=f"{text}.",
        basis="inferred" if change.inferred else "measured",
        samples=samples_text(change),
        page="changes",
        subject=change.id,
        figure=effect_text(change.effect),
        figure_label=f"{metric}{per}, {change.verdict}",
        weight=weight,
    )


def effect_text(effect: float | None) -> str:
    """From tenfold on, a factor reads better than a percentage."""
    return factor(effect + 1) if effect is not None and effect >= 9 else signed_percent(effect)


def samples_text(change: Change) -> str:
    if change.method in ("single value", "exact count"):
        return "single values" if change.method == "single value" else "exact counts"
    before, after = change.baseline_count, change.candidate_count
    if before is None or after is None:
        return "sample count unknown"
    sizes = f"{before:,} samples each" if before == after else f"{before:,} against {after:,} samples"
    return f"only {sizes}" if change.method == "few samples" else sizes


def _tally(comparison: Comparison, changes: Sequence[Change]) -> Finding:
    against = side_title(comparison.baseline)
    gated = Counter(change.verdict for change in changes if change.gated)
    others = Counter(change.verdict for change in changes if not change.gated)
    parts = [f"{count:,} {verdict}" for verdict in comparison.counts if (count := gated[verdict])]
    apart = [
        f"{count:,} {verdict}"
        for verdict in comparison.counts
        if (count := others[verdict]) and (not gated or verdict not in ("unchanged", "inconclusive"))
    ]
    if comparison.gate == "nothing compared":
        text = f"No metric could be checked against {against}" + (f": {listed(apart, 7)}." if apart else ".")
    else:
        undecided = gated["inconclusive"] == comparison.gated
        opening = "Against" if gated["regressed"] else "No verdict against" if undecided else "No regression against"
        text = f"{opening} {against}: of {counted(comparison.gated, 'metric')}, {listed(parts)}."
        text += f" Outside the gate: {listed(apart, 7)}." if apart else ""
    methods = Counter(change.method for change in changes if change.gated)
    scarce = [f"{methods[name]:,} with {words}" for name, words in SCARCE.items() if methods[name]]
    return Finding(
        text=text,
        basis="measured",
        samples=", ".join([counted(comparison.gated, "metric"), *scarce]),
        page="changes",
        figure=f"{gated['regressed']:,} of {comparison.gated:,}" if gated else None,
        figure_label="metrics regressed" if gated else None,
        weight=0.95,
    )


def callouts(matches: Sequence[Match], changes: Sequence[Change], settings: CompareSetting) -> Iterator[str]:
    run_pairs = {(id(base.run), id(new.run)): (base.run, new.run) for base, new, _ in matches if base and new}
    for reason in dict.fromkeys(filter(None, (mismatch(*pair) for pair in run_pairs.values()))):
        yield f"{reason} Those figures stand side by side, with no verdict."
    if any((base.device is None) != (new.device is None) for base, new in run_pairs.values()):
        yield "Only one side names its device, so the two are assumed to be the same."
    if inferred := [change.label for change in changes if change.inferred and change.kind != "iteration"]:
        names = listed(list(dict.fromkeys(inferred)), 3)
        yield f"The pairing of {names} is inferred, so it cannot fail the gate. Equal names on both sides confirm it."
    yield from _unpaired_runs(matches)
    effects = [(change.effect or 0) * (1 if change.better == "lower" else -1) for change in changes if change.gated]
    if len(effects) > 1 and not any(effects):
        yield "Every value is the same on both sides, so BASE and NEW may be one measurement."
    subjects = {change.name for change in changes if change.gated}
    for sign, word in ((1, "worse"), (-1, "better")):
        moved = sum(sign * effect > settings.floor_percent / 100 for effect in effects)
        if len(subjects) >= _CROWD and moved >= _CROWD_SHARE * len(effects):
            yield f"{moved:,} of {len(effects):,} metrics got {word} together. Check the machine, its clocks and load."
    held = [one.subject for match in matches for one in (match.base, match.new) if one]
    for entry in settings.floors:
        if not any(applies(entry, subject, reading.metric) for subject in held for reading in subject.readings):
            yield f'The floor for name = "{entry.name}", metric = "{entry.metric}" matches nothing.'


def _unpaired_runs(matches: Sequence[Match]) -> Iterator[str]:
    """Runs that stayed apart though they hold the same names, which a label would settle."""
    gone = {match.base.subject.name for match in matches if match.base and not match.new}
    come = [match.new for match in matches if match.new and not match.base]
    if labels := list(dict.fromkeys(held.run.label for held in come if held.subject.name in gone)):
        yield (
            f"No run of BASE clearly stands for {listed(labels)}. "
            "Give the files the same names on both sides, or the same label under [[run]]."
        )
