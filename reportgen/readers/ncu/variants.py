"""Nsight Compute metrics as JSON, by variant."""

from __future__ import annotations

from reportgen.model.run import KernelRecord, Run
from reportgen.model.units import parse_unit
from reportgen.readers.shared.documents import has_keys, read_json
from reportgen.readers.shared.source import Source
from reportgen.validation import Schema

_COUNTERS = {
    "dram__bytes_read.sum": "dram_read_bytes",
    "dram__bytes_write.sum": "dram_write_bytes",
    "lts__t_bytes.sum": "l2_bytes",
    "launch__registers_per_thread": "registers",
    "launch__shared_mem_per_block": "shared_memory_bytes",
}


def claims(source: Source) -> bool:
    return has_keys(source, "kernel", "metrics", "unit") and "__" in source.head


def read(source: Source) -> list[Run]:
    document = read_json(source)
    Schema("ncu-json").check(document)
    runs = []
    for key, launches in document.items():
        run = Run(key=key, kernels_in_launch_order=True, records=len(launches))
        for index, launch in enumerate(launches):
            record = KernelRecord(name=launch["kernel"], place=f"{key}[{index}]")
            for name, metric in launch["metrics"].items():
                unit = parse_unit(metric["unit"].partition("/")[0])
                record.raw[name] = value = metric["value"] * (unit.scale if unit else 1)
                run.raw_units[name] = unit.base if unit else metric["unit"]
                if name in _COUNTERS:
                    record.counters[_COUNTERS[name]] = value
            if {"dram_read_bytes", "dram_write_bytes"} <= record.counters.keys():
                record.counters["dram_bytes"] = record.counters["dram_read_bytes"] + record.counters["dram_write_bytes"]
            run.kernels.append(record)
        runs.append(run)
    return runs
