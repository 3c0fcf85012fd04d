"""In a process of their own, since a test runner's threads rule a fork out."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("ncu-*/*"))


def printed(script, *arguments):
    prelude = "import os, sys\nfrom reportgen.aside import aside\nme = os.getpid()\n"
    done = subprocess.run(
        [sys.executable, "-c", prelude + script, *arguments], capture_output=True, text=True, check=False
    )
    assert done.stderr == ""
    return done.stdout.split()


def test_the_work_runs_elsewhere_unless_that_process_dies():
    script = """
for work in (os.getpid, lambda: me if os.getpid() == me else os.kill(os.getpid(), 9)):
    with aside(work) as result:
        print(result() == me)
"""
    assert printed(script) == ["False", "True"]


def test_an_error_is_raised_here_and_no_child_is_left():
    script = """
try:
    with aside(lambda: 1 / 0) as result:
        result()
except ZeroDivisionError:
    print("raised", os.getpid() == me)
with aside(lambda: __import__("time").sleep(600)):
    pass
try:
    os.wait()
except ChildProcessError:
    print("alone")
"""
    assert printed(script) == ["raised", "True", "alone"]


def test_halving_a_capture_changes_nothing():
    script = """
import reportgen
from reportgen import pipeline
from reportgen.readers.ncu import runs
forks = []
os.register_at_fork(after_in_parent=lambda: forks.append(1))
whole = [reportgen.analyze(reportgen.load(path)) for path in sys.argv[1:]]
runs.HALVED_FROM = pipeline.HALVED_FROM = 2
print([reportgen.analyze(reportgen.load(path)) for path in sys.argv[1:]] == whole, len(forks) > 5)
"""
    recorded = sorted((Path(__file__).parent / "fixtures" / "recorded").glob("*.csv"))
    assert printed(script, *FIXTURES, *recorded) == ["True", "True"]
