"""nvprof's metric and event tables: a row per kernel and metric, or a row per launch."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from reportgen.model.errors import InputError
from reportgen.model.run import KernelRecord, Run
from reportgen.readers.nvprof import metrics
from reportgen.readers.nvprof.log_tables import Row
from reportgen.readers.nvprof.log_trace import split_call_id
from reportgen.readers.nvprof.values import FIX, device_name, reading
from reportgen.validation import Schema

# Text cuts the kernel column of a per-launch table to about this width, with no mark.
CUT_NAME_LENGTH = 20

_NOT_METRICS = ("device", "context", "stream", "kernel", "correlation_id")


@dataclass
class _Measured:
    record: KernelRecord
    device: str
    values: dict[str, float] = field(default_factory=dict)


class Measurements:
    def __init__(self, left_out: Counter[str]) -> None:
        self._left_out = left_out
        self._kernels: dict[tuple[str, str | int], _Measured] = {}
        self._units: dict[str, str] = {}
        self._schema = Schema("nvprof-log", "metric", FIX)
        self._per_launch = False

    def __bool__(self) -> bool:
        return bool(self._kernels)

    def add_mean(self, row: Row, device: str, kernel: str) -> None:
        """`device` and `kernel` come from the headings above the row, for text, which has no such columns."""
        device, kernel = row.cell("device") or device, row.cell("kernel") or kernel
        if not kernel:
            raise InputError('this row has no "Kernel:" line above it.', f"line {row.line}", FIX)
        invocations = row.table.style.read(row.cell("invocations"), row.line, "Invocations")
        measured = self._kernels.get((device, kernel)) or _Measured(_record(kernel, row), device)
        self._kernels[device, kernel] = measured
        self._add(measured, row, row.cell("metric name") or row.cell("event name"), row.cell("avg"), "", invocations)
        measured.record.launches = max(measured.record.launches, int(invocations or 1))

    def add_launch(self, row: Row) -> None:
        self._per_launch = True
        name = split_call_id(row.cell("kernel"))[0]
        measured = self._kernels["", row.line] = _Measured(_record(name, row), row.cell("device"))
        measured.record.name_is_ambiguous = not row.table.delimiter and len(name) >= CUT_NAME_LENGTH and "(" not in name
        for column, at in row.table.columns.items():
            if column not in _NOT_METRICS:
                self._add(measured, row, row.table.names[at], row.cells[at], row.table.units[at], 1)

    def _add(self, measured: _Measured, row: Row, name: str, cell: str, unit: str, invocations: float | None) -> None:
        # With aggregate mode off, a cell lists the value of each hardware instance.
        found = None if cell.startswith("[") else reading(cell, unit, row.table.style, row.line, name)
        record = {
            "kernel": measured.record.name,
            "invocations": invocations,
            "name": name,
            "value": found and found.value,
        }
        self._schema.check(record, f"line {row.line}")
        if found is None:
            self._left_out["metric values that overflowed, are missing or are not totals"] += 1
            return
        measured.record.raw[name] = cell if found.unit == "level" else found.value
        measured.values[metrics.metric_name(name)] = found.value
        if found.unit not in ("", "level"):
            self._units[name] = found.unit

    def absorb(self, other: Measurements) -> bool:
        """Take in another pass, if it gives only further metrics for the same kernels and launch counts."""
        if not self or self._per_launch or other._per_launch or self._kernels.keys() != other._kernels.keys():
            return False
        pairs = [(own, other._kernels[key]) for key, own in self._kernels.items()]
        if any(a.record.launches != b.record.launches or a.values.keys() & b.values.keys() for a, b in pairs):
            return False
        for own, further in pairs:
            own.values |= further.values
            own.record.raw |= further.record.raw
        self._units |= other._units
        return True

    def finish(self, run: Run) -> None:
        for measured in self._kernels.values():
            measured.record.counters = metrics.counters(measured.values, measured.device)
            measured.record.stalls = metrics.stall_shares(measured.values)
            run.kernels.append(measured.record)
        run.raw_units = self._units
        run.kernels_in_launch_order = self._per_launch
        if any(kernel.stalls for kernel in run.kernels):
            run.stall_basis = metrics.STALL_BASIS

    def device_names(self) -> list[str]:
        return [device_name(measured.device) for measured in self._kernels.values()]


def _record(name: str, row: Row) -> KernelRecord:
    return KernelRecord(name=name, place=f"line {row.line}")
