"""Where each GPU's time goes in a trace, and its launch latency."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from reportgen.model.formatting import percent, quantity
from reportgen.model.results.runs import RunResult
from reportgen.model.results.timing import TimeSplit
from reportgen.render.chart import Axis, Bar, Chart, Part
from reportgen.render.formula import Formula
from reportgen.render.table import Cell, Column, Row, Table

BUSY = Formula(
    "GPU busy",
    "time with any GPU event running / (last event's end − first event's start)",
    "A graph that was traced whole counts as busy throughout.",
)
HOST_WAIT = Formula(
    "Waiting on the host",
    "idle time before the launch call of the next event had returned",
    "It includes the host's own work, its synchronizations and the profiler's overhead.",
)
LATENCY = Formula(
    "Launch latency",
    "a kernel's start − the start of its launch call",
    "Only launches onto an idle device count: any other also waits for the work before it.",
)
TRACE_SHARE = Formula("Share of the trace", "time / (the device's last end − its first start)")


class _Part(NamedTuple):
    formula: Formula
    colour: str
    seconds: Callable[[TimeSplit], float]


_PARTS = (
    _Part(Formula("Compute", "time with only compute kernels or graphs running"), "c0", attrgetter("compute_s")),
    _Part(Formula("Communication", "time with only collective kernels running"), "c1", attrgetter("communication_s")),
    _Part(Formula("Copies", "time with only copies or memsets running"), "c2", attrgetter("copy_s")),
    _Part(Formula("Overlap", "time with two of compute, communication and copies"), "c4", attrgetter("overlap_s")),
    _Part(HOST_WAIT, "muted", attrgetter("host_wait_s")),
    _Part(Formula("Gaps between kernels", "idle time with the next launch already queued"), "c7", attrgetter("gap_s")),
    _Part(
        Formula("Idle, cause unknown", "idle time before an event whose launch call was not recorded"),
        "faint",
        attrgetter("unattributed_idle_s"),
    ),
)


def busy_s(split: TimeSplit) -> float:
    return split.compute_s + split.copy_s + split.communication_s + split.overlap_s


def is_plain(run: RunResult) -> bool:
    """One GPU that computes or idles for no known cause: its busy share says all that a chart would."""
    return len(run.time_splits) == 1 and all(part in (_PARTS[0], _PARTS[-1]) for part, _ in _parts(run.time_splits[0]))


def _parts(split: TimeSplit) -> list[tuple[_Part, float]]:
    return [(part, seconds) for part in _PARTS if (seconds := part.seconds(split)) > 0]


def _bar(split: TimeSplit) -> Bar:
    parts = [
        Part(
            seconds,
            series=part.formula.name,
            colour=part.colour,
            label=percent(seconds / split.window_s, 0),
            tip=f"{part.formula.name}\n{quantity(seconds, 's')}, {percent(seconds / split.window_s)}",
        )
        for part, seconds in _parts(split)
    ]
    return Bar(f"GPU {split.device}", parts=parts)


def split_chart(run: RunResult) -> Chart | None:
    splits = [split for split in run.time_splits if split.window_s]
    if not splits:
        return None
    rows: list[Row] = [
        [
            f"GPU {split.device}",
            Cell(part.formula.name, colour=part.colour, formula=part.formula),
            seconds,
            seconds / split.window_s,
        ]
        for split in splits
        for part, seconds in _parts(split)
    ]
    columns = [
        Column("Device", csv_only=len(splits) == 1),
        Column("Part"),
        Column("Time", "s"),
        Column("Share", "fraction", TRACE_SHARE),
    ]
    title = "Where the GPU's time goes"
    table = Table(f"split-{run.id}", title, columns, rows, sources=run.inputs)
    note = "From the first GPU event to the last, so any set-up between them counts too."
    if longest_s := max(split.longest_idle_s for split in splits):
        note += f" The longest idle stretch lasts {quantity(longest_s, 's')}."
    return Chart(table.id, title, Axis("Time", "s"), marks=[_bar(split) for split in splits], table=table, note=note)


def latency_table(run: RunResult) -> Table:
    rows: list[Row] = [
        [f"GPU {split.device}", latency.count, latency.median, latency.mean, latency.min, latency.max]
        for split in run.time_splits
        if (latency := split.launch_latency)
    ]
    columns = [
        Column("Device"),
        Column("Launches onto an idle device", "count"),
        Column("Median", "s", LATENCY),
        *(Column(label, "s") for label in ("Mean", "Shortest", "Longest")),
    ]
    return Table(f"latency-{run.id}", "Launch latency", columns, rows, sources=run.inputs)
