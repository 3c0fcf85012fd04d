import csv
import io

import pytest

from reportgen.model.errors import InputError
from tests.readers.fixture_runs import FixtureRuns, left_out, totals

BLUR, SCALE = "blur(float*, int)", "scale(float*)"


@pytest.fixture
def read(tmp_path):
    return FixtureRuns("nvvp-csv", tmp_path)


@pytest.mark.parametrize("first_header", ["Name,", "ame,", ","])
def test_launches_come_in_time_order_whatever_the_first_header(read, first_header):
    run = read("details.csv", "Name,", first_header)
    assert totals(run) == [(BLUR, 1, 4000), (SCALE, 1, 1000)]
    assert left_out(run) == {"copies and memsets": 1}


def test_labels_map_onto_the_catalogue(read):
    blur = read("details.csv").kernels[0]
    assert blur.counters == pytest.approx(
        {
            "flop_fp32": 100 + 200 + 2 * 1000,
            "dram_read_bytes": 2e9 * 4e-6,
            "dram_write_bytes": 3200,
            "dram_bytes": 11_200,
            "dram_level": 5,
            "registers": 24,
            "shared_memory_bytes": 2560,
        }
    )
    assert blur.stalls == {"memory_dependency": 0.625, "sync": 0.125}
    assert (blur.grid, blur.block, blur.raw["Issue Slots"]) == ((8, 4, 1), (32, 8, 1), 99)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("62.5", "162.5", "line 4.*at most 100.5"), (",Mid (5),99", "", "line 4.*19 cells"), ("n(ns)", "n(B)", "a time")],
)
def test_a_bad_row_is_named(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read("details.csv", old, new)


def test_columns_may_be_moved_or_added(read):
    table = list(csv.reader(read.text("details.csv").splitlines()))
    edited = io.StringIO()
    csv.writer(edited).writerows(
        [*row[::-1], "checked twice" if number else "Remarks"] for number, row in enumerate(table)
    )
    run = read("details.csv", text=edited.getvalue())
    assert totals(run) == [(BLUR, 1, 4000), (SCALE, 1, 1000)]
    assert run.kernels[0].raw["Remarks"] == "checked twice"
