"""Beneath a roofline: how kernels and roofs scale with threads, and how far the roofs drifted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from reportgen.model.formatting import counted, factor, percent, signed_percent
from reportgen.model.results.rooflines import STEADY_DRIFT, Roofline, ThreadScaling, roof_label
from reportgen.render.chart import Axis, Bar, Chart, Dot, Line, Mark
from reportgen.render.palette import OTHER
from reportgen.render.table import Table

_MOST_ROWS = 16


def speedup_chart(rooflines: Sequence[Roofline], colours: Mapping[str, str], table: Table) -> Chart | None:
    scaled = [(roofline.threads, roofline.thread_scaling) for roofline in rooflines if roofline.threads]
    scaled = [(threads, entries) for threads, entries in scaled if entries]
    if not scaled:
        return None
    fewest, most = scaled[0][1][0].baseline_threads, scaled[-1][0]
    ideal = most / fewest

    def colour(entry: ThreadScaling) -> str:
        return colours.get(entry.name, OTHER) if entry.kind == "kernel" else "muted"

    marks: list[Mark] = []
    if len(scaled) == 1:
        entries = scaled[0][1][:_MOST_ROWS]
        marks += [Bar(_name(each), each.speedup, colour=colour(each), tip=_tip(each, most)) for each in entries]
        marks.append(Line((ideal, ideal), (0, len(entries)), width=1.2, dash="dashed", colour="muted"))
        x, y = Axis("Speed-up", "ratio"), Axis()
    else:
        curves = defaultdict(list)
        for threads, entries in scaled:
            for each in entries:
                curves[_name(each)].append((threads, each))
        marks.append(Line((fewest, most), (1, ideal), width=1.2, dash="dashed", colour="muted"))
        for name, curve in list(curves.items())[:_MOST_ROWS]:
            xs, ys = [fewest, *(threads for threads, _ in curve)], [1, *(each.speedup for _, each in curve)]
            marks.append(Line(xs, ys, width=1.5, colour=colour(curve[0][1]), series=name))
            marks += [Dot(n, each.speedup, 7, colour=colour(each), series=name, tip=_tip(each, n)) for n, each in curve]
        x, y = Axis("Threads", "count"), Axis("Speed-up", "ratio")
    cut = f" The first {_MOST_ROWS} are drawn; the table has them all." if len(scaled[0][1]) > _MOST_ROWS else ""
    return Chart(
        id=f"{rooflines[0].id}-speedup",
        title=f"Speed-up from {fewest} to {most} threads",
        x=x,
        y=y,
        marks=marks,
        table=table,
        note=f"The dashed line is the ideal, {factor(ideal)} at {most} threads.{cut}",
    )


def _name(entry: ThreadScaling) -> str:
    return entry.name if entry.kind == "kernel" else f"{roof_label(entry.name)} roof"


def _tip(entry: ThreadScaling, threads: int) -> str:
    return f"{_name(entry)}\n{factor(entry.speedup)} at {threads} threads\nEfficiency {percent(entry.efficiency, 0)}"


def drift_chart(rooflines: Sequence[Roofline], table: Table) -> Chart | None:
    drifts = [
        (f"{roof_label(roof.name)}, {counted(roof.threads, 'thread')}" if roof.threads else roof.name, roof.drift)
        for roofline in rooflines
        for roof in roofline.roofs
        if roof.drift is not None
    ]
    if not drifts:
        return None
    shown = sorted(drifts, key=lambda entry: -abs(entry[1]))[:_MOST_ROWS]
    cut = f" The {_MOST_ROWS} largest of {len(drifts)} are drawn." if len(shown) < len(drifts) else ""
    return Chart(
        id=f"{rooflines[0].id}-drift",
        title="Roof drift",
        x=Axis("Size of the change from the first timing", "fraction"),
        marks=[
            Bar(
                name,
                abs(drift),
                colour="warn" if abs(drift) > STEADY_DRIFT else "muted",
                label=signed_percent(drift),
                tip=f"{name}\n{signed_percent(drift)}",
            )
            for name, drift in shown
        ],
        table=table,
        note=f"Each roof was timed twice. Over {percent(STEADY_DRIFT, 0)}, the machine was not steady.{cut}",
    )
