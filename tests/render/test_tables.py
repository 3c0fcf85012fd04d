"""Tables as CSV and as the page shows them, and the colours of their swatches."""

import math

from reportgen.model.report import Report
from reportgen.render.csv_file import csv_bytes
from reportgen.render.page import Context
from reportgen.render.palette import OTHER, Palette
from reportgen.render.table import CHANGE, Cell, Column, Table
from reportgen.render.table_view import table_view
from tests.builders import kernel, run
from tests.render.sites import csv_rows


def table(columns, rows, **options):
    return Table("t", "Title", columns, rows, **options)


def test_a_csv_has_every_row_in_base_units():
    columns = [Column("Name"), Column("Time", "s"), Column("Change", CHANGE), Column("Value")]
    rows = [['a,"b"\nc', 1.23456789e-6, -0.5, Cell(2, "B")], ["@x", math.nan, None, Cell(3, "s", text="three")]]
    assert csv_rows(csv_bytes(table(columns, rows, top=1))) == [
        {
            "Name": 'a,"b"\nc',
            "Time (s)": "1.23456789e-06",
            "Change (fraction)": "-0.5",
            "Value": "2",
            "Value unit": "B",
        },
        {"Name": "'@x", "Time (s)": "", "Change (fraction)": "", "Value": "3", "Value unit": "s"},
    ]


def test_unknown_is_a_dash_and_an_unknown_column_is_left_out():
    columns = [Column("Time", "s", bar=True), Column("Bytes", "B")]
    view = table_view(table(columns, [[0.002, None], [None, math.inf], [0.0005, None], [0, None]]))
    cells = [[(cell.text, cell.bar_percent) for cell in row.cells] for row in view.rows]
    assert cells == [[("2.00 ms", 100)], [("–", None)], [("500 µs", 25)], [("0 s", 0)]]
    assert view.has_unknowns


def test_rows_past_the_top_go_to_the_script():
    view = table_view(table([Column("N", "count")], [[n] for n in range(5)], top=2))
    assert len(view.rows) == 2
    assert (view.rest["total"], view.rest["rows"]) == (5, [[2], [3], [4]])


def test_names_that_differ_only_in_case_or_punctuation_get_files_of_their_own():
    context = Context(Report(title=""), {})
    paths = [context.add_file("data", name, "csv", "", b"") for name in ("../a", "A", "a|")]
    assert paths == ["data/data-a.csv", "data/data-a-2.csv", "data/data-a-3.csv"]


def test_a_kernel_keeps_its_colour_and_shares_it_with_no_neighbour():
    first = run("first", kernels=tuple(kernel(f"k{n}") for n in range(10)))
    second = run("second", kernels=(kernel("new"), kernel("k0")))
    palette = Palette(Report(title="", runs=(first, second)))
    assert len({palette.colour(f"k{n}") for n in range(8)} - {OTHER}) == 8
    assert palette.colour("k8") == OTHER
    assert palette.colour("new") not in (OTHER, palette.colour("k0"))
    assert palette.colours(["other", "k3"])["k3"] == palette.colour("k3")


def test_figures_get_a_minus_sign_and_names_keep_their_hyphens():
    rows = [["gcc -1 a-2", -0.25, Cell(-2e-6, text="-2 µs to -1e-07")]]
    view = table_view(table([Column("Name"), Column("Change", CHANGE), Column("Interval", "s")], rows))
    assert [cell.text for cell in view.rows[0].cells] == ["gcc -1 a-2", "−25.0%", "−2 µs to −1e-07"]
