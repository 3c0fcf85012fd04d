"""One chart from each page, made small for the overview."""

from __future__ import annotations

from dataclasses import dataclass, replace

from msgspec import structs

from reportgen.model.results.remarks import PageName
from reportgen.render.chart import Bar, Chart, Mark
from reportgen.render.page import Context, PlacedChart

_HEIGHT = 250
_MOST_ROWS = 5
# The overview must stay quick to open.
_MOST_MARKS = 1500


@dataclass(frozen=True)
class Glance:
    page_title: str
    entry_title: str
    href: str
    chart: Chart


def glances(context: Context) -> list[Glance]:
    """For each page, the first chart of the entry that its leading finding is about, or else its first chart."""
    result = []
    for name, page in context.pages.items():
        charts = [each for each in context.charts if each.page == name and _fits(each.chart)]
        subjects = [finding.subject for finding in context.report.findings if finding.page == name]
        placed = next((each for subject in subjects for each in charts if each.entry == subject), None)
        if placed := placed or next(iter(charts), None):
            href = context.href(name, placed.entry)
            result.append(Glance(page.title, placed.entry_title, href, _small(placed, context)))
    return result


def _fits(chart: Chart) -> bool:
    """A chart without marks is filled by its page's script. Named rows cannot be cut, as bars can."""
    bars = sum(isinstance(mark, Bar) for mark in chart.marks)
    rows = 0 if bars == len(chart.marks) else bars or len(chart.y.rows)
    return 0 < len(chart.marks) <= _MOST_MARKS and rows <= _MOST_ROWS + 1


def _small(placed: PlacedChart, context: Context) -> Chart:
    chart, marks, note = placed.chart, placed.chart.marks, ""
    if len(marks) > _MOST_ROWS and all(isinstance(mark, Bar) for mark in marks):
        marks, note = marks[:_MOST_ROWS], f"The first {_MOST_ROWS} of its {len(marks)} bars."
    has_rows = bool(chart.y.rows) or any(isinstance(mark, Bar) for mark in marks)
    marks = [_linked(mark, placed.page, context) for mark in marks]
    return replace(
        chart, id=placed.page, marks=marks, height=None if has_rows else _HEIGHT, zoom="none", group="", note=note
    )


def _linked(mark: Mark, page: PageName, context: Context) -> Mark:
    return structs.replace(mark, href=context.href(page, mark.href[1:])) if mark.href.startswith("#") else mark
