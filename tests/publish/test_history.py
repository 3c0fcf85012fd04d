import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from msgspec.structs import replace

from reportgen.model.errors import InputError
from reportgen.model.history import DamagedEntry
from reportgen.publish.history import add_entry, read_history
from tests.measurements import entry, timed

# It dies with its file written, but not yet in place.
KILLED_WRITER = """
import os, signal, sys
from pathlib import Path
from reportgen.publish.history import add_entry
from tests.measurements import entry, timed
os.fsync = lambda descriptor: os.kill(os.getpid(), signal.SIGKILL)
add_entry(Path(sys.argv[1]), entry(2, timed(a=[2.0])), True)
"""


def record(folder, day, date_is_given=True, **fields):
    return add_entry(folder, entry(day, timed(a=[float(day)]), **fields), date_is_given)


def commits(folder):
    return [each.commit for each in read_history(folder)]


def test_runs_come_back_by_date_and_then_in_the_order_of_recording(tmp_path):
    for day, commit in ((3, "late"), (1, "z"), (1, "a"), (1, "m")):
        record(tmp_path, day, commit=commit)
    assert commits(tmp_path) == ["z", "a", "m", "late"]
    assert read_history(tmp_path)[-1].runs == entry(3, timed(a=[3.0])).runs


def test_the_same_run_adds_nothing_even_later_or_under_another_name(tmp_path):
    first = record(tmp_path, 1, date_is_given=False)
    content = (tmp_path / first.path).read_bytes()
    copy = entry(9, replace(timed(a=[1.0]), name="copy.json", label="copy"), commit="c1")
    assert add_entry(tmp_path, copy, date_is_given=False) == (first.path, False)
    assert (tmp_path / first.path).read_bytes() == content


def test_a_second_measurement_of_a_commit_is_a_run_of_its_own(tmp_path):
    assert record(tmp_path, 1, commit="same").added and record(tmp_path, 2, commit="same").added
    assert commits(tmp_path) == ["same", "same"]


def test_writers_at_the_same_time_lose_nothing_and_add_no_copy(tmp_path):
    days, start = [*range(1, 9)] * 2, threading.Barrier(16)

    def write(day):
        start.wait()
        record(tmp_path / "new", day)

    with ThreadPoolExecutor(len(days)) as pool:
        list(pool.map(write, days))
    assert commits(tmp_path / "new") == [f"c{day}" for day in range(1, 9)]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGKILL")
@pytest.mark.parametrize("earlier", [[], [1]])
def test_a_killed_writer_leaves_the_history_whole(tmp_path, earlier):
    for day in earlier:
        record(tmp_path, day)
    killed = subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path], cwd=Path(__file__).parents[2])
    assert killed.returncode == -signal.SIGKILL
    assert commits(tmp_path) == ["c1"] * len(earlier)
    assert record(tmp_path, 2).added
    assert commits(tmp_path) == ["c1"] * len(earlier) + ["c2"]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:50], "it is not a recorded run"),
        (lambda text: text.replace('"mean":1.0', '"mean":"1"'), 'readings[0].mean: found "1", expected a number'),
        (lambda text: text.replace('"history_version":1', '"history_version":2'), "Upgrade reportgen"),
    ],
)
def test_a_damaged_file_is_named_and_recording_again_mends_it(tmp_path, damage, words):
    path = tmp_path / record(tmp_path, 1).path
    record(tmp_path, 2)
    path.write_text(damage(path.read_text()))
    good, bad = read_history(tmp_path)
    assert good.commit == "c2" and isinstance(bad, DamagedEntry)
    assert path.name in bad.message and words in bad.message
    assert record(tmp_path, 1).added
    assert commits(tmp_path) == ["c1", "c2"]


def test_keys_of_a_later_release_are_ignored(tmp_path):
    path = tmp_path / record(tmp_path, 1).path
    path.write_text(json.dumps(json.loads(path.read_text()) | {"later": 1}))
    assert commits(tmp_path) == ["c1"]


def test_many_samples_are_kept_as_twenty_quantiles(tmp_path):
    add_entry(tmp_path, entry(1, timed(a=range(100, 0, -1))), True)
    (reading,) = read_history(tmp_path)[0].runs[0].subjects[0].readings
    assert (reading.count, reading.samples) == (100, tuple(range(3, 100, 5)))


def test_a_commit_cannot_name_a_file_outside_the_history(tmp_path):
    assert record(tmp_path, 1, commit="../../Up").path.startswith("runs/up-")


def test_a_folder_of_other_files_is_refused_but_a_fresh_data_branch_is_not(tmp_path):
    (tmp_path / "README.md").touch()
    (tmp_path / ".git").mkdir()
    assert read_history(tmp_path) == []
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(InputError, match="holds other files"):
        record(tmp_path, 1)
    with pytest.raises(InputError, match="this is no history"):
        read_history(tmp_path)
