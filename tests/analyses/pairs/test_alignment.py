import pytest

import reportgen
from reportgen.render.starter_config import starter_config
from tests.captures import Trace, both, counters, offers, report_of, stats


def counted(names):
    return counters([(name, 60, 60) for name in names.split()])


@pytest.mark.parametrize(
    ("separate", "fused", "launches"),
    [
        ("mul add mul add relu", "whole whole whole", (5, 1)),
        ("add add add relu", "whole", (4, 1)),
        ("aa bb cc aa bb", "whole whole whole whole whole", (3, 1)),
        ("init aa bb cc", "init whole whole whole", (3, 1)),
        ("init init aa bb cc", "init init whole whole whole", (3, 1)),
        ("init aa bb aa bb aa bb check", "init whole whole whole whole whole whole whole check", (2, 1)),
        ("emb " + "aa bb cc " * 4 + "head", "emb whole whole whole whole head " * 5, (14, 6)),
        ("emb " + "aa bb cc " * 4 + "head", "emb whole whole whole whole head", (14, 6)),
    ],
    ids=["layers", "a run", "cut short", "set-up", "more set-up", "shared check", "one pass of five", "one pass each"],
)
def test_both_sides_count_the_same_work(tmp_path, separate, fused, launches):
    report = report_of(tmp_path, {"c.json": {"separate": counted(separate), "fused": counted(fused)}})
    assert [both(pair, "launches") for pair in report.fusion] == [launches]
    assert [both(pair, "launches") for pair in report_of(tmp_path, {}, starter_config(report)).fusion] == [launches]


@pytest.mark.parametrize("marked", ["separate", "fused"])
def test_repeats_are_grouped_into_the_other_sides_steps(tmp_path, marked):
    layers = {"separate": [("mul", 10), ("add", 10), ("relu", 10)] * 4, "fused": [("whole", 12)] * 4}
    files = {
        f"in/{name}.json": Trace().eager(kernels, 10, marked="ProfilerStep#{}" if name == marked else None)
        for name, kernels in layers.items()
    }
    report = report_of(tmp_path, files)
    assert both(report.fusion[0], "period_s") == pytest.approx((144e-6, 56e-6))
    assert report.fusion[0].metrics["period_s"].counts == (9, 9)
    assert both(report.fusion[0], "registers") == (32, 32)
    reportgen.write_site(report, tmp_path / "out", dataset=reportgen.load(tmp_path / "in"))
    assert "Every 4 repeats" in (tmp_path / "out" / "fusion.html").read_text("utf-8")


def test_a_loop_of_set_up_kernels_is_not_the_fused_form(tmp_path):
    def run(kernels):
        return Trace().eager([("fill", 20)], 30).eager([(name, 1000) for name in kernels], 5)

    report = report_of(tmp_path, {"separate.json": run(["aa", "bb", "cc"]), "fused.json": run(["whole"])})
    assert [both(pair, "kernel_s") for pair in report.fusion] == [pytest.approx((3e-3, 1e-3))]


@pytest.mark.parametrize(("counts", "launches"), [((200, 300), 5), ((101, 100, 100), 3.01)])
def test_totals_give_iterations_by_their_launch_counts(tmp_path, counts, launches):
    separate = stats([(f"part{'abc'[n]}", count, 10 * count) for n, count in enumerate(counts)])
    report = report_of(tmp_path, {"separate.csv": separate, "fused.csv": stats([("whole", 100, 1200)])})
    assert both(report.fusion[0], "launches") == pytest.approx((launches, 1))


def test_one_kernel_against_one_is_only_offered(tmp_path):
    report = report_of(tmp_path, {"c.json": {"separate": counted("add " * 21), "fused": counted("add3 " * 7)}})
    assert report.fusion == ()
    assert "could not be lined up" in offers(report)[0].evidence
