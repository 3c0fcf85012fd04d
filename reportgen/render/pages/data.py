"""The data page: what was read, left out and inferred, and how each number is worked out."""

from __future__ import annotations

from typing import Literal

from reportgen.model.report import Report
from reportgen.model.results.remarks import Inference
from reportgen.render.page import Context, Download, Page
from reportgen.render.table import Cell, Column, Row, Table
from reportgen.render.templating import input_anchor

_STATUS_TONES: dict[str, Literal["bad", "warn"]] = {"rejected": "bad", "skipped": "warn"}
_STATUS_ORDER = ("rejected", "read", "skipped")
_SHORT_HASH = 12
_OPEN_ENTRIES = 12


def _inputs_table(report: Report) -> Table:
    rows: list[Row] = [
        [
            Cell(each.path, anchor=input_anchor(each.path)),
            Cell(each.status, tone=_STATUS_TONES.get(each.status)),
            each.format,
            each.records,
            each.size_bytes,
            Cell(each.sha256, text=each.sha256 and each.sha256[:_SHORT_HASH], title=each.sha256),
            Cell(each.message, text="" if each.message is None or each.status == "rejected" else None),
        ]
        for each in sorted(report.inputs, key=lambda each: _STATUS_ORDER.index(each.status))
    ]
    columns = [
        Column("File", code=True),
        Column("Status"),
        Column("Format"),
        Column("Records", "count"),
        Column("Size", "B"),
        Column("SHA-256", code=True),
        Column("Remark", csv_only=all(each.message is None or each.status == "rejected" for each in report.inputs)),
    ]
    return Table("inputs", "Files", columns, rows, top=100)


def _exclusions_table(report: Report) -> Table:
    rows: list[Row] = [
        [run.label, each.count, each.reason, "; ".join(each.examples) or Cell(None, text="")]
        for run in report.runs
        for each in run.exclusions
    ]
    columns = [Column("Run"), Column("Count", "count"), Column("What"), Column("Examples")]
    return Table("exclusions", "Records that are in no statistic", columns, rows)


def _downloads(context: Context) -> dict[str, list[tuple[str, Download]]]:
    """By the title of their page."""
    by_page: dict[str, list[tuple[str, Download]]] = {}
    for path, download in context.downloads.items():
        by_page.setdefault(context.pages[download.page].title, []).append((path, download))
    return by_page


def _build(context: Context) -> dict[str, object]:
    report = context.report
    # An offer needs an answer from the user, so it comes before what was applied.
    inferences: list[Inference] = sorted(report.inferences, key=lambda each: each.applied)
    return {
        "rejected": [each for each in report.inputs if each.status == "rejected"],
        "inputs": _inputs_table(report),
        "exclusions": _exclusions_table(report),
        "inferences": inferences,
        "open_entries": _OPEN_ENTRIES,
        "formulas": sorted(context.formulas, key=lambda formula: (formula.name.lower(), formula.id)),
        "downloads": _downloads(context),
    }


PAGE = Page(
    name="data",
    title="Data",
    summary="What was read, left out and inferred, and how each number is worked out.",
    has_content=lambda context: True,
    build=_build,
    styles=("css/data.css",),
)
