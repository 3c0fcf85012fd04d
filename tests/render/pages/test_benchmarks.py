from reportgen.model.report import Report
from reportgen.render.chart import Bar, Dot
from reportgen.render.page import Context
from reportgen.render.pages.benchmarks import PAGE
from reportgen.render.table import value_of
from tests.builders import benchmark, run


def view_of(*benchmarks):
    (view,) = PAGE.build(Context(Report(title="Synthetic", runs=(run(benchmarks=benchmarks),)), {}))["views"]
    return view


def test_results_are_bars_beside_their_samples_and_the_noisy_one_is_flagged():
    view = view_of(benchmark("calm", [99, 100, 101]), benchmark("wild", [25, 50, 75]))
    ((sizes, spread),) = view.rows
    assert [(mark.name, mark.value) for mark in sizes.marks if isinstance(mark, Bar)] == [("calm", 100), ("wild", 50)]
    assert [mark.x for mark in spread.marks if isinstance(mark, Dot)] == [-0.01, 0, 0.01, -0.5, 0, 0.5]
    flag = [column.label for column in view.table.columns].index("Flag")
    assert [value_of(row[flag]) for row in view.table.rows] == ["", "noisy"]


def test_results_of_very_different_size_are_dots_on_a_log_axis():
    ((chart,),) = view_of(benchmark("quick", [1e-9]), benchmark("slow", [1.0])).rows
    assert chart.x.scale == "log"
    assert not any(isinstance(mark, Bar) for mark in chart.marks)


def test_a_chart_of_thousands_is_cut_and_says_so():
    view = view_of(*(benchmark(f"b{index}", [index + 1.0]) for index in range(4000)))
    assert "16 largest of 4,000" in view.rows[0][0].note
    assert len(view.table.rows) == 4000
