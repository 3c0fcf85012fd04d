from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import reportgen
from tests.captures import MB, US, Trace, both, counters, events, offers, report_of, said, stats

RECORDED = Path(__file__).parents[2] / "fixtures" / "recorded"
FIVE = [(name, 40, 40) for name in ("load", "twist", "blend", "clip", "store")]
TWO = [("front", 40, 40), ("back", 40, 40)]
FIVE_TIMED = [(name, 10) for name, _, _ in FIVE]
TWO_TIMED = [("front", 11), ("back", 12)]


@given(
    separate=st.integers(2, 9),
    fused=st.integers(1, 4),
    iterations=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    size=st.integers(1, 500),
    labels=st.permutations(["alpha", "omega"]),
    reverse=st.booleans(),
)
def test_any_chain_gives_its_own_saving(tmp_path_factory, separate, fused, iterations, size, labels, reverse):
    separate += fused
    variants = [
        (labels[0], counters([(f"part{chr(97 + n)}", size, size) for n in range(separate)], iterations[0])),
        (labels[1], counters([(f"whole{chr(97 + n)}", size, size) for n in range(fused)], iterations[1])),
    ]
    report = report_of(tmp_path_factory.mktemp("chain"), {"c.json": dict(variants[:: -1 if reverse else 1])})
    (pair,) = report.fusion
    assert both(pair, "launches") == (separate, fused)
    assert both(pair, "dram_bytes") == approx((separate * 2 * size * MB, fused * 2 * size * MB))
    assert pair.ideal_saving == approx(1 - fused / separate)


def test_the_finding_holds_the_saving_its_baseline_and_its_samples(tmp_path):
    finding = report_of(tmp_path, {"c.json": {"plain": counters(FIVE, 7), "fused": counters(TWO, 7)}}).findings[0]
    assert (
        finding.text
        == "Fusing 5 kernels into 2 cuts DRAM traffic by 60.0% (400 MB to 160 MB per iteration; ideal 60.0%)."
    )
    assert (finding.basis, finding.samples, finding.page) == ("measured", "7 iterations each", "fusion")


def test_a_loss_is_reported_like_a_gain(tmp_path):
    report = report_of(
        tmp_path, {"t.json": {"a": events(FIVE_TIMED, 7), "b": events([("front", 50), ("back", 36)], 7)}}
    )
    assert both(report.fusion[0], "period_s") == approx((60 * US, 90 * US))
    assert "raises the period by 50.0%" in said(report, "fusion")


def test_unequal_kernels_have_no_ideal(tmp_path):
    uneven = [("load", 400, 10), *FIVE[1:]]
    report = report_of(tmp_path, {"c.json": {"separate": counters(uneven), "fused": counters(TWO, 2)}})
    assert report.fusion[0].ideal_saving is None


def test_counters_and_times_of_one_experiment_make_one_pair(tmp_path):
    files = {
        "c.json": {"separate": counters(FIVE), "fused": counters(TWO, 7)},
        "t.json": {"1": events(FIVE_TIMED, 7), "2": events(TWO_TIMED, 7)},
    }
    (pair,) = report_of(tmp_path, files).fusion
    assert both(pair, "period_s") == approx((60 * US, 27 * US))
    assert both(pair, "dram_bytes_per_s") == approx((400 * MB / (50 * US), 160 * MB / (23 * US)))
    assert pair.metrics["dram_bytes_per_s"].estimated
    assert not pair.metrics["dram_bytes"].estimated


def test_kernels_that_stay_are_not_counted_as_fused(tmp_path):
    files = {
        "mlp-eager.json": Trace().eager([("gemm", 100), *FIVE_TIMED], 6),
        "mlp-compiled.json": Trace().eager([("gemm", 100), ("triton_fused_0", 12)], 4),
    }
    report = report_of(tmp_path, files)
    assert both(report.fusion[0], "launches") == (6, 2)
    assert said(report, "fusion").startswith("Fusing 5 kernels into 1 ")


def test_two_phases_of_one_trace_pair_where_the_names_say_so(tmp_path):
    trace = Trace().eager([("bias", 10), ("gelu", 10), ("drop", 10)], 8).eager([("bias_gelu_drop", 12)], 8)
    assert both(report_of(tmp_path, {"t.json": trace}).fusion[0], "kernel_s") == approx((30 * US, 12 * US))


def test_each_size_pairs_with_its_own_baseline(tmp_path):
    sizes = {"small": 64, "large": 4096}
    captures = {f"separate {size}": events(FIVE_TIMED, 3, blocks=blocks) for size, blocks in sizes.items()}
    captures |= {f"fused {size}": events(TWO_TIMED, 3, blocks=blocks) for size, blocks in sizes.items()}
    report = report_of(tmp_path, {"t.json": captures})
    labels = {run.id: run.label for run in report.runs}
    assert sorted((labels[pair.baseline.run], labels[pair.candidate.run]) for pair in report.fusion) == [
        ("separate large", "fused large"),
        ("separate small", "fused small"),
    ]


