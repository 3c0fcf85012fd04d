import pytest

from tests.readers.fixture_runs import FixtureRuns, left_out


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("rocprof-side-file", tmp_path)


def test_only_the_gpu_model_is_kept(read):
    assert read("agent_info.csv").device == "AMD Instinct MI210"
    run = read("sysinfo.csv")
    assert run.device == "MI210"
    assert "private-host" not in repr(run)


def test_a_shifted_row_cannot_leak_the_host_name(read):
    assert read("sysinfo.csv", "/app,", "/app 1,2,").device is None


def test_copies_are_counted(read):
    assert sum(left_out(read("memory_copy_trace.csv")).values()) == 1


def test_counters_that_name_no_kernel_are_counted_and_left_out(tmp_path):
    run = FixtureRuns("rocprof-side-file", tmp_path)("", text="Dispatch_Id,Counter_Name,Counter_Value\n1,SQ_WAVES,64\n")
    assert [(each.reason, each.count) for each in run.exclusions] == [("counter readings that name no kernel", 1)]
