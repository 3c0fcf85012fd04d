"""Times whole processes, and watches the memory of each with all its descendants. Needs Linux's /proc."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

Command = Sequence[str | Path]

_SAMPLE_EVERY_S = 0.025
_MEMORY = re.compile(r"^VmHWM:\s*(\d+) kB\nVmRSS:\s*(\d+) kB", re.MULTILINE)


class BenchError(Exception):
    """A process failed, or two results that must be equal are not."""


@dataclass(frozen=True)
class Timing:
    wall_s: float
    cpu_s: float
    # The most that all its processes held at once. A page that several share counts for each.
    peak_bytes: int
    stdout: str
    stderr: str


def timed(command: Command) -> Timing:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        samples, ended = [0], threading.Event()

        def watch() -> None:
            while not ended.wait(_SAMPLE_EVERY_S):
                samples.append(_memory_bytes(process.pid))

        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - began
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        timing = Timing(wall_s, usage.ru_utime + usage.ru_stime, max(samples), stdout.read(), stderr.read())
    if process.returncode:
        raise BenchError(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{timing.stderr[-2000:]}")
    return timing


def in_turns(commands: Sequence[Command], repeats: Sequence[int]) -> list[Timing]:
    """Each command's median run, with the highest memory of any. Taking turns spreads a slow minute over them all."""
    runs: list[list[Timing]] = [[] for _ in commands]
    for turn in range(max(repeats)):
        for command, wanted, own in zip(commands, repeats, runs, strict=True):
            if turn < wanted:
                own.append(timed(command))
    return [
        replace(
            sorted(own, key=lambda timing: timing.wall_s)[len(own) // 2],
            peak_bytes=max(timing.peak_bytes for timing in own),
        )
        for own in runs
    ]


def _memory_bytes(root: int) -> int:
    """What the processes hold now; or one's own peak if that is more, since it may fall between two samples."""
    held_kb = highest_kb = 0
    waiting = [str(root)]
    while waiting:
        folder = Path("/proc", waiting.pop())
        with suppress(OSError):
            if found := _MEMORY.search((folder / "status").read_text()):
                highest_kb, held_kb = max(highest_kb, int(found[1])), held_kb + int(found[2])
            for task in (folder / "task").iterdir():
                waiting += (task / "children").read_text().split()
    return max(held_kb, highest_kb) * 1024
