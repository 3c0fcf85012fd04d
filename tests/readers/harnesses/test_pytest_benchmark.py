import pytest

from tests.readers.fixture_runs import FixtureRuns


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("pytest-benchmark-json", tmp_path)


def test_samples_parameters_and_extra_figures(read):
    run = read("parameters.json")
    first = run.benchmarks[0]
    assert (first.family, first.parameters, first.metrics["registers"].median) == ("test_sum", {"unroll": 4}, 40)
    assert first.metrics["time"].samples == (0.001, 0.002, 0.006)
    assert (run.device, run.commit) == ("Synthetic CPU", "abcdef0123456789")
    assert "secret" not in repr(run)


def test_samples_that_were_cut_short_give_way_to_the_statistics(read):
    time = read("parameters.json", '"rounds": 3', '"rounds": 30').benchmarks[0].metrics["time"]
    assert (time.count, time.stddev, time.samples) == (30, 0.0026, ())


def test_one_name_in_two_modules_is_two_benchmarks(read):
    _, first, second = read("parameters.json").benchmarks
    assert (first.name, second.name) == ("a.py::test_io", "b.py::test_io")
    assert second.parameters == {"call": "f"}
    assert second.metrics["time"].stddev is None
