"""The ranks of a distributed job side by side. A straggler computes for longer, while the others wait for it."""

from __future__ import annotations

import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from reportgen.analyses.captures.likeness import folder
from reportgen.analyses.outcome import Outcome
from reportgen.model.formatting import counted, listed, percent, quantity, signed_percent
from reportgen.model.ids import anchor
from reportgen.model.results.ranks import RankGroup, RankTime
from reportgen.model.results.remarks import Finding
from reportgen.model.results.runs import RunResult

# A straggler exceeds the median rank by this share, and by this many robust standard deviations of the ranks.
LEAST_EXCESS = 0.05
_DEVIATIONS = 3.5
_MAD_TO_STDDEV = 1.4826


def analyze(runs: Sequence[RunResult]) -> Outcome[RankGroup]:
    groups = [_group(job) for job in _jobs(runs)]
    return Outcome(results=groups, findings=[_finding(group, named=len(groups) > 1) for group in groups])


def representatives(runs: Sequence[RunResult], groups: Sequence[RankGroup]) -> list[RunResult]:
    """The runs less all ranks of a job but its median one, as the others would repeat its findings."""
    others = {rank.run for group in groups for rank in group.ranks if rank is not _median_rank(group)}
    return [run for run in runs if run.id not in others]


def _median_rank(group: RankGroup) -> RankTime:
    return min(group.ranks, key=lambda rank: abs(rank.excess))


def _jobs(runs: Sequence[RunResult]) -> Iterator[list[RunResult]]:
    """The widest groups in which no rank occurs twice: all runs, those of a folder, or those named alike."""
    ranked = [run for run in runs if run.rank is not None and run.time_splits]
    keys: list[Callable[[RunResult], str]] = [lambda run: "", folder, _without_numbers, _without_rank]
    for key in keys:
        groups = defaultdict(list)
        for run in ranked:
            groups[run.tool, key(run)].append(run)
        ranked = []
        for group in groups.values():
            if 1 < len(group) == len({run.rank for run in group}):
                yield group
            else:
                ranked += group


def _without_numbers(run: RunResult) -> str:
    return re.sub(r"\d+", "0", run.name)


def _without_rank(run: RunResult) -> str:
    return re.sub(rf"(?i)(rank[-_ ]?)0*{run.rank}(?!\d)", r"\1", run.name)


def _group(job: Sequence[RunResult]) -> RankGroup:
    job = sorted(job, key=lambda run: run.rank or 0)
    splits = [max(run.time_splits, key=lambda split: split.compute_s + split.overlap_s) for run in job]
    # Nearly all overlap is compute beside communication or a copy.
    compute_s = [split.compute_s + split.overlap_s for split in splits]
    median_s = statistics.median_low(compute_s)
    excesses = [own / median_s - 1 if median_s else 0.0 for own in compute_s]
    limit = max(LEAST_EXCESS, _DEVIATIONS * _MAD_TO_STDDEV * statistics.median_low(map(abs, excesses)))
    ranks = tuple(
        RankTime(
            rank=run.rank or 0,
            run=run.id,
            window_s=split.window_s,
            compute_s=own_s,
            communication_s=split.communication_s,
            copy_s=split.copy_s,
            idle_s=split.host_wait_s + split.gap_s + split.unattributed_idle_s,
            excess=excess,
            straggler=excess > limit,
        )
        for run, split, own_s, excess in zip(job, splits, compute_s, excesses, strict=True)
    )
    return RankGroup(
        id=anchor("ranks", job[0].name), label=f"{counted(len(job), 'rank')}, from {job[0].label}", ranks=ranks
    )


def _finding(group: RankGroup, *, named: bool) -> Finding:
    slow = sorted((rank for rank in group.ranks if rank.straggler), key=lambda rank: -rank.excess)
    median, count = _median_rank(group), len(group.ranks)
    top = max(group.ranks, key=lambda rank: rank.excess)
    longer = f"{percent(top.excess)} longer than the median rank"
    longer += f" ({quantity(top.compute_s, 's')} against {quantity(median.compute_s, 's')})"
    if not slow:
        text = f"None of the {count:,} ranks stands out: the slowest computes {longer}."
    elif len(slow) == 1:
        text = f"Rank {top.rank} is the straggler among {count:,}: it computes {longer}."
    else:
        names = listed([str(rank.rank) for rank in slow], 6)
        text = f"Ranks {names} are the stragglers among {count:,}: they compute up to {longer}."
    return Finding(
        text=f"{group.label}: " * named + text,
        basis="measured",
        samples=counted(count, "rank"),
        page="ranks",
        subject=group.id,
        figure=signed_percent(top.excess),
        figure_label="compute time of the slowest rank",
        weight=0.8 if slow else 0.45,
    )
