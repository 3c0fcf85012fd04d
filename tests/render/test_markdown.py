"""summary.md, read back with a Markdown parser."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from reportgen.model.report import Report
from reportgen.model.results.remarks import Finding, Notice
from reportgen.model.results.runs import Input
from reportgen.render.markdown import escaped, summary_markdown
from tests.measurements import compared, steady, timed

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
LINK = "https://pages.test/report.html"
ODD_NAMES = [
    "gemm<float, 256>(float*, float*)", "__half2 _a_ *b* ~~c~~ $d$", "a|b", "a\\|b", "`a` ``b", "</details><!--",
    "[a](b) ![c](d) &amp;", "- a", "1. a", "2)", "# a", "> a", "---", "===", "+ a", "a\\",
]  # fmt: skip


def finding(text):
    return Finding(text=text, basis="measured", samples="3 runs", page="kernels")


def shown(markdown):
    """The text of each paragraph, heading and cell, and the kinds of markup in them."""
    inlines = [token.children for token in PARSER.parse(markdown) if token.type == "inline"]
    texts = ["".join(child.content for child in children).replace("\u2060", "") for children in inlines]
    return texts, {child.type for children in inlines for child in children}


def slowed(**fields):
    report = compared(timed(sort=steady(1), scan=steady(2)), timed(sort=steady(1.2), scan=steady(2), new=steady(1)))
    return replace(report, **fields)


def test_changes_come_first_then_findings_warnings_and_the_link():
    report = slowed(warnings=(Notice(text="A warning."), Notice(text="A caveat.", page="changes")))
    rejected = Input(path="cut.json", format=None, status="rejected", message="it ends early.")
    text = summary_markdown(
        replace(report, findings=(finding("A finding."), *report.findings), inputs=(rejected,)), link=LINK
    )
    parts = [
        "**1 of 2 metrics regressed.** 0 files read, 1 rejected.",
        "- cut.json: it ends early.",
        "- sort regressed: time went from 1.00 s to 1.20 s (+20.0%).",
        "- Check: A caveat.",
        "| `sort` | time | **regressed** | 1.00 s | 1.20 s | +20.0% |",
        "Other metrics: 1 added",
        "| `new` | time | added |  | 1.00 s |  |  |",
        "- A finding. _(measured, 3 runs)_",
        "- A warning.",
        f"[Full report]({LINK})\n",
    ]
    assert sorted(parts, key=text.index) == parts and text.endswith(parts[-1]) and "`scan`" not in text


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (timed(sort=steady(1)), "🟢 **No regression** in 1 metric."),
        (timed(sort=steady(0.5)), "🟢 **No regression** in 1 metric."),
        (timed(sort=[1.0, 1.3]), "🟡 **No confirmed regression:** 1 of 1 metric inconclusive."),
        (timed(tool="Another", sort=steady(1)), "🟡 **No metric could be checked"),
    ],
)
def test_the_headline_claims_no_more_than_is_known(new, words):
    assert words in summary_markdown(compared(timed(sort=steady(1)), new))


def test_a_regression_outside_the_gate_is_not_green():
    report = slowed()
    changes = tuple(replace(change, gated=change.name == "scan") for change in report.changes)
    text = summary_markdown(replace(report, changes=changes))
    assert "🟡 **No regression fails the gate**" in text and "| regressed † |" in text and "† cannot fail" in text


def test_without_a_base_there_is_no_verdict_and_long_lists_are_folded_and_counted():
    text = summary_markdown(Report(title="T", findings=tuple(finding(f"Number {n}.") for n in range(60))))
    first, folded = text.split("<details>")
    assert "No base run, so no regression verdict." in first and first.count("Number") == 6
    assert "54 more findings" in folded and folded.count("Number") == 50 and "and 4 more in the full report" in folded


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_name_stays_whole_in_its_cell_and_its_line(name):
    change = replace(slowed().changes[0], label=name)
    texts, kinds = shown(
        summary_markdown(slowed(title=name, changes=(change,), findings=(), warnings=(Notice(text=name),)))
    )
    assert texts.count(name) == 3 and texts[texts.index("regressed") - 2] == name
    assert kinds <= {"text", "code_inline", "strong_open", "strong_close"}


@given(st.text("a1_*`\\|<>[]()!&#;~-+=.:@ ", min_size=1).map(lambda text: " ".join(text.split())).filter(bool))
@example("a_b _c_ d__e__")
def test_any_text_reads_back_as_itself(text):
    assert shown(f"- {escaped(text)}") == ([text], {"text"})


def test_nothing_mentions_refers_or_links():
    text = "@team/all fixes #12, GH-3 and a/b#4 in ns::b::f :+1: at https://x.test, www.x.test or me@x.test"
    (token,) = PARSER.parseInline(escaped(text))
    seen = "".join(child.content for child in token.children)
    assert not re.search(r"@\w|#\d|GH-\d|:[\w+]+:|://|www\.", seen)
    assert seen.replace("\u2060", "") == text
    assert escaped("at::native at 12:30\nin\x1b fused_add\u202e") == "at::native at 12:30 in\ufffd fused_add\ufffd"


def test_whole_sections_are_dropped_to_fit_the_least_important_first():
    long = "核" * 900
    report = slowed(warnings=(Notice(text=long),) * 30)
    report = replace(report, findings=(*report.findings, *[finding(long)] * 30))
    text = summary_markdown(report, link=LINK)
    assert len(text.encode()) <= 60_000 and text.count(long) == 12
    assert "_Only the full report has room for more findings and more warnings._" in text

    text = summary_markdown(report, link=LINK, most_bytes=20_000)
    assert len(text.encode()) <= 20_000 and text.count(long) == 6 and "**Findings**" in text and "| `sort` |" in text
    assert text.count("<details>") == text.count("</details>") == 1 and text.endswith(f"({LINK})\n")


def test_thousands_of_changes_with_endless_names_fit():
    report = slowed(title="<" * 100_000)
    text = summary_markdown(replace(report, changes=(replace(report.changes[0], label="k" * 100_000),) * 5_000))
    assert len(text.encode()) <= 60_000 and "5,000 of 5,000 metrics regressed" in text and "has 4,980 more" in text


def test_a_benchmark_that_vanished_or_a_rejected_file_is_not_green():
    report = compared(timed(sort=steady(1), scan=steady(1)), timed(sort=steady(1)))
    assert "🟡 **No regression in what could be checked** (1 metric; 1 removed)." in summary_markdown(report)
    cut = Input(path="cut.json", format=None, status="rejected", message="It is cut short.")
    assert "🟡 **No regression in what could be read**" in summary_markdown(replace(report, inputs=(cut,)))
