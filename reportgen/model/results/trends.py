"""Metrics over a history of runs."""

from __future__ import annotations

from msgspec import Struct


class Trend(Struct, frozen=True, kw_only=True):
    name: str
