import pytest

from reportgen.model.errors import InputError
from reportgen.model.events import LaunchShape
from tests.readers.fixture_runs import FixtureRuns, left_out, spans


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("nvprof-sqlite", tmp_path)


def test_both_kernel_tables_are_read_to_the_nanosecond(read):
    run = read("timeline.sql")
    events = run.events
    assert spans(events, events.gpu) == [("_Z4blurPfi", 20_001), ("_Z5scalePf", 5_000), ("[CUDA memcpy HtoD]", 3_000)]
    assert events.shapes[0] == LaunchShape((8, 4, 1), (32, 8, 1), 24, 2560)
    assert run.device == "Tesla T4"
    assert left_out(run) == {"records that nvprof could not time": 1, "NVTX marks, and ranges that never end": 1}


def test_a_range_shares_its_thread_with_calls_whose_thread_id_is_signed(read):
    events = read("timeline.sql").events
    assert spans(events, events.calls) == [("cudaLaunchKernel", 4_000)]
    assert spans(events, events.ranges) == [("step", 45_500)]
    assert events.calls.thread.tolist() == events.ranges.thread.tolist()


def test_nameless_metrics_are_counted_and_their_export_is_advised(read):
    metrics = "CREATE TABLE CUPTI_ACTIVITY_KIND_METRIC AS SELECT 1 AS _id_;"
    run = read("timeline.sql", text=read.text("timeline.sql") + metrics)
    assert "--import-profile" in run.warnings[0]


def test_a_kernel_that_ends_before_it_starts_is_named(read):
    with pytest.raises(InputError, match="CONCURRENT_KERNEL, row 1"):
        read("timeline.sql", "1600000000000030002", "1600000000000000002")
