from tests.captures import Trace, report_of, said

SHORT = [("add", 2), ("relu", 2), ("scale", 4), ("mask", 2)]


def test_a_launch_bound_trace_says_so_and_bounds_the_gain(tmp_path):
    report = report_of(tmp_path, {"t.json": Trace().eager(SHORT, 10, gap=10)})
    assert "idle for 80% of each 50.0 µs iteration, mostly waiting for the host" in said(report, "timeline")
    # 39 gaps of 10 µs lie between the 40 launches.
    (advice,) = [finding for finding in report.findings if "A graph could" in finding.text]
    assert "at most 390 µs" in advice.text
    assert advice.basis == "estimated"


def test_a_busy_gpu_gets_no_advice(tmp_path):
    report = report_of(tmp_path, {"t.json": Trace().eager([("gemm", 990)], 12, gap=10)})
    assert said(report, "timeline") == "The GPU is busy for 99% of each 1.00 ms iteration."


def test_one_pause_is_not_called_a_slow_host(tmp_path):
    trace = Trace().kernel("setup", 5)
    for number in range(12):
        trace.kernel(f"layer{chr(97 + number)}", 100, 50_000 if number == 0 else 1)
    assert "one pause of 50.0 ms" in said(report_of(tmp_path, {"t.json": trace}), "timeline")


def test_what_has_been_tried_is_not_suggested(tmp_path):
    report = report_of(tmp_path, {"a.json": Trace().eager(SHORT, 10, gap=10), "b.json": Trace().graph(SHORT, 10)})
    assert report.graphs
    assert "A graph could" not in said(report, "timeline")
