"""How to know a folder that reportgen wrote."""

from __future__ import annotations

from pathlib import Path

# Lists the files of a report, so that the next build replaces those and no others.
MANIFEST_NAME = ".reportgen-files"
HISTORY_MARKER_NAME = "reportgen-history.json"


def holds_report(folder: Path) -> bool:
    # Artifact uploads leave out hidden files, so the manifest may be gone.
    return _is_file(folder / MANIFEST_NAME) or all(
        _is_file(folder / name) for name in ("report.json", "index.html", "summary.md")
    )


def holds_history(folder: Path) -> bool:
    return _is_file(folder / HISTORY_MARKER_NAME)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
