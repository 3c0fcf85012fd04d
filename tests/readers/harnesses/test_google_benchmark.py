import pytest
from pytest import approx

from reportgen.model.errors import InputError
from tests.readers.fixture_runs import FixtureRuns, left_out


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("google-benchmark-json", tmp_path)


def test_repetitions_are_the_samples_and_aggregates_add_nothing(read):
    dot, copy = read("repetitions.json").benchmarks
    time = dot.metrics["time"]
    assert (dot.name, dot.family, dot.parameters) == ("BM_dot/unroll:1", "BM_dot", {"unroll": 1})
    assert (time.count, time.median, time.mean) == (3, approx(100e-9), approx(110e-9))
    assert copy.metrics["time"].median == approx(2.5e-3)


def test_a_name_gives_its_arguments_but_not_its_options(read):
    copy = read("repetitions.json").benchmarks[1]
    assert (copy.family, copy.parameters) == ("BM_copy/fast", {"arg1": 64, "threads": 2})


def test_counters_are_kept_unless_they_are_never_finite(read):
    dot, copy = read("repetitions.json").benchmarks
    assert list(dot.metrics) == ["time", "cpu_time", "registers"]
    rate = copy.metrics["bytes_per_second"]
    assert (rate.median, rate.unit, rate.better) == (4e9, "B/s", "higher")


def test_failed_skipped_and_fitted_rows_are_counted_and_never_win(read):
    run = read("repetitions.json")
    assert list(left_out(run).values()) == [1, 1, 1]
    assert "BM_broken (no device)" in run.warnings[0]
    assert "frequency scaling" in run.warnings[-1]
    assert "secret" not in repr(run)


def test_old_aggregates_are_known_by_their_suffix_and_siblings(read):
    scan, mean = read("old-aggregates.json").benchmarks
    time = scan.metrics["time"]
    assert (scan.name, mean.name) == ("BM_scan/8", "BM_mean")
    assert (time.median, time.mean, time.stddev) == approx((10e-6, 12e-6, 3e-6))
    assert time.count is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"real_time": 7', '"real_time": -7', r"benchmarks\[3\].real_time: found -7, expected at least 0"),
        ('7, "time_unit": "us"', '7, "time_unit": "weeks"', 'found "weeks", expected one of: "ns"'),
        ('"real_time": 7', '"real_time": 7, "real_time": 8', 'line 7: the key "real_time" comes twice'),
    ],
)
def test_a_bad_row_is_named(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read("old-aggregates.json", old, new)


def test_the_clock_is_no_part_of_a_family(read):
    dot = read("repetitions.json", "BM_dot/unroll:1", "BM_dot/unroll:1/manual_time").benchmarks[0]
    assert (dot.name, dot.family) == ("BM_dot/unroll:1/manual_time", "BM_dot")
