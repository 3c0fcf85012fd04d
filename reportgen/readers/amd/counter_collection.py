"""rocprofv3's counter collection: a row per dispatch and counter."""

from __future__ import annotations

from collections.abc import Hashable

from reportgen.model.run import Run
from reportgen.readers.amd import table as columns
from reportgen.readers.amd.launches import FIX, TOOL, Dispatch, add_dispatches, duration_ns, untimed_warning
from reportgen.readers.amd.names import kernel_name
from reportgen.readers.amd.table import Table
from reportgen.readers.reader import Reader
from reportgen.readers.shared.source import Source
from reportgen.readers.shared.tables import Header, find_header
from reportgen.validation import Schema

NAME = "rocprof-counters"

_DISPATCH = ("Dispatch_Id", "Correlation_Id")


def _header(source: Source) -> Header | None:
    return find_header(source, "Counter_Name", "Counter_Value", columns.NAME, _DISPATCH)


def read(source: Source) -> list[Run]:
    header = _header(source)
    assert header, "the file was claimed"
    table, schema = Table(source, header, NAME), Schema(NAME, "row", FIX)
    name_at, counter_at = header.index(*columns.NAME) or 0, header.index("Counter_Name") or 0
    value_at, id_at = header.index("Counter_Value"), header.index(*_DISPATCH)
    key_columns = [at for names in (columns.PROCESS, columns.DEVICE) if (at := header.index(*names)) is not None]
    dispatches: dict[Hashable, Dispatch] = {}
    # When the pass that gave each dispatch's latest counter started, and the counters that this pass has given.
    passes: dict[Hashable, tuple[int | None, set[str]]] = {}
    counter_names: dict[str, str] = {}
    for line, cells in table.rows():
        name, number = kernel_name(cells[name_at]), table.integer(cells, id_at, line)
        counter, value = (
            counter_names.setdefault(cells[counter_at], cells[counter_at]),
            table.number(cells, value_at, line),
        )
        schema.check({"dispatch": number, "counter": counter, "value": value}, f"line {line}")
        start, end = table.span(name, cells, line)
        key = (number, name, *[cells[at] for at in key_columns])
        resources = table.resources(cells, line)
        if (dispatch := dispatches.get(key)) is None:
            dispatch = dispatches[key] = Dispatch(name, f"line {line}", resources, number or 0, duration_ns(start, end))
        if key not in passes or passes[key][0] != start:
            passes[key] = (start, set())
        if value is not None:
            _add(dispatch.values, passes[key][1], counter, value)
    add_dispatches(table.run, dispatches.values())
    untimed = sum(not dispatch.duration_ns for dispatch in dispatches.values())
    if untimed and header.has(*columns.START):
        table.run.warnings.append(untimed_warning(untimed, len(dispatches)))
    return [table.run]


def _add(values: dict[str, float], in_this_pass: set[str], counter: str, value: float) -> None:
    """Within a pass, a repeated counter is another hardware instance's part. In a later pass it is a second reading."""
    if counter in in_this_pass:
        values[counter] += value
    elif counter not in values:
        values[counter] = value
        in_this_pass.add(counter)


READER = Reader(
    name=NAME,
    tool=TOOL,
    title="counter collection",
    capture="rocprofv3 --pmc FETCH_SIZE SQ_WAVES --output-format csv -- ./app",
    feeds=("kernels", "fusion", "scaling", "roofline", "stalls"),
    claims=lambda source: _header(source) is not None,
    read=read,
)
