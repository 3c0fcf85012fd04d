"""`make bench` takes minutes, so its generators and its instruments are tested here at a small size."""

import json
import sys

import pytest

import reportgen
from benchmarks.speed import tables, traces, workload
from benchmarks.speed.figures import Figure, require_equal
from benchmarks.speed.processes import BenchError, timed
from benchmarks.speed.workspace import HERE

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
WRITERS = [
    traces.write_pytorch,
    traces.write_nsys_sqlite,
    traces.write_nsys_csv,
    traces.write_rocprof_csv,
    traces.write_nvprof_csv,
]


def run_of(write, path, count):
    write(path, count)
    (run,) = reportgen.analyze(reportgen.load(path)).runs
    return run


@pytest.mark.parametrize("write", WRITERS)
def test_each_trace_holds_the_workload(write, tmp_path):
    run, spans = run_of(write, tmp_path / "trace", 300), workload.spans(300)
    assert {k.name: (k.launches, round(k.total_s * 1e9)) for k in run.kernels} == workload.totals(spans)
    (split,) = run.time_splits
    assert round((split.host_wait_s + split.gap_s + split.unattributed_idle_s) * 1e9) == workload.idle_ns(spans)


def test_the_wide_inputs_hold_what_their_rows_are_named_for(tmp_path):
    kernels = run_of(tables.write_ncu_csv, tmp_path / "kernels", 20).kernels
    assert sum(bool(kernel.stalls and kernel.limiter and kernel.intensity) for kernel in kernels) == 20
    assert len(run_of(tables.write_google_benchmark, tmp_path / "benchmarks", 30).benchmarks) == 30


@needs_linux
@pytest.mark.parametrize("way", ["rows", "columns"])
def test_the_bare_sql_read_finds_the_same_totals(way, tmp_path):
    traces.write_nsys_sqlite(tmp_path / "trace", 100)
    found = json.loads(timed([sys.executable, HERE / "peers" / "bare_sql.py", way, tmp_path / "trace"]).stdout)
    assert {name: tuple(total) for name, total in found["totals"].items()} == workload.totals(workload.spans(100))


@needs_linux
def test_a_process_that_fails_is_not_timed():
    with pytest.raises(BenchError, match="no luck"):
        timed([sys.executable, "-c", "raise SystemExit('no luck')"])


def test_a_difference_is_named():
    with pytest.raises(BenchError, match="totals, b: found 3, expected 2"):
        require_equal("totals", {"a": 1, "b": 3}, {"a": 1, "b": 2})


@pytest.mark.parametrize(("lead", "verdict"), [(14.9, "**no**"), (15, "must, not aim"), (25, "aim")])
def test_a_figure_is_judged_by_both_targets(lead, verdict):
    assert Figure("work", "", "", lead, "{}×", 15, 25, higher_is_better=True).row().endswith(f"| {verdict} |")
    assert Figure("work", "", "", 375 / lead, "{}×", 25, 15).row().endswith(f"| {verdict} |")
