"""Numbers as each locale writes them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from reportgen.model.errors import InputError

_MISSING = {"", "n/a", "na", "nan", "-nan", "none", "null", "-", "(!) n/a", "(!) nan", "inf", "-inf"}
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|0,\d+|\d{4,},\d+|\d{1,3}(\.\d{3})+,\d+|\d{1,3}(\.\d{3}){2,})")


@dataclass(frozen=True)
class NumberStyle:
    """One file's decimal mark. The other mark, or a space, groups digits."""

    decimal: Literal[".", ","] = "."

    def parse(self, cell: str) -> float | None:
        """The cell's finite value; None for an empty cell, n/a, nan and the like; ValueError for anything else."""
        if cell.lower() in _MISSING:
            return None
        if self.decimal == ",":
            # A point that cannot be grouping digits is a decimal point: Nsight Compute mixes both in one row.
            grouped = re.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?", cell)
            return float((cell.replace(".", "") if grouped else cell).replace(",", "."))
        return float(cell.replace(",", ""))

    def read(self, cell: str, line: int, column: str) -> float | None:
        """As `parse`, but a cell that is no number raises an InputError that names its place."""
        try:
            return self.parse(cell)
        except ValueError:
            cause = f'"{column}" holds "{cell}", which is not a number.'
            raise InputError(cause, f"line {line}", "Correct the cell, or export the file again.") from None


def detect_style(cells: Iterable[str], delimiter: str | None = None) -> NumberStyle:
    """The style that a file's cells show. Cells that are not numbers are ignored."""
    return NumberStyle("," if any(_DECIMAL_COMMA.fullmatch(cell) for cell in cells) else ".")
