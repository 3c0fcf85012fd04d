"""Iterations from host ranges. A range only assigns launches to an iteration; all times come from the GPU."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from reportgen.model.events import HostRanges
from reportgen.model.formatting import counted
from reportgen.summarize.repeats import Cut
from reportgen.summarize.trace import Rows, Trace, groups

PROFILER_STEP = "ProfilerStep#*"
_ITERATION_WORD = re.compile(r"step|iter(?!ator)|batch(?![_ ]?norm)|token|frame|replay", re.IGNORECASE)
# Ranges that mark iterations hold this share of the launches from the first of them to the last. One that marks
# only a part, such as the backward pass, does not.
_DENSE = 0.8
_DENSE_IN_TIME = 0.7
_LEAST_SHARE = 0.1
_TOGETHER = 0.5


def family(name: str) -> str:
    """`step 12` and `step 13` are both `step *`."""
    return re.sub(r"\d+", "*", name)


def named_cuts(trace: Trace, work: Rows, test: Callable[[str], bool]) -> list[Cut]:
    """The iterations marked by the ranges whose names pass `test`."""
    names = trace.events.names
    return [cut for cut, _ in _cuts(trace, work, lambda name: "" if test(names[name]) else None)]


def marked_cuts(trace: Trace, work: Rows, *, by_word: bool) -> list[Cut]:
    """The ranges that look like iterations: those whose names say so, or else any that repeat."""

    def key(name: int) -> str | None:
        text = trace.events.names[name]
        return family(text) if bool(_ITERATION_WORD.search(text)) == by_word else None

    fewest = 2 if by_word else 3
    found = [
        cut
        for cut, density in _cuts(trace, work, key, _LEAST_SHARE * len(work))
        if cut.count >= fewest and density >= _DENSE and _holds_the_time(trace, work, cut)
    ]
    chosen: list[Cut] = []
    taken = np.zeros(len(trace.call), dtype=np.bool_)
    for cut in sorted(found, key=lambda cut: (-round(len(cut.rows) / len(work), 1), cut.count)):
        if not taken[cut.rows].any():
            taken[cut.rows] = True
            chosen.append(cut)
    return sorted(chosen, key=lambda cut: int(cut.rows[0])) if taken.sum() >= _TOGETHER * len(work) else []


def _holds_the_time(trace: Trace, work: Rows, cut: Cut) -> bool:
    """An optimizer's step has most of a training step's launches, and little of its time."""
    gpu = trace.events.gpu
    among = work[(work >= cut.rows.min()) & (work <= cut.rows.max())]
    own_ns, all_ns = (int((gpu.end_ns[rows] - gpu.start_ns[rows]).sum()) for rows in (cut.rows, among))
    return own_ns >= _DENSE_IN_TIME * all_ns


def _cuts(
    trace: Trace, work: Rows, key: Callable[[int], str | None], least_launches: float = 1
) -> Iterator[tuple[Cut, float]]:
    events = trace.events
    work = work[trace.call[work] >= 0]
    if not len(work) or not len(events.ranges):
        return
    ranges = events.ranges.take(events.ranges.process == events.gpu.process[work[0]])
    index: dict[str | None, int] = {None: 0}
    number = np.zeros(len(events.names), dtype=np.intp)
    for name in np.unique(ranges.name).tolist():
        number[name] = index.setdefault(key(name), len(index))
    if len(index) == 1:
        return
    work = work[np.argsort(events.calls.start_ns[trace.call[work]], kind="stable")]
    launched_ns = events.calls.start_ns[trace.call[work]]
    held = np.searchsorted(launched_ns, ranges.end_ns, side="right") - np.searchsorted(launched_ns, ranges.start_ns)
    threads, launches = np.unique(events.calls.thread[trace.call[work]], return_counts=True)
    thread = int(threads[launches.argmax()])
    for rows in groups(number[ranges.name]):
        if number[ranges.name[rows[0]]] and held[rows].sum() >= least_launches:
            marks = _disjoint(ranges.take(rows[held[rows] > 0]), thread)
            yield _cut(marks, work, launched_ns, family(events.names[marks.name[0]]))


def _disjoint(marks: HostRanges, thread: int) -> HostRanges:
    """The outermost ranges. Where threads mark their own, those of the thread that launches this device's work."""
    marks = marks.take(np.lexsort((-marks.end_ns, marks.start_ns)))
    if (marks.start_ns[1:] < marks.end_ns[:-1]).any() and (marks.thread == thread).any():
        marks = marks.take(marks.thread == thread)
    return marks.take(np.append(True, marks.start_ns[1:] >= np.maximum.accumulate(marks.end_ns)[:-1]))


def _cut(marks: HostRanges, work: Rows, launched_ns: NDArray[np.int64], name: str) -> tuple[Cut, float]:
    mark = np.searchsorted(marks.start_ns, launched_ns, side="right") - 1
    inside = (mark >= 0) & (launched_ns <= marks.end_ns[mark])
    sizes = np.bincount(mark[inside], minlength=len(marks))
    whole = sizes > 0
    if whole.sum() > 2:
        # Recording may start or stop in the middle of an iteration.
        for edge in np.flatnonzero(whole)[[0, -1]]:
            whole[edge] = sizes[edge] >= np.median(sizes[sizes > 0]) / 2
    inside &= whole[mark]
    held = np.flatnonzero(inside)
    ranges = counted(int(whole.sum()), "range")
    evidence = f'{ranges} named "{name}" launched {len(held):,} of {len(work):,} kernels and graphs.'
    cut = Cut(
        work[inside],
        (np.cumsum(whole) - 1)[mark[inside]],
        "profiler steps" if name == PROFILER_STEP else "ranges",
        evidence,
        range_name=name,
    )
    return cut, len(held) / (held[-1] - held[0] + 1)
