"""A bare read of the columns that reportgen reads from an Nsight Systems export, and each kernel's total.

    bare_sql.py rows|columns FILE

`rows` fetches tuples. `columns` has SQLite join each column into a text, which NumPy parses.
"""

import gc
import json
import os
import sqlite3
import sys

KERNEL_COLUMNS = (
    "start", "end", "demangledName", "deviceId", "streamId", "correlationId", "globalPid", "graphNodeId",
    "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
    "registersPerThread", "staticSharedMemory", "dynamicSharedMemory",
)  # fmt: skip
CALL_COLUMNS = ("start", "end", "nameId", "correlationId", "globalTid")
TABLES = {"CUPTI_ACTIVITY_KIND_KERNEL": KERNEL_COLUMNS, "CUPTI_ACTIVITY_KIND_RUNTIME": CALL_COLUMNS}


def by_rows(database: sqlite3.Connection) -> dict[int, tuple[int, int]]:
    kernels, _calls = (
        database.execute(f"SELECT {', '.join(columns)} FROM {table}").fetchall() for table, columns in TABLES.items()
    )
    totals: dict[int, tuple[int, int]] = {}
    for row in kernels:
        count, total_ns = totals.get(row[2], (0, 0))
        totals[row[2]] = (count + 1, total_ns + row[1] - row[0])
    return totals


def by_columns(database: sqlite3.Connection) -> dict[int, tuple[int, int]]:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import numpy as np

    kernels, _calls = (
        [
            np.fromstring(text or "", dtype=np.int64, sep=",")
            for text in database.execute(
                f"SELECT {', '.join(f'group_concat({column})' for column in columns)} FROM {table}"
            ).fetchone()
        ]
        for table, columns in TABLES.items()
    )
    start_ns, end_ns, name = kernels[:3]
    counts, totals_ns = np.bincount(name), np.bincount(name, end_ns - start_ns)
    return {key: (int(counts[key]), int(totals_ns[key])) for key in np.flatnonzero(counts).tolist()}


def main(way: str, path: str) -> None:
    gc.disable()
    database = sqlite3.connect(path)
    totals = {"rows": by_rows, "columns": by_columns}[way](database)
    names = dict(database.execute("SELECT id, value FROM StringIds"))
    print(json.dumps({"totals": {names[key]: total for key, total in totals.items()}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
