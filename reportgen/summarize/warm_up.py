"""Iterations and pauses that would misstate a phase's pace."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reportgen.model.formatting import counted, quantity
from reportgen.model.iterations import IterationMarks
from reportgen.model.results.remarks import Exclusion
from reportgen.model.units import NS_PER_S
from reportgen.summarize.repeats import Cut
from reportgen.summarize.trace import Rows

# Against the median of the later half: an iteration, or the wait after it, that is still part of the warm-up.
_SLOW = 2.5
# A period this many times the median is a pause, if such periods are rare.
_PAUSE = 5
_RARE = 0.02
_EXAMPLES = 5


def without_warm_up(cut: Cut, marks: IterationMarks) -> tuple[Cut, IterationMarks, list[Exclusion]]:
    count = _warm_ups(marks, cut)
    if not count:
        return cut, marks, []
    kept = cut.iteration >= count
    followed = None if cut.followed is None else cut.followed[count:]
    until_s = int(marks.start_ns[count] - marks.start_ns[0]) / NS_PER_S
    exclusion = Exclusion(
        count=count,
        reason=f"slow first {'iteration' if count == 1 else 'iterations'}, left out of the figures per iteration",
        examples=(f"{marks.phase}: {quantity(until_s, 's')} for {counted(count, 'iteration')}",),
    )
    return (
        replace(cut, rows=cut.rows[kept], iteration=cut.iteration[kept] - count, followed=followed),
        replace(marks, start_ns=marks.start_ns[count:], end_ns=marks.end_ns[count:]),
        [exclusion],
    )


def _warm_ups(marks: IterationMarks, cut: Cut) -> int:
    """Up to the last slow iteration of the first half, unless slow ones go on recurring."""
    half = len(marks.start_ns) // 2
    if not half:
        return 0
    slow = _is_slow(marks.end_ns - marks.start_ns, half)
    if len(slow) > 2:
        slow[:-1] |= _is_slow(np.diff(marks.start_ns), half) & (True if cut.followed is None else cut.followed)
    if slow[half:].sum() > _RARE * len(slow) or not slow[:half].any():
        return 0
    last = int(np.flatnonzero(slow[:half])[-1])
    # One hiccup well into a long run is a pause, not the end of its warm-up.
    return last + 1 if last < max(_EXAMPLES, 2 * slow[:half].sum()) else int(np.argmin(slow))


def _is_slow(times_ns: NDArray[np.int64], half: int) -> NDArray[np.bool_]:
    slow: NDArray[np.bool_] = times_ns > _SLOW * max(float(np.median(times_ns[half:])), 1.0)
    return slow


def without_pauses(cut: Cut, marks: IterationMarks) -> tuple[Rows, list[Exclusion]]:
    """The iterations whose distance to the next one is a period."""
    periods_ns = np.diff(marks.start_ns)
    followed = np.flatnonzero((periods_ns > 0) & (True if cut.followed is None else cut.followed))
    if len(followed) < 3:
        return followed, []
    paused = periods_ns[followed] > _PAUSE * np.median(periods_ns[followed])
    if not 0 < paused.sum() <= max(1, _RARE * len(followed)):
        return followed, []
    examples = tuple(
        f"{marks.phase}: {quantity(periods_ns[index] / NS_PER_S, 's')} from iteration {index + 1:,} to the next"
        for index in followed[paused][:_EXAMPLES]
    )
    noun = "pause" if paused.sum() == 1 else "pauses"
    reason = f"{noun} of over {_PAUSE} times the median period, left out of the period alone"
    return followed[~paused], [Exclusion(count=int(paused.sum()), reason=reason, examples=examples)]
