"""Doing one piece of work on another core, in a fork that sees this process's data without any copying."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


def can_fork() -> bool:
    """A fork is only safe on Linux and with no other thread, and only helps with a second core."""
    return sys.platform == "linux" and threading.active_count() == 1 and len(os.sched_getaffinity(0)) > 1


@contextmanager
def aside(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start `work`, and give a function that waits for its result. It must have no effect but that result.

    Where it cannot be forked, or fails in any way, it runs here when its result is asked for. So errors are as usual.
    """
    if not can_fork():
        yield work
        return
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = -1
    if child == 0:
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(work(), pipe, pickle.HIGHEST_PROTOCOL)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as answer:

        def result() -> T:
            try:
                value: T = pickle.load(answer)
            except (EOFError, pickle.UnpicklingError):
                return work()
            return value

        try:
            yield result
        finally:
            if child > 0:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
