"""An earlier report, read back from its report.json."""

from __future__ import annotations

import re
from pathlib import Path

import msgspec
from msgspec.structs import replace

from reportgen.model.errors import InputError
from reportgen.model.folders import holds_report
from reportgen.model.report import SCHEMA_VERSION, Report
from reportgen.validation import Schema

_FILE_NAME = "report.json"
_START = re.compile(rb'\s*\{\s*"schema_version"\s*:\s*\d+\s*,\s*"title"\s*:')
_FIX = "Build that report again."


def find_report(path: Path) -> Path | None:
    """The report.json that `path` is or holds. Benchmarks also write files of that name, so the content decides."""
    file = path / _FILE_NAME if path.is_dir() else path
    if path.is_dir() and holds_report(path):
        return file
    try:
        if not file.is_file():
            return None
        with file.open("rb") as opened:
            return file if _START.match(opened.read(256)) else None
    except OSError:
        return None


def read_whole_report(file: Path, overrides: dict[str, object] | None = None) -> Report:
    """Unknown fields are ignored."""
    try:
        return _decode(file, overrides or {})
    except InputError as error:
        raise error.in_file(str(file)) from None


def read_report(file: Path) -> Report:
    """What that report measured, without its own comparison and trends."""
    report = read_whole_report(file, {"comparison": None, "changes": [], "trends": []})
    stale = ("changes", "trends")
    return replace(
        report,
        findings=tuple(finding for finding in report.findings if finding.page not in stale),
        warnings=tuple(warning for warning in report.warnings if warning.page not in stale),
    )


def _decode(file: Path, overrides: dict[str, object]) -> Report:
    try:
        document = msgspec.json.decode(file.read_bytes())
        if isinstance(document, dict):
            version = document.get("schema_version")
            if isinstance(version, int) and version > SCHEMA_VERSION:
                cause = f"it has schema version {version}, and this reportgen reads up to {SCHEMA_VERSION}."
                raise InputError(cause, fix="Upgrade reportgen, or build that report again with this one.")
            document |= overrides
        Schema("report", fix=_FIX).check(document)
        return msgspec.convert(document, Report)
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror}).", fix=_FIX) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"this is not a whole report ({error}).", fix=_FIX) from None
