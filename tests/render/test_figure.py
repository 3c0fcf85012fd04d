"""Each case runs in a fresh process, since one that has imported Bokeh builds the figure itself."""

import subprocess
import sys

import pytest

from reportgen.render.figure import bokeh_script, figure_json

SCRIPT = """
import sys
from reportgen.render.figure import bokeh_script, figure_built_ahead, figure_json
sys.executable = sys.argv[1]
with figure_built_ahead():
    print(figure_json(), len(bokeh_script()), "bokeh" in sys.modules, sep="\\n")
"""


def built_with(executable, folder):
    command = [sys.executable, "-P", "-c", SCRIPT, executable]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.splitlines()


def test_the_figure_that_is_built_ahead_is_the_same_and_spares_the_import(tmp_path):
    (tmp_path / "bokeh.py").write_text("raise SystemExit('a file among the results was run')")
    assert built_with(sys.executable, tmp_path) == [figure_json(), str(len(bokeh_script())), "False"]


@pytest.mark.parametrize("executable", ["no-such-python", "false", "echo"])
def test_the_figure_is_built_in_place_where_the_other_process_fails(executable, tmp_path):
    assert built_with(executable, tmp_path) == [figure_json(), str(len(bokeh_script())), "True"]
