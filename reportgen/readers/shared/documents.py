"""JSON files that are small enough to parse whole."""

from __future__ import annotations

import json
import re
from typing import Any

from reportgen.model.errors import InputError
from reportgen.readers.shared.source import Source


def has_keys(source: Source, *keys: str) -> bool:
    """Whether the file starts like JSON, and its first part holds each of these keys."""
    head = source.head
    return bool(re.match(r"\s*[{\[]", head)) and all(re.search(rf'"{re.escape(key)}"\s*:', head) for key in keys)


def read_json(source: Source) -> Any:
    """The parsed document. NaN and infinity, in any spelling, become None."""
    try:
        return json.loads(source.text(), parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"this is not valid JSON ({error.msg}).", place, "Export the file again.") from None
