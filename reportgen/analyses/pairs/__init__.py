"""Pairs of phases: separate kernels against fused ones, and eager launches against a graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from reportgen.analyses.outcome import Outcome
from reportgen.analyses.pairs import fusion, graphs
from reportgen.analyses.pairs.fusion_matching import match_fusions
from reportgen.analyses.pairs.graph_matching import match_graphs
from reportgen.analyses.pairs.stated import stated_matches
from reportgen.analyses.pairs.workloads import Match, Matches, Workload, workloads
from reportgen.model.config import Config
from reportgen.model.results.pairs import Pair
from reportgen.model.results.remarks import Inference
from reportgen.model.results.runs import RunResult

# Every workload is tried against every other. Past this many, only those of one file are.
_MOST_ACROSS_FILES = 150
_MOST_OFFERS = 5
_CLAIMS = {
    "fusion": "{candidate} {verb} the kernels of {baseline}.",
    "graph": "{candidate} {verb} {baseline} as a graph.",
}
_VERBS = {"fusion": ("fuses", "may fuse"), "graph": ("replays", "may replay")}


def analyze(
    runs: Sequence[RunResult], inferable: Sequence[RunResult], timed_by: Mapping[str, str], config: Config
) -> tuple[Outcome[Pair], Outcome[Pair]]:
    """Fusion, then graphs. The config may pair any of `runs`; pairs are inferred only among `inferable`."""
    sides = workloads(runs)
    ids = {run.id for run in inferable} if config.infer_pairs else set()
    free = [side for side in sides if side.run.id in ids]
    fused: Outcome[Pair] = Outcome()
    graphed: Outcome[Pair] = Outcome()
    fusions = _matches("fusion", match_fusions, sides, free, config, fused)
    replays = _matches("graph", match_graphs, sides, free, config, graphed)
    graphed.results = fusion.with_unique_labels([graphs.graph_pair(match) for match in replays], replays)
    graphed.findings = list(graphs.graph_findings(graphed.results, replays))
    inherited = fusion.inherited(fusions, replays) if config.infer_pairs else []
    fused.inferences += [_inference("fusion", match, applied=True) for match, _ in inherited]
    _add_fusions(fused, fusions, inherited, timed_by)
    return fused, graphed


def _matches(
    kind: str,
    infer: Callable[[Sequence[Workload]], Matches],
    sides: Sequence[Workload],
    free: Sequence[Workload],
    config: Config,
    outcome: Outcome[Pair],
) -> list[Match]:
    stated, outcome.warnings = stated_matches(kind, config.pairs, sides)
    taken = {side for match in stated for side in (match.baseline, match.candidate)}
    by_file: dict[str, list[Workload]] = {}
    for side in free:
        by_file.setdefault(side.run.inputs[0] if len(free) > _MOST_ACROSS_FILES else "", []).append(side)
    found = [infer(group) for group in by_file.values() if len(group) <= _MOST_ACROSS_FILES]
    applied = [match for each in found for match in each.applied if match.candidate not in taken]
    offered = [match for each in found for match in each.offered if match.candidate not in taken]
    outcome.inferences += [_inference(kind, match, applied=True) for match in applied]
    outcome.inferences += [_inference(kind, match, applied=False) for match in offered[:_MOST_OFFERS]]
    return [*stated, *applied]


def _inference(kind: str, match: Match, *, applied: bool) -> Inference:
    verb = _VERBS[kind][not applied]
    text = _CLAIMS[kind].format(candidate=match.candidate.label, verb=verb, baseline=match.baseline.label)
    text += "" if applied else " They are left unpaired."
    return Inference(text=text, evidence=match.evidence, config=match.config(kind), applied=applied)


def _add_fusions(
    outcome: Outcome[Pair],
    found: Sequence[Match],
    inherited: Sequence[tuple[Match, Match]],
    timed_by: Mapping[str, str],
) -> None:
    timings = [fusion.timings_of(match, found, timed_by) for match in found]
    # A pair of traces that times a pair of counter runs is shown as part of that one.
    direct = [(match, timed) for match, timed in zip(found, timings, strict=True) if match not in timings]
    pairs = [fusion.fusion_pair(match, timed) for match, timed in direct]
    pairs += [fusion.fusion_pair(match, eager=eager) for match, eager in inherited]
    shown = [match for match, _ in (*direct, *inherited)]
    outcome.results = fusion.with_unique_labels(pairs, shown)
    naming = [*(match for match, _ in direct), *(eager for _, eager in inherited)]
    has_eager = any(match.baseline.phase.mode != "graph" for match in shown)
    for pair, plain, match, names in zip(outcome.results, pairs, shown, naming, strict=True):
        secondary = has_eager and match.baseline.phase.mode == "graph"
        if finding := fusion.fusion_finding(plain, names, secondary=secondary, named=pair.label != plain.label):
            outcome.findings.append(finding)
