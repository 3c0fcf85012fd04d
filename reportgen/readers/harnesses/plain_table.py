"""Plain CSV and TSV tables: long, with a row for each result, or wide, with a column for each thing measured."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.model.errors import InputError
from reportgen.model.formatting import listed
from reportgen.model.metric import Metric
from reportgen.model.results.benchmarks import Benchmark
from reportgen.model.run import Run
from reportgen.readers.harnesses import results
from reportgen.readers.harnesses.resources import with_resources
from reportgen.readers.harnesses.table_columns import Column, assign_roles, has_failed
from reportgen.readers.harnesses.table_headings import parse_heading, split_cell
from reportgen.readers.harnesses.table_layout import find_layout
from reportgen.readers.harnesses.table_readings import FAILED, ZERO_TIMES, Reading, Readings, read_results, to_metric
from reportgen.readers.harnesses.table_rows import body_rows
from reportgen.readers.harnesses.table_series import Series, to_series
from reportgen.readers.reader import Reader
from reportgen.readers.shared import limits
from reportgen.readers.shared.numbers import NumberStyle, detect_style, looks_numeric
from reportgen.readers.shared.source import Source
from reportgen.validation import Schema

NAME = "plain-table"

_NO = ("false", "no", "0", "n")
_DEVICE = re.compile(r"(device|gpu|cpu)(_?(name|model))?")


class _Case(NamedTuple):
    """What tells a row from the others."""

    name: str
    parameters: tuple[tuple[str, float | str], ...]


def claims(source: Source) -> bool:
    return source.once(find_layout) is not None


def read(source: Source) -> list[Run]:
    layout = source.once(find_layout)
    if layout is None or not layout.has_names:
        fix = "Add a first line that names each column, with its unit, such as: size,time_us"
        place = f"line {layout.header.line}" if layout else None
        raise InputError("the table has no header, so nothing says what its columns hold.", place, fix)
    header = layout.header
    body = body_rows(source, header)
    lines = [line for line, _ in body.rows]
    cells = zip(*(cells for _, cells in body.rows), strict=True)
    columns = [Column(name, own) for name, own in zip(header.names, cells, strict=True)]
    assign_roles(columns)
    figures = (c for c in columns if c.role in ("measure", "parameter") and "version" not in c.key)
    style = detect_style((split_cell(cell)[0] for c in figures for cell in c.cells), header.delimiter, by_hand=True)

    failed = _failed_rows(columns)
    rows = [row for row in range(len(lines)) if row not in failed]
    readings = read_results(columns, lines, rows, style)
    if not readings.by_quantity and not failed:
        fix = "Give a column of results its unit, as in time_us, and check that the benchmark ran."
        raise InputError("no column holds results.", f"line {header.line}", fix)
    run = Run(device=_take_device(columns), records=len(lines), exclusions=body.exclusions)
    cases = _cases(columns, lines, style)
    run.benchmarks = _benchmarks(to_series(readings), cases, _counts(columns, lines, style), lines)
    if failed:
        readings.left_out[FAILED] += [f"line {lines[row]}" for row in sorted(failed)]
    for reason, examples in readings.left_out.items():
        run.exclusions += results.excluded(reason, examples)
    run.warnings = _warnings(readings) + _repeat_warnings(
        columns, [cases[row] for row in rows], [lines[row] for row in rows]
    )
    return [run]


def _failed_rows(columns: list[Column]) -> set[int]:
    failed = set()
    for column in (column for column in columns if column.role == "status"):
        zero_is_good = re.search("exit|return|error|failed", column.key) is not None
        for row, cell in enumerate(column.cells):
            if zero_is_good or (column.key == "status" and cell.lstrip("-").isdecimal()):
                is_bad = cell.lower() not in ("", *_NO)
            else:
                is_bad = has_failed(cell) or cell.lower() in _NO
            if is_bad:
                failed.add(row)
    return failed


def _take_device(columns: list[Column]) -> str | None:
    """A column that names one device throughout says where the run was made, and is no parameter."""
    for column in columns:
        first = column.cells[0]
        if _DEVICE.fullmatch(column.key) and len(set(column.cells)) == 1 and first and not looks_numeric(first):
            column.role = "ignored"
            return first
    return None


def _cases(columns: list[Column], lines: Sequence[int], style: NumberStyle) -> list[_Case]:
    names = next((column.cells for column in columns if column.role == "name"), [""] * len(lines))
    settings: dict[str, list[float | str]] = {}
    for column in (column for column in columns if column.role == "parameter"):
        first_lines = dict(zip(reversed(column.cells), reversed(lines), strict=True))
        values = {cell: _parameter(cell, line, column, style) for cell, line in first_lines.items()}
        settings[column.heading or f"arg{len(settings) + 1}"] = [values[cell] for cell in column.cells]
    return [
        _Case(results.without_home(name), tuple((key, own[row]) for key, own in settings.items() if own[row] != ""))
        for row, name in enumerate(names)
    ]


def _parameter(cell: str, line: int, column: Column, style: NumberStyle) -> float | str:
    text, unit = split_cell(cell)
    if not looks_numeric(text) or "version" in column.key:
        return results.without_home(cell)
    value = style.read(text, line, column.heading) or 0.0
    own = parse_heading(column.heading).unit
    return results.parameter_value(value * unit.scale / (own.scale if own else 1.0) if unit else value)


def _counts(columns: list[Column], lines: Sequence[int], style: NumberStyle) -> list[float | None]:
    column = next((column for column in columns if column.role == "count"), None)
    if column is None:
        return [None] * len(lines)
    return [style.read(cell, line, column.heading) for cell, line in zip(column.cells, lines, strict=True)]


def _benchmarks(
    all_series: list[Series], cases: list[_Case], counts: list[float | None], lines: Sequence[int]
) -> list[Benchmark]:
    schema, benchmarks = Schema(NAME, fix="Correct the row."), list[Benchmark]()
    for series in all_series:
        found: dict[_Case, dict[str, list[Reading]]] = defaultdict(lambda: defaultdict(list))
        for name, (_, readings) in series.metrics.items():
            for reading in readings:
                found[cases[reading.row]][name].append(reading)
        if len(benchmarks) + len(found) > limits.MAX_TABLE_RESULTS:
            cause = (
                f"it holds more than {limits.MAX_TABLE_RESULTS:,} different results, which is the limit for a table."
            )
            raise InputError(cause, None, "Leave out any column that only numbers the rows, or split the table.")
        for case, by_name in found.items():
            row = min(readings[0].row for readings in by_name.values())
            metrics = {
                name: series.directed(name, metric)
                for name, readings in by_name.items()
                if (metric := to_metric(readings, series.metrics[name][0].unit, counts[row]))
            }
            if metrics.keys() - series.side_metrics:
                benchmarks.append(_benchmark(series, case, metrics, f"line {lines[row]}"))
                record = {"name": benchmarks[-1].name, "parameters": benchmarks[-1].parameters, "count": counts[row]}
                schema.check(
                    record | {"results": {name: one.center for name, one in metrics.items()}}, benchmarks[-1].place
                )
    renamed = with_resources([benchmark.metrics for benchmark in benchmarks])
    return results.uniquely_named([replace(one, metrics=own) for one, own in zip(benchmarks, renamed, strict=True)])


def _benchmark(series: Series, case: _Case, metrics: dict[str, Metric], place: str) -> Benchmark:
    parameters = dict(case.parameters) | series.parameters
    label = "/".join(filter(None, (case.name, series.subject)))
    name = ", ".join(filter(None, (label, *(f"{key}={value}" for key, value in parameters.items()))))
    return Benchmark(
        name=name or series.title, family=label or series.title, parameters=parameters, metrics=metrics, place=place
    )


def _warnings(readings: Readings) -> list[str]:
    warnings = [
        f"Left out {words}: {listed(readings.left_out[reason], 3)}."
        for reason, words in ((FAILED, "as failed"), (ZERO_TIMES, "since a time of 0 measures nothing"))
        if reason in readings.left_out
    ]
    return warnings + results.unknown_unit_warnings(readings.unknown_units)


def _repeat_warnings(columns: list[Column], cases: list[_Case], lines: list[int]) -> list[str]:
    """Where most rows stand alone, one that comes again may be a slip."""
    uses = Counter(cases)
    if any(column.role in ("repeat", "metric", "unit") for column in columns) or 2 * len(uses) <= len(cases):
        return []
    repeated = [str(line) for case, line in zip(cases, lines, strict=True) if uses[case] > 1]
    text = f"Rows with a duplicate name and parameters are read as samples of one result: lines {listed(repeated)}."
    return [f"{text} If they are not, add a column that tells them apart."] if repeated else []


READER = Reader(
    name=NAME,
    tool="Table",
    title="Plain CSV or TSV table",
    capture="any script that writes a header such as unroll,time_us and rows of figures",
    feeds=("benchmarks", "scaling"),
    claims=claims,
    read=read,
    fallback=True,
)
