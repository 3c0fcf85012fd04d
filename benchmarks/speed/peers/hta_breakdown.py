"""Holistic Trace Analysis: load one trace, then its kernel and temporal breakdowns."""

import importlib
import json
import logging
import sys
from pathlib import Path


def main(trace: Path) -> None:
    logging.disable(logging.WARNING)
    # HTA is installed only in the environment that runs this file.
    analysis = importlib.import_module("hta.trace_analysis").TraceAnalysis(
        trace_files={0: str(trace)}, trace_dir=str(trace.parent), include_last_profiler_step=True
    )
    analysis.get_gpu_kernel_breakdown(visualize=False)
    idle_us = analysis.get_temporal_breakdown(visualize=False)["idle_time(us)"].iloc[0]
    # The breakdown lumps all but a few kernels together, so the totals come from its table of events.
    events, names = analysis.t.get_trace(0), analysis.t.symbol_table.get_sym_table()
    sums = events.loc[events["stream"] > 0, ["name", "dur"]].astype("int64").groupby("name")["dur"].agg(["size", "sum"])
    totals = {names[name]: (int(count), int(total_us) * 1000) for name, count, total_us in sums.itertuples()}
    print(json.dumps({"totals": totals, "idle_ns": int(idle_us) * 1000}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
