import pytest

from reportgen.model.units import better_for, parse_unit


@pytest.mark.parametrize(
    ("text", "base", "scale", "better"),
    [
        ("µs", "s", 1e-6, "lower"),
        ("Milliseconds", "s", 1e-3, "lower"),
        ("nsecond", "s", 1e-9, "lower"),
        ("Mbyte", "B", 1e6, None),
        ("KiB", "B", 1024, None),
        ("Gbyte/second", "B/s", 1e9, "higher"),
        ("GBps", "B/s", 1e9, "higher"),
        ("GBs", "B/s", 1e9, "higher"),
        ("MB/ms", "B/s", 1e9, "higher"),
        ("Gbps", "Gb/s", 1, "higher"),
        ("Gb/s", "Gb/s", 1, "higher"),
        ("TFLOPS", "FLOP/s", 1e12, "higher"),
        ("GFLOP", "FLOP", 1e9, None),
        ("flop/B", "FLOP/B", 1, None),
        ("cycle/nsecond", "Hz", 1e9, None),
        ("%", "fraction", 0.01, None),
    ],
)
def test_a_spelling_gives_its_base_scale_and_direction(text, base, scale, better):
    assert parse_unit(text) == (base, pytest.approx(scale))
    assert better_for(base) == better


@pytest.mark.parametrize("text", ["", "jit", "native", "GB/", "GB/week", "m"])
def test_anything_else_is_no_unit(text):
    assert parse_unit(text) is None
