"""One generated sweep gives one answer, whatever its format, units, row order and names."""

import csv
import io
import json
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx, mark

import reportgen

FACTORS = (1, 2, 4, 8, 16)
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
NAMES = ("scale", "naïve sum", "</script>", "{{x}}", "$$x$$", "=a+b", "a|b", "@name", 'say "a,b"')


class Row(NamedTuple):
    unroll: int
    unit: str
    samples_s: list[float]

    @property
    def samples(self):
        return [sample * PER_SECOND[self.unit] for sample in self.samples_s]


def as_table(name, rows):
    text = io.StringIO()
    lines = [(name, row.unroll, sample, row.unit) for row in rows for sample in row.samples]
    csv.writer(text).writerows([("kernel", "unroll", "time", "unit"), *lines])
    return text.getvalue()


def as_google(name, rows):
    name = name.replace("/", "")
    items = [
        {"name": f"{name}/unroll:{row.unroll}", "real_time": sample, "time_unit": row.unit}
        for row in rows
        for sample in row.samples
    ]
    return json.dumps({"context": {"mhz_per_cpu": 1}, "benchmarks": items})


def as_pytest(name, rows):
    items = [
        {"name": f"{name}[{row.unroll}]", "params": {"unroll": row.unroll}, "stats": {"mean": 1, "data": row.samples_s}}
        for row in rows
    ]
    return json.dumps({"machine_info": {}, "commit_info": {}, "benchmarks": items})


def as_hyperfine(name, rows):
    items = [
        {"command": f"{name} {r.unroll}", "parameters": {"unroll": f"{r.unroll}"}, "times": r.samples_s}
        | {"mean": 1, "stddev": 0}
        for r in rows
    ]
    return json.dumps({"results": items})


def as_own(name, rows):
    items = [
        {"name": name, "parameters": {"unroll": r.unroll}, "metrics": {"time": {"unit": r.unit, "samples": r.samples}}}
        for r in rows
    ]
    return json.dumps({"reportgen_input": 1, "runs": [{"benchmarks": items}]})


@mark.parametrize("write", [as_table, as_google, as_pytest, as_hyperfine, as_own])
@settings(max_examples=15)
@given(
    best=st.sampled_from(FACTORS[1:-1]),
    order=st.permutations(FACTORS),
    units=st.lists(st.sampled_from(sorted(PER_SECOND)), min_size=5, max_size=5),
    name=st.sampled_from(NAMES),
    fastest_s=st.sampled_from((3e-8, 2.5e-4, 7.0)),
)
def test_the_best_factor_and_the_curve_are_those_generated(tmp_path, write, best, order, units, name, fastest_s):
    # Each doubling away from the best factor costs half of its time.
    times_s = {unroll: fastest_s * (1 + abs(unroll.bit_length() - best.bit_length()) / 2) for unroll in FACTORS}
    rows = [
        Row(unroll, unit, [times_s[unroll] * noise for noise in (1.01, 1, 0.99)])
        for unroll, unit in zip(order, units, strict=True)
    ]
    (tmp_path / "input").write_text(write(name, rows), "utf-8")
    (sweep,) = reportgen.analyze(reportgen.load(tmp_path / "input")).sweeps
    (series,) = sweep.series
    assert (sweep.parameter, sweep.work, series.best_x) == ("unroll", "fixed", best)
    assert {point.x: point.y for point in series.points} == approx(times_s, rel=1e-9, abs=0)
