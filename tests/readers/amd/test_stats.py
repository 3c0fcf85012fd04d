import pytest

from reportgen.model.errors import InputError
from tests.readers.fixture_runs import FixtureRuns, regions, totals

BLUR = "blur(float*, int)"


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("rocprof-stats", tmp_path)


def test_v1_kernels_are_named_as_in_the_trace_and_barriers_are_left_out(read):
    run = read("v1.csv")
    assert totals(run) == [(BLUR, 1, 3000), ("scale", 1, 500)]
    assert (run.exclusions[0].examples, run.warnings) == (("<barrier packet>",), [])


def test_v3_has_a_spread_from_two_launches_on(read):
    blur, scale = read("v3.csv").kernels
    assert (blur.min_s, blur.max_s, blur.stddev_s) == pytest.approx((3001e-9, 4999e-9, 1412.799349e-9))
    assert scale.stddev_s is None


def test_api_calls_are_host_regions(read):
    run = read("api.csv")
    assert regions(run) == [("hipMemcpy", 2, 9_000_000), ("__hipPushCallConfiguration", 4, 1_000_000)]
    assert (run.kernels, run.warnings) == ([], [])


def test_domains_are_neither(read):
    run = read("domains.csv")
    assert (run.kernels, run.regions, run.exclusions[0].count) == ([], [], 2)


def test_the_tools_file_name_settles_names_that_users_chose(read):
    assert len(read("v3.csv", saved_as="7_marker_api_stats.csv").regions) == 2
    assert len(read("api.csv", saved_as="7_kernel_stats.csv").kernels) == 2


def test_missing_rows_are_noticed(read):
    run = read("v3.csv", text="\n".join(read.text("v3.csv").splitlines()[:2]))
    assert "94.1%" in run.warnings[0]


def test_a_row_without_calls_is_refused(read):
    with pytest.raises(InputError, match="line 2, calls"):
        read("v3.csv", ",2,8000", ",,8000")


def test_names_without_quotes_keep_their_commas(read):
    header = '"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n'
    run = read("", text=header + "stir<float, 4u>(float*, int),2,900,450,100.0\nUnknown command type,4,0,0,0.0\n")
    assert totals(run) == [("stir<float, 4u>(float*, int)", 2, 900)]
    with pytest.raises(InputError, match="more than"):
        read("", text=header + "stir(int),2,900,450,100,0\n")


def test_rows_whose_names_were_cut_alike_stay_apart(read):
    rows = "Name,Calls,TotalDurationNs\neach<128,2,900\npour,1,50\neach<128,1,70\n"
    assert [kernel.name_is_ambiguous for kernel in read("", text=rows).kernels] == [True, False, True]
    assert not any(kernel.name_is_ambiguous for kernel in read("", text=rows + rows).kernels)
