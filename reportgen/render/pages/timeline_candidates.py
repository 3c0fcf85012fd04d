"""What to try next in one trace: chains to fuse, and stretches to replay as a graph."""

from __future__ import annotations

from itertools import groupby

from reportgen.model.formatting import counted, listed
from reportgen.model.results.runs import RunResult
from reportgen.model.results.timing import Opportunity
from reportgen.render.formula import Formula
from reportgen.render.page import Context
from reportgen.render.pages.timeline_split import TRACE_SHARE
from reportgen.render.table import Cell, Column, Row, Table

_MOST_LINKS = 5
_FUSION_GAIN = Formula(
    "Gain from fusing, at most",
    "Σ (a chain's span − its longest kernel) over the chain's occurrences",
    "An estimate. The trace does not show whether the kernels can be fused.",
)
_GRAPH_GAIN = Formula(
    "Gain from a graph, at most",
    "Σ idle time within the launch-bound stretches",
    "An estimate. A graph needs fixed shapes, and no host work between its kernels.",
)


def _kernels_text(found: Opportunity, names: list[str]) -> str:
    if found.kind == "graph":
        return f"mostly {listed(names, 3)}"
    links = [name if (count := len(list(same))) == 1 else f"{count} × {name}" for name, same in groupby(names)]
    rest = [f"{len(links) - _MOST_LINKS:,} more"] if len(links) > _MOST_LINKS else []
    return " → ".join(links[:_MOST_LINKS] + rest)


def _row(found: Opportunity, context: Context) -> Row:
    names = [context.kernels[kernel].short_name for kernel in found.kernels]
    if found.kind == "fusion":
        what, formula = f"Fuse {counted(len(names), 'short kernel')}", _FUSION_GAIN
    else:
        what, formula = "Replay as a graph", _GRAPH_GAIN
    whole = (" → " if found.kind == "fusion" else ", ").join(names)
    return [
        Cell(what, anchor=found.id, formula=formula),
        Cell(whole, text=_kernels_text(found, names), title=whole),
        found.occurrences,
        found.launches,
        found.time_s,
        found.max_gain_s,
        found.max_gain_share,
    ]


def candidates_table(run: RunResult, context: Context) -> Table:
    columns = [
        Column("Change"),
        Column("Kernels", code=True),
        Column("Occurrences", "count"),
        Column("Launches", "count"),
        Column("Time now", "s"),
        Column("Gain at most", "s"),
        Column("Of the trace", "fraction", TRACE_SHARE),
    ]
    rows = [_row(found, context) for found in run.opportunities]
    note = "Each gain is an estimated upper bound. They overlap, so they do not add up."
    return Table(f"candidates-{run.id}", "What to try (estimated)", columns, rows, note=note, sources=run.inputs)
