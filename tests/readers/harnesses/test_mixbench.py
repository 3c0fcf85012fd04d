import pytest
from pytest import approx

from reportgen.model.errors import InputError
from tests.readers.fixture_runs import FixtureRuns, left_out


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("mixbench-text", tmp_path)


def test_each_type_is_a_series_and_only_floats_are_roofline_points(read):
    run = read("two-types.log")
    assert [tuple(one.parameters.values()) for one in run.benchmarks] == [
        *(("single precision", n) for n in (0, 8, 64)),
        *(("integer", n) for n in (0, 8)),
    ]
    assert [(p.intensity, p.flop_per_s.median, p.precision) for p in run.points][-1] == (32.25, 6.45e12, "fp32")
    assert len(run.points) == 3
    assert list(left_out(run).values()) == [1]
    assert (run.device, [roof.value for roof in run.roofs]) == ("Synthetic GPU A", [8e12, 5e11])


def test_a_rounded_time_is_refined_from_the_bandwidth(read):
    run = read("two-types.log", "0.25, 1700.00, 400.00", "0.25, 1717.00, 404.00")
    first, second, _ = (one.metrics["time"].median for one in run.benchmarks[:3])
    assert (first, first / second) == (approx(0.25e-3, rel=0.01), approx(1.01))


def test_a_log_that_was_cut_is_refused_or_flagged(read):
    text = read.text("two-types.log")
    with pytest.raises(InputError, match=r"line 12: .* cut short"):
        read("two-types.log", text=text[: text.index("6450")])
    assert "no closing rule" in read("two-types.log", text=text[: text.index("           64,")]).warnings[0]
