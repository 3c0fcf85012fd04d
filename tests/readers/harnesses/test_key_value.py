import json

import pytest
from pytest import approx

from reportgen.model.errors import InputError
from tests.readers.fixture_runs import FixtureRuns, left_out


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("key-value-json", tmp_path)


def test_a_roof_timed_twice_keeps_the_larger_and_tells_the_drift(read):
    peak, read_roof, write_roof = read("roofline.json").roofs
    assert (peak.name, peak.value, peak.threads, peak.drift) == ("fma_peak", 100e9, 1, approx(-0.1))
    assert (read_roof.name, read_roof.auxiliary, write_roof.auxiliary) == ("read", False, True)


def test_a_rate_with_an_intensity_is_a_point_under_its_own_roofs(read):
    run = read("roofline.json")
    dram, cached = run.points
    assert (dram.name, dram.intensity, dram.memory_roof, dram.compute_roof) == ("dot", 0.25, "read", "fma_peak")
    rate = dram.flop_per_s
    assert (rate.median, rate.min, rate.stddev, rate.count) == (9e9, 8e9, approx(0.18e9), 5)
    assert (cached.level, cached.intensity, run.benchmarks) == ("l1", 0.25, [])


def test_results_that_are_no_roofline_are_benchmarks_with_their_spread(read):
    run = read("latencies.json")
    assert [one.name for one in run.benchmarks] == ["chase", "copy [cold]", "copy [warm]"]
    time = run.benchmarks[0].metrics["time"]
    assert (time.median, time.max, time.stddev, time.count) == approx((80e-9, 90e-9, 4e-9, 7))
    assert list(left_out(run).values()) == [2]


def test_an_unknown_unit_and_a_duplicate_key_are_named(read):
    assert 'Unknown units: "furlongs"' in read("latencies.json", "GB/s", "furlongs").warnings[0]
    assert "Duplicate keys" in read("latencies.json", '"segment": 2', '"segment": 1').warnings[0]


def test_a_negative_duration_is_refused(read):
    with pytest.raises(InputError, match=r'results\[1\]: "chase" holds -80'):
        read("latencies.json", '"80"', '"-80"')


def keyed(read, rates, intensities, bandwidths):
    given = ((rates, "GFLOP/s"), (intensities, "flop/B"), (bandwidths, "GB/s"))
    results = [{"key": key, "value": value, "unit": unit} for values, unit in given for key, value in values.items()]
    return read("roofline.json", text=json.dumps({"results": results}))


@pytest.mark.parametrize("suffix", ["_8t", "_t8", "_8threads", "_gflops_8t", "_8t_gflops"])
def test_thread_counts_and_units_in_keys(read, suffix):
    run = keyed(read, {f"peak{suffix}": 90, f"spmv{suffix}": 3}, {"spmv_ai": 0.25}, {})
    assert [(point.name, point.threads, point.compute_roof) for point in run.points] == [("spmv", 8, "peak")]


def test_a_kernels_own_bandwidth_is_no_roof(read):
    run = keyed(read, {"peak": 90, "axpy": 3}, {"axpy_ai": 0.25}, {"axpy_bw": 12, "dram_bw": 20})
    assert [roof.name for roof in run.roofs] == ["peak", "dram"]


def test_a_point_is_judged_by_the_peak_of_its_precision(read):
    rates = {"peak_fp32": 100, "peak_fp64": 50, "gemm_double": 45, "fft": 10}
    run = keyed(read, rates, {"gemm_double_ai": 50, "fft_ai": 2}, {})
    assert [point.compute_roof for point in run.points] == ["peak_fp64", None]
    assert not any(roof.auxiliary for roof in run.roofs)
