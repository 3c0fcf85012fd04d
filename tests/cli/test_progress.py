import io
import sys

import pytest

from reportgen.cli import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("after_s", "shown"), [(0, True), (3600, False)], ids=["long work", "short work"])
def test_a_terminal_shows_progress_once_the_work_proves_long(monkeypatch, after_s, shown):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "SHOW_AFTER_S", after_s)
    with progress.progress_bar() as advance:
        advance(0.5)
    assert ("50%" in sys.stderr.getvalue()) == shown


def test_a_pipe_gets_none(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    with progress.progress_bar() as advance:
        assert advance is None
