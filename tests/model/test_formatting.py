import pytest

from reportgen.model.formatting import counted, listed, percent, quantity, signed_percent


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (349_102_336, "B", "349 MB"),
        (62.8e-6, "s", "62.8 µs"),
        (0.00099996, "s", "1.00 ms"),
        (1024, "count", "1,024"),
        (1.89e12, "B/s", "1.89 TB/s"),
        (None, "s", "unknown"),
    ],
)
def test_quantities(value, unit, text):
    assert quantity(value, unit) == text


def test_a_small_share_is_not_zero_and_zero_has_no_minus():
    assert percent(0.0001) == "<0.1%"
    assert signed_percent(-0.00001) == "+0.0%"


def test_words():
    assert (counted(1, "launch"), counted(2000, "launch")) == ("1 launch", "2,000 launches")
    assert listed(list("abcdef")) == "a, b, c and 3 more"
