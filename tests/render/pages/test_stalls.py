import pytest

from reportgen.model.report import Report
from reportgen.model.results.kernels import Stall
from reportgen.model.results.remarks import Finding
from tests.builders import kernel, run
from tests.render.traces import built, saved

WHOLE = {"long_scoreboard": 0.5, "wait": 0.2, "selected": 0.2, "imc_miss": 0.1}


def stalled(name, shares, **fields):
    return kernel(name, stalls=tuple(Stall(reason=reason, share=share) for reason, share in shares.items()), **fields)


def page(*runs, findings=()):
    return built("stalls", Report(title="Synthetic", runs=runs, findings=findings))


def test_reasons_come_with_their_meaning_and_advice():
    variables = page(run(kernels=(stalled("a", WHOLE),), stall_basis="warp samples"))
    (entry,) = variables["entries"]
    bars = [(bar.name, bar.value) for bar in entry["chart"].marks]
    assert bars == [("Long scoreboard", 0.5), ("Wait", 0.2), ("Selected", 0.2), ("Constant cache miss", 0.1)]
    assert entry["chart"].x.label == "Share of warp samples"
    rows = saved(entry["chart"].table)
    assert "memory" in rows[0]["Meaning"]
    assert [bool(row["What to try"]) for row in rows] == [True, True, False, True]
    assert (entry["caveats"], variables["groups"]) == ([], None)


def test_different_tools_meet_in_common_groups():
    new = run("new", kernels=(stalled("a", WHOLE),), stall_basis="warp samples")
    old = run("old", kernels=(stalled("b", {"not_selected": 0.7, "memory_dependency": 0.3}),))
    chart = page(new, old)["groups"]
    assert [bar.name for bar in chart.marks] == ["a · new", "b · old"]
    assert [(bar.parts[0].series, bar.parts[0].value) for bar in chart.marks] == [
        ("Memory wait", pytest.approx(0.6)),
        ("Memory wait", 0.3),
    ]
    assert "only roughly" in chart.note
    assert [row["Largest stall"] for row in saved(chart.table)] == ["Long scoreboard", "Data request"]


def test_a_partial_set_is_not_rescaled():
    variables = page(run(kernels=(stalled("a", {"long_scoreboard": 0.3, "wait": 0.1}), stalled("b", WHOLE))))
    partial, whole = variables["groups"].marks
    assert [part.value for part in partial.parts] == [0.3, 0.1]
    assert (partial.label, whole.label.strip()) == ("partial: 40%", "")
    assert saved(variables["groups"].table)[0]["Not stalled (fraction)"] == ""
    assert "add up to 40.0%" in variables["entries"][0]["caveats"][0]


def test_shares_above_the_whole_are_called_rough_and_stay_in_view():
    variables = page(run(kernels=(stalled("a", {"long_scoreboard": 0.9, "wait": 0.4}), stalled("b", WHOLE))))
    assert "130.0%" in variables["entries"][0]["caveats"][0]
    assert variables["groups"].x.end == pytest.approx(1.3)


def test_of_many_kernels_the_largest_and_those_of_findings_get_entries():
    kernels = tuple(stalled(f"k{n}", WHOLE, share=0.2 if n < 4 else 0.005) for n in range(40))
    finding = Finding(text="", basis="measured", samples="", page="stalls", subject="kernel-k30")
    variables = page(run(kernels=kernels), findings=(finding,))
    assert [entry["kernel"].name for entry in variables["entries"]] == ["k0", "k1", "k2", "k3", "k30"]
    chart = variables["groups"]
    assert (len(chart.marks), len(saved(chart.table))) == (12, 40)
    assert "12 largest of 40" in chart.note
    assert [chart.table.rows[n][0].href for n in (3, 4)] == ["#kernel-k3", "kernels.html#kernel-k4"]
