"""The metrics behind the labels of Nsight Compute's sections, from its 2019 releases on."""

from __future__ import annotations

import re

ELAPSED = ".avg.pct_of_peak_sustained_elapsed"
ACTIVE = ".avg.pct_of_peak_sustained_active"

_SPELLINGS: dict[str, tuple[str, ...]] = {
    "gpu__time_duration.sum": ("duration",),
    "gpc__cycles_elapsed.max": ("elapsed cycles", "cycles"),
    "gpc__cycles_elapsed.avg.per_second": ("sm frequency",),
    "dram__cycles_elapsed.avg.per_second": ("dram frequency", "memory frequency"),
    "lts__cycles_elapsed.avg.per_second": ("l2 cache frequency",),
    "l1tex__cycles_elapsed.avg.per_second": ("l1/tex cache frequency",),
    f"sm__throughput{ELAPSED}": ("compute (sm) throughput", "compute (sm) [%]", "sm [%]", "compute throughput"),
    f"gpu__compute_memory_throughput{ELAPSED}": ("memory [%]",),
    f"gpu__dram_throughput{ELAPSED}": ("dram throughput", "sol dram", "sol fb"),
    f"lts__throughput{ELAPSED}": ("l2 cache throughput", "sol l2 cache", "sol l2"),
    f"l1tex__throughput{ACTIVE}": ("l1/tex cache throughput", "sol l1/tex cache", "sol tex"),
    f"sm__inst_issued{ACTIVE}": ("issue slots busy",),
    f"smsp__issue_active{ACTIVE}": ("one or more eligible",),
    f"sm__pipe_fma_cycles_active{ACTIVE}": ("fma",),
    f"sm__pipe_fp64_cycles_active{ACTIVE}": ("fp64",),
    f"sm__inst_executed_pipe_fp16{ACTIVE}": ("fp16",),
    f"sm__pipe_tensor_cycles_active{ACTIVE}": ("tensor (all)",),
    f"sm__inst_executed_pipe_lsu{ACTIVE}": ("lsu",),
    f"sm__warps_active{ACTIVE}": ("achieved occupancy",),
    "sm__maximum_warps_per_active_cycle_pct": ("theoretical occupancy",),
    "dram__bytes.sum.per_second": ("dram bandwidth",),
    "dram__bytes.sum.peak_sustained": ("theoretical dram bytes accessible",),
    "lts__lts2xbar_cycles_active.sum.per_second": ("l2 active writeback cycles per second",),
    "lts__lts2xbar_cycles_active.sum.peak_sustained": ("l2 peak writeback cycles",),
    "l1tex__lsu_writeback_active_mem_lg.sum.per_second": ("l1/tex active local/global writeback cycles per second",),
    "l1tex__lsu_writeback_active_mem_lg.sum.peak_sustained": ("l1/tex peak local/global writeback cycles",),
    "l1tex__t_sector_hit_rate.pct": ("l1/tex hit rate", "l1 hit rate"),
    "lts__t_sector_hit_rate.pct": ("l2 hit rate",),
    "launch__registers_per_thread": ("registers per thread", "# registers"),
    "launch__shared_mem_per_block": ("shared memory per block",),
    "launch__shared_mem_per_block_static": ("static shared memory per block",),
    "launch__shared_mem_per_block_dynamic": ("dynamic shared memory per block",),
    "launch__shared_mem_per_block_driver": ("driver shared memory per block",),
    "launch__waves_per_multiprocessor": ("waves per sm",),
    "launch__grid_size": ("grid size",),
    "launch__block_size": ("block size",),
    "launch__sm_count": ("# sms",),
    "device__attribute_display_name": ("device name",),
    "smsp__average_warp_latency_per_inst_issued.ratio": ("warp cycles per issued instruction",),
    "smsp__thread_inst_executed_per_inst_executed.ratio": ("avg. active threads per warp",),
}
_METRICS = {label: metric for metric, labels in _SPELLINGS.items() for label in labels}
_NAMED = re.compile(r"\((\w+__[\w.]+)\)$")
_STALL = re.compile(r"stall ([a-z ]+)|(selected)")
_OPERATIONS = re.compile(r"(theoretical )?predicated-on (\w+) thread instructions executed(?: per cycle)?")


def metric_for(label: str, base_unit: str) -> str | None:
    """The metric that a label in lower case stands for. Where a label has two meanings, its unit tells which."""
    if named := _NAMED.search(label):
        return named[1]
    if label == "memory throughput":
        return _METRICS["memory [%]" if base_unit in ("fraction", "") else "dram bandwidth"]
    if (stall := _STALL.fullmatch(label)) and base_unit != "fraction":
        return f"smsp__average_warps_issue_stalled_{(stall[1] or stall[2]).replace(' ', '_')}_per_issue_active.ratio"
    # The same labels, with another unit, also stand for multiples of these rates.
    if (operations := _OPERATIONS.fullmatch(label)) and base_unit == "inst/cycle":
        rollup = "peak_sustained" if operations[1] else "per_cycle_elapsed"
        return f"smsp__sass_thread_inst_executed_op_{operations[2]}_pred_on.sum.{rollup}"
    return _METRICS.get(label)
