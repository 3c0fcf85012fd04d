"""One chart from each page, made small for the overview."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from msgspec import structs

from reportgen.model.results.remarks import PageName
from reportgen.render.chart import Bar, Chart, Mark
from reportgen.render.page import Context, PlacedChart

_MOST_CHARTS = 6
_MOST_ROWS = 10
# The overview must stay quick to open.
_MOST_MARKS = 1500
# In pixels: up to three rows of bars.
_SHORT = 170


@dataclass(frozen=True)
class Glance:
    page_title: str
    entry_title: str
    href: str
    chart: Chart
    # It has no neighbour, and takes the whole row.
    is_wide: bool = False


def glances(context: Context) -> list[Glance]:
    """For each page, the first chart of the entry that its leading finding is about, or else its first chart."""
    result = []
    for name, page in context.pages.items():
        charts = [each for each in context.charts if each.page == name and _fits(each.chart)]
        subjects = [finding.subject for finding in context.report.findings if finding.page == name]
        placed = next(
            (each for subject in subjects for each in charts if each.entry in (subject, context.run_of.get(subject))),
            None,
        )
        if placed := placed or next(iter(charts), None):
            href = context.href(name, placed.entry)
            result.append(Glance(page.title, placed.entry_title, href, _small(placed, context)))
    by_height = sorted(result[:_MOST_CHARTS], key=lambda each: each.chart.expected_height)
    short = sum(each.chart.expected_height <= _SHORT for each in by_height)
    return [*_in_pairs(by_height[:short]), *_in_pairs(by_height[short:])]


def _in_pairs(cards: list[Glance]) -> Iterator[Glance]:
    """Neighbours leave no holes: a bare plot takes the height of the one beside it."""
    for left, right in zip(cards[::2], cards[1::2], strict=False):
        height = max(left.chart.expected_height, right.chart.expected_height)
        for card in (left, right):
            is_bare = not (card.chart.rows or card.chart.legend)
            yield replace(card, chart=replace(card.chart, height=height)) if is_bare else card
    if len(cards) % 2:
        yield replace(cards[-1], is_wide=True)


def _fits(chart: Chart) -> bool:
    """A chart without marks is filled by its page's script, and a single plain bar compares nothing."""
    is_stacked = any(isinstance(mark, Bar) and len(mark.parts) > 1 for mark in chart.marks)
    return 0 < len(chart.marks) <= _MOST_MARKS and (chart.rows != 1 or is_stacked) and chart.rows <= _MOST_ROWS


def _small(placed: PlacedChart, context: Context) -> Chart:
    chart = placed.chart
    marks = [_linked(mark, placed.page, context) for mark in chart.marks]
    return replace(chart, id=placed.page, marks=marks, height=None, zoom="none", group="")


def _linked(mark: Mark, page: PageName, context: Context) -> Mark:
    return structs.replace(mark, href=context.href(page, mark.href[1:])) if mark.href.startswith("#") else mark
