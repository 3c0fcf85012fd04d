"""Totals by name. The same header serves kernels, API calls, markers, copies and whole domains."""

from __future__ import annotations

import re
from typing import Any

from reportgen.model.results.benchmarks import Region
from reportgen.model.results.remarks import Exclusion
from reportgen.model.run import KernelRecord, Run
from reportgen.model.units import NS_PER_S
from reportgen.readers.amd.launches import FIX, NO_KERNELS, TOOL
from reportgen.readers.amd.names import is_host_call, is_transfer, kernel_name
from reportgen.readers.amd.table import Table
from reportgen.readers.reader import Reader
from reportgen.readers.shared.source import Source
from reportgen.readers.shared.tables import Header, find_header
from reportgen.validation import Schema

NAME = "rocprof-stats"

_NAME = ("Name", "Kernel_Name", "KernelName")
# As rocprof and rocprofv3, `rocpd summary`, and rocprof-compute's top kernels spell them.
_COLUMNS = {
    "calls": ("Calls", "Count"),
    "total_ns": ("TotalDurationNs", "Duration (nsec)", "Sum(ns)"),
    "median_ns": ("Median(ns)",),
    "min_ns": ("MinNs", "Min (nsec)"),
    "max_ns": ("MaxNs", "Max (nsec)"),
    "stddev_ns": ("StdDev", "Std_Dev"),
    "percent": ("Percentage", "Percent (inc)", "Pct"),
}
_DOMAIN = re.compile(
    r"[A-Z]+(?:_[A-Z]+)*_API(?:_EXT)?|KERNEL_DISPATCH|(?:MEMORY_(?:COPY|ALLOCATION)|SCRATCH_MEMORY|KFD)\w*"
)
# Marker names are the user's own words, so only the name that the tool gives the file tells them from kernels.
_MARKER_FILE = re.compile(r"(?:marker(?:_api)?|roctx)_stats|(?:regions?|markers?)_summary", re.I)
# Each share is rounded, to as few as four digits.
_WHOLE_PERCENT = 99


def _header(source: Source) -> Header | None:
    return find_header(source, _COLUMNS["total_ns"], _NAME, _COLUMNS["calls"])


def read(source: Source) -> list[Run]:
    header = _header(source)
    assert header, "the file was claimed"
    table, schema = Table(source, header, NAME), Schema(NAME, "row", FIX)
    name_at = header.index(*_NAME) or 0
    numbers = {key: header.index(*spellings) for key, spellings in _COLUMNS.items()}
    rows: dict[str, dict[str, Any]] = {}
    for line, cells in table.rows():
        row = {"name": cells[name_at]} | {key: table.number(cells, at, line) for key, at in numbers.items()}
        schema.check(row, f"line {line}")
        rows[f"line {line}"] = row
    run, names = table.run, [row["name"] for row in rows.values()]
    if 2 * sum(map(is_host_call, names)) > len(names) or _MARKER_FILE.search(source.path.name):
        run.regions = [
            Region(name=row["name"], calls=int(row["calls"]), total_s=_seconds(row, "total_ns"), place=place)
            for place, row in rows.items()
        ]
    elif names and all(is_transfer(name) or _DOMAIN.fullmatch(name) for name in names):
        reason = "totals of copies, allocations or whole domains, which are no kernels"
        run.exclusions.append(Exclusion(count=len(names), reason=reason, examples=tuple(names[:3])))
    else:
        run.kernels = [_kernel(row, place) for place, row in rows.items()]
        run.warnings += _coverage_warnings([row["percent"] for row in rows.values()])
    return [run]


def _seconds(row: dict[str, Any], key: str) -> float | None:
    return None if row[key] is None else float(row[key]) / NS_PER_S


def _kernel(row: dict[str, Any], place: str) -> KernelRecord:
    return KernelRecord(
        name=kernel_name(row["name"]),
        place=place,
        launches=int(row["calls"]),
        total_s=_seconds(row, "total_ns") or None,
        median_s=_seconds(row, "median_ns"),
        stddev_s=_seconds(row, "stddev_ns") if row["calls"] > 1 else None,
        min_s=_seconds(row, "min_ns"),
        max_s=_seconds(row, "max_ns"),
    )


def _coverage_warnings(percents: list[float | None]) -> list[str]:
    if not percents:
        return [NO_KERNELS]
    covered = sum(percent or 0 for percent in percents)
    if None in percents or not 0 < covered < _WHOLE_PERCENT:
        return []
    return [f"Its rows add up to {covered:.1f}% of the kernel time, so some are missing. Copy the whole file."]


READER = Reader(
    name=NAME,
    tool=TOOL,
    title="kernel, API or marker stats",
    capture="rocprofv3 --kernel-trace --stats --output-format csv -- ./app",
    feeds=("kernels", "scaling", "regions"),
    claims=lambda source: _header(source) is not None,
    read=read,
)
