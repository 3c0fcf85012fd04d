"""How a derived number is worked out."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from reportgen.model.ids import anchor


@dataclass(frozen=True)
class Formula:
    name: str
    # Plain text, such as `DRAM bytes / kernel time`.
    expression: str
    # Its limits, in whole sentences.
    note: str = ""

    @cached_property
    def id(self) -> str:
        return anchor("formula", self.expression, self.note, self.name)


RELATIVE_CHANGE = Formula("Change", "new value / baseline value − 1")