UNRELATED = {
    "two files": {"weather.json": {"run": events(FIVE_TIMED, 4)}, "chess.json": {"run": events(TWO_TIMED, 4)}},
    "other sizes": {"t.json": {"weather": events(FIVE_TIMED, 4), "chess": events(TWO_TIMED, 4, blocks=9000)}},
    "other traffic": {"c.json": {"weather": counters(FIVE), "chess": counters([("search", 0.1, 0.1)], 3)}},
    "a fused kernel elsewhere": {
        "resnet.json": Trace().eager(FIVE_TIMED, 4),
        "bert.json": Trace().eager([("fused_adam", 9)], 4),
    },
    "other devices": {
        "separate.json": Trace("GPU One").eager(FIVE_TIMED, 4),
        "fused.json": Trace("GPU Two").eager(TWO_TIMED, 4),
    },
    "template variants": {"t.json": {"a": events([("f<1>", 5), ("f<2>", 5)], 4), "b": events([("f<3>", 5)], 4)}},
    "phases of one program": {"t.json": Trace().eager(FIVE_TIMED, 8).eager(TWO_TIMED, 8)},
    "labels that name operations": {"c.json": {"layernorm": counters(FIVE), "transpose": counters(TWO, 3)}},
    "two separate forms": {"c.json": {"one_separate": counters(FIVE), "two_separate": counters(TWO, 3)}},
    "forward and backward": {
        "t.json": Trace()
        .eager([("norm_fwd", 9), ("stats_fwd", 9), ("act_fwd", 9)], 8)
        .eager([("norm_stats_bwd", 9)], 8)
    },
    "a fused optimizer": {"t.json": Trace().eager(FIVE_TIMED, 8).eager([("fused_adam", 20)], 8)},
    "diffusion is no fusion": {
        "run.json": Trace().eager(FIVE_TIMED, 4),
        "run-diffusion.json": Trace().eager(TWO_TIMED, 4, blocks=9000),
    },
}


@pytest.mark.parametrize("files", UNRELATED.values(), ids=UNRELATED)
def test_unrelated_runs_are_not_paired(tmp_path, files):
    assert report_of(tmp_path, files).fusion == ()


def test_two_possible_baselines_are_offered_and_the_offer_works(tmp_path):
    other = [(f"other_{name}", time) for name, time in FIVE_TIMED]
    files = {"t.json": {"x": events(FIVE_TIMED, 3), "y": events(other, 3), "z": events(TWO_TIMED, 3)}}
    report = report_of(tmp_path, files)
    (offer,) = offers(report)
    assert report.fusion == ()
    assert "x and y fit equally well" in offer.evidence
    assert [pair.basis for pair in report_of(tmp_path, files, offer.config).fusion] == ["measured"]


def test_totals_whose_iterations_are_unknown_are_not_set_against_iterations(tmp_path):
    files = {
        "separate.csv": stats([("load", 97, 970), ("twist", 61, 610), ("store", 13, 130)]),
        "fused.csv": stats([("whole", 50, 600)]),
    }
    report = report_of(tmp_path, files)
    assert report.fusion == ()
    assert "could not be lined up" in offers(report)[0].evidence


def test_the_config_can_forbid_inference_and_state_iterations(tmp_path):
    files = {"c.json": {"separate": counters(FIVE), "fused": counters([("whole", 40, 40)], 6)}}
    assert report_of(tmp_path, files, "infer_pairs = false").fusion == ()
    (pair,) = report_of(tmp_path, files, '[[run]]\nmatch = "fused"\nlaunches_per_iteration = 2').fusion
    assert both(pair, "dram_bytes") == approx((400 * MB, 160 * MB))


def test_a_pair_that_names_no_run_is_a_warning(tmp_path):
    config = '[[pair]]\nkind = "fusion"\nbaseline = "separate"\ncandidate = "fsued"'
    report = report_of(tmp_path, {"c.json": {"separate": counters(FIVE)}}, config)
    assert '"fsued" names no run' in report.warnings[0].text


def test_recorded_counters_save_what_five_into_two_must():
    (pair,) = reportgen.analyze(reportgen.load(sorted(RECORDED.glob("chain-*")))).fusion
    # Each kernel reads one array of 2^24 floats.
    assert both(pair, "dram_read_bytes") == approx((5 * 2**26, 2 * 2**26), rel=1e-3)


def test_a_recorded_host_bound_model_gains_kernel_time_alone():
    report = reportgen.analyze(reportgen.load(sorted(RECORDED.glob("block-*"))))
    assert both(report.fusion[0], "launches") == (14, 6)
    assert "cuts the kernel time" in said(report, "fusion")
    assert "but makes no clear difference to the period" in said(report, "fusion")
