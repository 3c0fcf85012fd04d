import pytest

from reportgen.model.errors import InputError
from tests.readers.fixture_runs import FixtureRuns, totals

BLUR, SCALE = "blur(float*, int)", "scale(float*)"


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("rocprof-counters", tmp_path)


def test_rows_join_by_dispatch_in_launch_order(read):
    run = read("v3.csv")
    assert totals(run) == [(BLUR, 1, 3000), (SCALE, 1, 500)]
    assert [kernel.counters["dram_bytes"] for kernel in run.kernels] == [8192, 1024]
    assert run.raw_units["FETCH_SIZE"] == "KiB"


def test_hardware_instances_are_summed(read):
    run = read("v3-instances.csv")
    assert (totals(run), run.warnings) == ([(BLUR, 1, None)], [])
    assert run.kernels[0].counters["l2_hit_rate"] == 0.75


@pytest.mark.parametrize("second_process", ["pass-b", "pass-a"])
def test_passes_over_one_launch_are_one_launch(read, second_process):
    run = read("pmc_perf-passes.csv", "pass-b", second_process)
    assert totals(run) == [(BLUR, 1, 3000)]
    assert run.kernels[0].raw == {"SQ_WAVES": 16, "FETCH_SIZE": 6, "WRITE_SIZE": 2}


def test_processes_with_the_same_counters_have_launches_of_their_own(read):
    run = read("pmc_perf-passes.csv", "WRITE_SIZE", "FETCH_SIZE")
    assert totals(run) == [(BLUR, 1, 3000), (BLUR, 1, 3500)]


def test_a_counter_without_a_name_is_refused(read):
    with pytest.raises(InputError, match="line 4, counter"):
        read("v3.csv", '"WRITE_SIZE",2', '"",2')
