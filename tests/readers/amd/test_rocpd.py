import pytest

from reportgen.model.errors import InputError
from reportgen.model.events import LaunchShape
from tests.readers.fixture_runs import FixtureRuns, left_out, spans, totals

BLUR, SCALE = "blur(float*, int)", "scale(float*)"


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("rocpd-sqlite", tmp_path)


def test_kernels_copies_calls_and_markers(read):
    run = read("trace.sql")
    events = run.events
    assert spans(events, events.gpu) == [(BLUR, 3000), (SCALE, 500), ("MEMORY_COPY_DEVICE_TO_HOST", 300)]
    assert events.gpu.device.tolist() == [4, 4, 4]
    assert events.shapes[0] == LaunchShape((8, 4, 1), (32, 8, 1), None, 512)
    assert (spans(events, events.calls), events.calls.correlation.tolist()) == ([("hipLaunchKernel", 300)], [11])
    assert spans(events, events.ranges) == [("step", 8950)]
    assert (run.device, left_out(run)) == ("AMD Instinct MI210", {"host calls other than HIP's": 1})


def test_counters_turn_launches_into_records(read):
    counters = """
        CREATE TABLE counters_collection(guid TEXT, dispatch_id INT, counter_name TEXT, value REAL);
        INSERT INTO counters_collection VALUES ('a', 1, 'FETCH_SIZE', 6), ('a', 1, 'WRITE_SIZE', 2);"""
    run = read("trace.sql", text=read.text("trace.sql") + counters)
    assert (run.events, totals(run)) == (None, [(BLUR, 1, 3000), (SCALE, 1, 500)])
    assert [kernel.counters.get("dram_bytes") for kernel in run.kernels] == [8192, None]


def test_no_kernels_says_how_to_capture_them(read):
    assert "--kernel-trace" in read("trace.sql", text=read.text("trace.sql") + "DELETE FROM kernels;").warnings[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [("DROP TABLE kernels;", "did not finish"), ("UPDATE kernels SET end = 'late';", "view kernels, row 1, end_ns")],
)
def test_a_broken_database_is_refused(read, change, message):
    with pytest.raises(InputError, match=message):
        read("trace.sql", text=read.text("trace.sql") + change)
