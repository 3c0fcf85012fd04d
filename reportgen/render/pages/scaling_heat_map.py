"""A sweep over two parameters as a grid: each value against its own row's best or first."""

from __future__ import annotations

import math

from reportgen.model.formatting import factor
from reportgen.model.results.sweeps import Series, Sweep, x_text
from reportgen.render.chart import Axis, Box, Chart
from reportgen.render.pages.scaling_charts import MOST_CURVES, spread_over
from reportgen.render.pages.scaling_tables import metric_label, tip
from reportgen.render.table import Table

_FEWEST_ROWS = 3
_MOST_ROWS = 24
_MOST_COLUMNS = 40
_GAP = 0.02


def heat_map(sweep: Sweep, table: Table) -> Chart | None:
    xs = sorted({point.x for series in sweep.series for point in series.points})
    has_best = all(series.best_x is not None for series in sweep.series)
    is_wanted = len(sweep.series) > MOST_CURVES or (has_best and len(sweep.series) >= _FEWEST_ROWS)
    if not is_wanted or len(xs) > _MOST_COLUMNS or any(point.y <= 0 for each in sweep.series for point in each.points):
        return None
    rows = spread_over(sweep.series, _MOST_ROWS)
    ratios = [_ratios(series) for series in rows]
    furthest = max(math.log(1.25), *(abs(math.log(ratio)) for row in ratios for ratio in row))
    boxes = []
    for row, series in enumerate(rows):
        for point, ratio in zip(series.points, ratios[row], strict=True):
            column, is_best = xs.index(point.x), point.x == series.best_x
            boxes.append(
                Box(
                    column + _GAP,
                    column + 1 - _GAP,
                    row + 0.9,
                    row + 0.42,
                    hollow=is_best,
                    colour="good" if is_best else "c1" if has_best or ratio > 1 else "c0",
                    alpha=1.0 if is_best else round(0.08 + 0.5 * abs(math.log(ratio)) / furthest, 3),
                    label="best" if is_best else factor(ratio),
                    tip=tip(sweep, series, point),
                )
            )
    against = "best" if has_best else "first"
    cut = f" {len(rows)} of {len(sweep.series)} series are drawn; the table has them all." * (
        len(rows) < len(sweep.series)
    )
    return Chart(
        id=f"{sweep.id}-map",
        title=f"{metric_label(sweep.metric)} as a multiple of each series' {against} value",
        x=Axis(sweep.parameter, start=0, end=len(xs), ticks=[(index + 0.5, x_text(x)) for index, x in enumerate(xs)]),
        y=Axis(rows=[series.name for series in rows]),
        marks=boxes,
        table=table,
        legend=[],
        note=f"The stronger the colour, the further from the {against}.{cut}",
    )


def _ratios(series: Series) -> list[float]:
    anchor = next((point for point in series.points if point.x == series.best_x), series.points[0])
    return [point.y / anchor.y for point in series.points]
