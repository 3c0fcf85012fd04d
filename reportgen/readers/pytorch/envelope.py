"""The fields of a trace that stand before and after its array of events."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from reportgen.readers.pytorch.framing import BLOCK_BYTES, BrokenJson, Closed, is_cut_short, is_json
from reportgen.readers.pytorch.repairs import as_utf8, mend

MAX_ENVELOPE_BYTES = 1 << 26
# The key may also occur inside the metadata that a user attaches.
_MAX_LOOKALIKES = 8

_BARE_ARRAY = re.compile(rb"\s*\[")
_EVENTS_KEY = re.compile(rb'"traceEvents"\s*:\s*\[')
_TOO_LONG = f"the fields around the events are longer than {MAX_ENVELOPE_BYTES >> 20} MiB."


class Opening(NamedTuple):
    """The fields before the events (None for a bare array), where the events start, and those read so far."""

    fields: dict[str, Any] | None
    offset: int
    rest: bytes


def read_opening(read: Callable[[int], bytes], repairs: set[str]) -> Opening:
    data = b""
    while block := read(max(BLOCK_BYTES, len(data))):
        data += block
        if bare := _BARE_ARRAY.match(data):
            return Opening(None, bare.end(), data[bare.end() :])
        for key in islice(_EVENTS_KEY.finditer(data), _MAX_LOOKALIKES):
            try:
                return Opening(_parse(data[: key.end()] + b"]}", repairs), key.end(), data[key.end() :])
            except json.JSONDecodeError as error:
                if not is_cut_short(error):
                    raise _broken(error, data, 0) from None
        if len(data) > MAX_ENVELOPE_BYTES:
            raise BrokenJson(0, _TOO_LONG)
    raise BrokenJson(len(data), 'the file ends before any list of "traceEvents".')


def read_closing(
    read: Callable[[int], bytes], opening: Opening, closed: Closed, repairs: set[str]
) -> dict[str, Any] | None:
    """The fields after the events; None if they are cut short."""
    data = closed.rest
    while block := read(max(BLOCK_BYTES, len(data))):
        data += block
        if len(data) > MAX_ENVELOPE_BYTES:
            raise BrokenJson(closed.offset, _TOO_LONG)
    if opening.fields is None:
        if data.strip():
            raise BrokenJson(closed.offset, "more follows the list of events.")
        return {}
    try:
        fields = _parse(b'{"":0' + data, repairs)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" and is_cut_short(error):
            return None
        raise _broken(error, data, closed.offset) from None
    if "traceEvents" in fields:
        raise BrokenJson(closed.offset, 'a second "traceEvents" follows this one.')
    return fields


def _parse(text: bytes, repairs: set[str]) -> dict[str, Any]:
    found: set[str] = set()
    text = as_utf8(text, found)
    try:
        fields: dict[str, Any] = json.loads(text if is_json(text) else mend(text, found))
    except json.JSONDecodeError:
        raise
    except (RecursionError, ValueError):
        raise BrokenJson(0, "the fields around the events are nested too deeply, or hold too long a number.") from None
    repairs |= found
    return fields


def _broken(error: json.JSONDecodeError, data: bytes, offset: int) -> BrokenJson:
    lines_before = data.split(b"\n", error.lineno - 1)[:-1]
    return BrokenJson(offset + sum(len(line) + 1 for line in lines_before), f"this is not valid JSON ({error.msg}).")
