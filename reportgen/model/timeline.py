"""A run's events, packed for the timeline page. They travel beside the report, not in it."""

from __future__ import annotations

from msgspec import Struct


class Timeline(Struct, frozen=True, kw_only=True):
    events: int
