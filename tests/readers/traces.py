"""Events as plain rows, so that tests can state and compare them without the numbering of names and shapes."""

from dataclasses import fields
from pathlib import Path

from reportgen.model.events import MISSING

FIXTURES = Path(__file__).parents[1] / "fixtures"


def rows(run, part, *columns):
    events = run.events
    table = getattr(events, part)
    values = {column: getattr(table, column).tolist() for column in columns or [each.name for each in fields(table)]}
    if "name" in values:
        values["name"] = [events.names[index] for index in values["name"]]
    if "shape" in values:
        values["shape"] = [None if index == MISSING else events.shapes[index] for index in values["shape"]]
    return list(zip(*values.values(), strict=True))


def content(run):
    parts = [rows(run, part) for part in ("gpu", "calls", "ranges")]
    return parts, run.device, run.rank, run.records, run.exclusions, run.warnings
