"""One chart from each page, made small for the overview."""

from __future__ import annotations

from dataclasses import dataclass, replace

from msgspec import structs

from reportgen.model.results.remarks import PageName
from reportgen.render.chart import Chart, Mark
from reportgen.render.page import Context, PlacedChart

_MOST_CHARTS = 6
_MOST_ROWS = 10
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
    # Neighbours of like height leave no holes.
    return sorted(result[:_MOST_CHARTS], key=lambda each: each.chart.expected_height)


def _fits(chart: Chart) -> bool:
    """A chart without marks is filled by its page's script, and a single row compares nothing."""
    return 0 < len(chart.marks) <= _MOST_MARKS and chart.rows != 1 and chart.rows <= _MOST_ROWS


def _small(placed: PlacedChart, context: Context) -> Chart:
    chart = placed.chart
    marks = [_linked(mark, placed.page, context) for mark in chart.marks]
    return replace(chart, id=placed.page, marks=marks, height=None, zoom="none", group="")


def _linked(mark: Mark, page: PageName, context: Context) -> Mark:
    return structs.replace(mark, href=context.href(page, mark.href[1:])) if mark.href.startswith("#") else mark
