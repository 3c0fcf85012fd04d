import pytest
from pytest import approx

from tests.readers.fixture_runs import FixtureRuns


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("benchmark-list-json", tmp_path)


def test_units_give_the_metric_and_ranges_the_spread(read):
    run = read("ranges.json")
    parse, render, heap = (one.metrics for one in run.benchmarks)
    assert (parse["time"].median, parse["time"].stddev) == approx((200e-9, 10e-9))
    assert (render["throughput"].better, render["throughput"].stddev) == ("higher", approx(100))
    assert (heap["value"].unit, heap["value"].better) == ("allocs", None)
    assert '"allocs"' in run.warnings[0]
