import pytest

from reportgen.model.errors import InputError
from reportgen.validation import BULK_RECORDS, BULK_VALUES, Schema


@pytest.mark.parametrize("good_rows", [0, BULK_VALUES])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"real_time": 1}, ': found no "name", which is required.'),
        ({"name": "a", "real_time": "1"}, '.real_time: found "1", expected a number or null.'),
        ({"name": "a", "real_time": -1}, ".real_time: found -1, expected at least 0."),
        ([1, 2], ": found a list of 2, expected an object."),
    ],
)
def test_an_error_is_worded_alike_in_a_small_and_a_bulk_document(good_rows, row, message):
    rows = [{"name": "a", "real_time": 1}] * good_rows
    schema = Schema("google-benchmark-json", fix="Try again.")
    schema.check({"benchmarks": rows})
    with pytest.raises(InputError) as raised:
        schema.check({"benchmarks": [*rows, row]})
    assert str(raised.value) == f"benchmarks[{good_rows}]{message}\n  Try again."


def test_records_are_still_checked_once_they_count_as_bulk():
    schema = Schema("google-benchmark-json", "row")
    for _ in range(BULK_RECORDS + 1):
        schema.check({"name": "a", "real_time": 1})
    with pytest.raises(InputError, match="line 9, real_time: found -1"):
        schema.check({"name": "a", "real_time": -1}, "line 9")
