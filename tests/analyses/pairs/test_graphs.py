import pytest
from pytest import approx

from tests.captures import US, Trace, both, events, offers, report_of, said

CHAIN = [("load", 10), ("twist", 20), ("store", 30)]


def test_a_graph_is_paired_by_its_kernels_across_files(tmp_path):
    report = report_of(tmp_path, {"a.json": Trace().eager(CHAIN, 7, gap=40), "b.json": Trace().graph(CHAIN, 9, 3)})
    (pair,) = report.graphs
    assert both(pair, "period_s") == approx((180 * US, 63 * US))
    assert both(pair, "span_s") == approx((140 * US, 60 * US))
    assert both(pair, "idle_between_s") == approx((40 * US, 3 * US))
    assert both(pair, "launch_calls_s") == approx((3 * US, 1 * US))
    assert pair.basis == "measured"
    assert "shortens the period of the 3-kernel sequence by 65.0%" in said(report, "graphs")
    assert "from 67% to 5%" in said(report, "graphs")


def test_one_capture_can_hold_both_phases(tmp_path):
    (pair,) = report_of(tmp_path, {"t.json": Trace().eager(CHAIN, 5).graph(CHAIN, 6, 9)}).graphs
    assert (pair.baseline.phase, pair.candidate.phase) == ("eager", "graph")
    assert both(pair, "period_s") == approx((66 * US, 69 * US))


def test_a_graph_of_a_whole_loop_is_judged_per_iteration(tmp_path):
    files = {"a.json": Trace().eager(CHAIN, 20), "b.json": Trace().graph(CHAIN * 10, 4, 10)}
    (pair,) = report_of(tmp_path, files).graphs
    assert both(pair, "period_s") == approx((66 * US, 61 * US))
    assert both(pair, "span_s") == (None, None)
    assert any("holds 10 eager iterations" in caveat for caveat in pair.caveats)


@pytest.mark.parametrize(
    "graph",
    [
        Trace().graph([("other", 10), ("kernels", 50)], 5),
        Trace().graph(CHAIN, 5, blocks=4096),
        Trace().graph([(name, 3 * time) for name, time in CHAIN], 5),
        Trace("Another GPU").graph(CHAIN, 5),
    ],
    ids=["kernels", "grids", "times", "device"],
)
def test_other_work_is_not_paired(tmp_path, graph):
    assert report_of(tmp_path, {"a.json": Trace().eager(CHAIN, 5), "b.json": graph}).graphs == ()


def test_whole_graphs_pair_by_busy_time_and_inherit_the_fusion(tmp_path):
    captures = {
        "w": events([(None, 21)], 4, gap=3),
        "x": events(CHAIN, 4, gap=100),
        "y": events([("merged", 20)], 4, gap=100),
        "z": events([(None, 58)], 4, gap=3),
    }
    report = report_of(tmp_path, {"t.json": captures})
    assert sorted(both(pair, "period_s") for pair in report.graphs) == [
        approx((120 * US, 24 * US)),
        approx((360 * US, 61 * US)),
    ]
    assert {pair.basis for pair in report.graphs} == {"inferred"}
    assert [pair.metrics["idle_within_s"].candidate for pair in report.graphs] == [None, None]
    assert approx((61 * US, 24 * US)) in [both(pair, "period_s") for pair in report.fusion]


def test_a_whole_graph_with_two_likely_partners_is_only_offered(tmp_path):
    captures = {"x": events([("one", 50)], 4), "y": events([("two", 70)], 4), "z": events([(None, 52)], 4)}
    report = report_of(tmp_path, {"t.json": captures})
    assert report.graphs == ()
    assert "Another run lasts about as long" in offers(report)[0].evidence
    assert len(report_of(tmp_path, {}, offers(report)[0].config).graphs) == 1


def test_events_from_before_the_capture_are_left_out_and_counted(tmp_path):
    early = {"start": -250_000_000, "end": -249_000_000, "type": "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "graphId": 1}
    report = report_of(tmp_path, {"t.json": {"x": [early, *events(CHAIN, 4)], "y": events([(None, 59)], 4)}})
    assert both(report.graphs[0], "span_s") == approx((64 * US, 59 * US))
    assert [notice.text for notice in report.warnings] == ["t.json: 1 event from before the capture began is left out."]


def test_labels_settle_what_durations_cannot(tmp_path):
    captures = {
        "separate_eager": events(CHAIN, 4),
        "separate_graph": events([(None, 59)], 4),
        "fused_eager": events([("whole", 45)], 4),
        "fused_graph": events([(None, 46)], 4),
    }
    spans = sorted(both(pair, "span_s") for pair in report_of(tmp_path, {"t.json": captures}).graphs)
    assert spans == [approx((45 * US, 46 * US)), approx((64 * US, 59 * US))]


@pytest.mark.parametrize(
    "files",
    [
        {"t.json": {"separate_eager": events(CHAIN, 4), "fused_graph": events([(None, 59)], 4)}},
        {"a.json": {"weather": events(CHAIN, 4)}, "b.json": {"chess": events([(None, 59)], 4)}},
    ],
    ids=["contradicting labels", "nothing in common"],
)
def test_an_equal_duration_is_not_enough(tmp_path, files):
    assert report_of(tmp_path, files).graphs == ()


def test_a_pair_that_is_stated_backwards_is_refused(tmp_path):
    config = 'infer_pairs = false\n[[pair]]\nkind = "graph"\nbaseline = "y"\ncandidate = "x"'
    report = report_of(tmp_path, {"t.json": {"x": events(CHAIN, 4), "y": events([(None, 59)], 4)}}, config)
    assert report.graphs == ()
    assert "swap them" in report.warnings[0].text
