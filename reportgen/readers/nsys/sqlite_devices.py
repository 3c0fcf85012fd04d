"""Which GPU an export's device ids stand for."""

from __future__ import annotations

import sqlite3

from reportgen.readers.nsys.sqlite_columns import present_columns


def physical_ids(database: sqlite3.Connection) -> dict[tuple[int, int], int]:
    """The machine's own number for each (pid, CUDA device id).

    Under CUDA_VISIBLE_DEVICES every process calls its GPU device 0, which would stack them all on one.
    """
    for table in ("TARGET_INFO_CUDA_DEVICE", "TARGET_INFO_CUDA_GPU"):
        if {"pid", "cudaid", "gpuid"} <= present_columns(database, table):
            rows = database.execute(f"SELECT pid, cudaId, gpuId FROM {table}")
            return {(pid, cuda_id): gpu_id for pid, cuda_id, gpu_id in rows if isinstance(gpu_id, int)}
    return {}


def device_name(database: sqlite3.Connection, used: set[int]) -> str | None:
    """The name of the GPUs that did the work. The export lists every GPU of the machine."""
    for table, key in (("TARGET_INFO_GPU", "id"), ("TARGET_INFO_CUDA_GPU", "deviceid"), ("TARGET_INFO_CUDA_GPU", "id")):
        if {key, "name"} <= present_columns(database, table):
            rows = database.execute(f"SELECT {key}, name FROM {table} WHERE typeof(name) = 'text' AND name != ''")
            named: dict[int, str] = dict(rows)
            if used and used <= named.keys():
                return " + ".join(sorted({named[device] for device in used}))
            models = set(named.values())
            return models.pop() if len(models) == 1 else None
    return None
