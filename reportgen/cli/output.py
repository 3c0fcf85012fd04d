"""Printing text that came from users' files."""

from __future__ import annotations

import os
import re
import sys

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# GitHub's runner obeys a line that starts with `::`, and `##[` anywhere.
_RUNNER_COMMAND = re.compile(r"^(\s*:)(?=:)|(##)(?=\[)", re.MULTILINE)


def _plain(text: str) -> str:
    return _RUNNER_COMMAND.sub(r"\1\2 ", _CONTROL.sub("?", text))


def say(text: str = "") -> None:
    try:
        click.echo(_plain(text))
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. The command goes on, since its exit code still matters.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def complain(text: str) -> None:
    click.echo(_plain(text), err=True)
