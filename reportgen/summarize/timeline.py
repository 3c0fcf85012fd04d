"""A run's events to its packed timeline."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.model.events import Events
from reportgen.model.iterations import IterationMarks
from reportgen.model.timeline import Timeline


def pack_timeline(events: Events, marks: Sequence[IterationMarks], budget_share: float = 1.0) -> Timeline:
    """`budget_share` is this run's part of the size that all of a report's timelines may take."""
    return Timeline(events=len(events.gpu))
