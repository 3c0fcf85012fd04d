"""Stall reasons: each tool's own, grouped alike across tools, with their plain meanings."""

from __future__ import annotations

from typing import NamedTuple


class StallReason(NamedTuple):
    label: str
    group: str
    meaning: str
    advice: str | None
    # False for states that are no bottleneck, such as issuing, or being ready while another warp issues.
    is_stall: bool = True


def describe(reason: str) -> StallReason:
    return StallReason(reason.replace("_", " ").capitalize(), "Other", "The profiler's own reason.", None)
