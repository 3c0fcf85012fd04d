"""summary.md: the findings as GitHub Markdown."""

from __future__ import annotations

import re

from reportgen.model.report import Report
from reportgen.render.terminal import inputs_line

MOST_FINDINGS = 10
MOST_WARNINGS = 10

_MARKUP = re.compile(r"[\\`*_\[\]<>|~$&!#]")
# GitHub turns these into mentions, references and emoji even when they are escaped.
_ACTIVE = re.compile(r"([@#:])(?=\w)")


def escaped(text: str) -> str:
    """Text that stays text, on one line."""
    return _MARKUP.sub(r"\\\g<0>", _ACTIVE.sub("\\1\u2060", " ".join(text.split())))


def summary_markdown(report: Report) -> str:
    rejected = [f"> **Rejected:** {escaped(file.problem)}\n" for file in report.inputs if file.status == "rejected"]
    findings = [f"- {escaped(f.text)} _({f.basis}, {escaped(f.samples)})_" for f in report.findings[:MOST_FINDINGS]]
    warnings = [f"- {escaped(notice.text)}" for notice in report.warnings[:MOST_WARNINGS]]
    lines = [f"## {escaped(report.title)}", "", inputs_line(report.inputs), "", *rejected, *findings]
    return "\n".join([*lines, *(["", "**Check**", "", *warnings] if warnings else []), ""])
