"""What every analysis returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from reportgen.model.results.remarks import Finding, Inference, Notice

T = TypeVar("T")


@dataclass
class Outcome(Generic[T]):
    results: list[T] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    inferences: list[Inference] = field(default_factory=list)
