"""A comparison with an earlier run."""

from __future__ import annotations

from msgspec import Struct


class Change(Struct, frozen=True, kw_only=True):
    name: str


class Comparison(Struct, frozen=True, kw_only=True):
    baseline: str
