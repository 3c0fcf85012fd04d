import pytest

from tests.readers.fixture_runs import FixtureRuns, regions


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("rocprof-api-trace", tmp_path)


def test_a_range_nested_in_its_namesake_counts_once_per_thread(read):
    run = read("calls.csv")
    assert regions(run) == [("solve", 3, 8000 + 1000), ("hipLaunchKernel", 1, 300)]
    assert run.regions[0].threads == 2
