"""What a run's kernels show, in a few sentences."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.analyses.outcome import Outcome
from reportgen.model.formatting import counted, percent, quantity
from reportgen.model.results.remarks import Finding
from reportgen.model.results.runs import RunResult


def analyze(runs: Sequence[RunResult]) -> Outcome[None]:
    findings = [
        Finding(
            text=f"{top.short_name} takes {percent(top.share)} of the kernel time ({quantity(top.total_s, 's')}).",
            basis="measured",
            samples=counted(top.launches, "launch"),
            page="kernels",
            subject=top.id,
        )
        for run in runs
        for top in run.kernels[:1]
        if top.share is not None
    ]
    return Outcome(findings=findings)
