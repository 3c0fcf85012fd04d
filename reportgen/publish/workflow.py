"""What a GitHub Actions job is told about itself, and the files through which it answers."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.model.errors import InputError, PublishError

# Other events, such as pull_request_target, also name the default branch, but may be measuring a stranger's code.
_OWN_CODE_EVENTS = ("push", "workflow_dispatch")


@dataclass(frozen=True)
class Workflow:
    # OWNER/NAME
    repository: str
    server_url: str
    api_url: str
    event: object = field(repr=False)
    token: str | None = field(repr=False)

    def told(self, *keys: str) -> Any:
        """A value in the event, or None."""
        value = self.event
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    @property
    def pull_request(self) -> int | None:
        issue = self.told("issue", "number") if self.told("issue", "pull_request") else None
        number = self.told("pull_request", "number") or issue
        if isinstance(number, int):
            return number
        in_ref = re.fullmatch(r"refs/pull/([0-9]+)/\w+", os.environ.get("GITHUB_REF", ""))
        return int(in_ref[1]) if in_ref else None

    @property
    def head_commit(self) -> str | None:
        """The pull request's own commit. GITHUB_SHA is that of a trial merge, which its author has never seen."""
        commit = self.told("pull_request", "head", "sha") or self.told("workflow_run", "head_sha")
        return commit if isinstance(commit, str) else None

    @property
    def run_url(self) -> str | None:
        """The page of the run that made the report, which lists its artifacts."""
        run = self.told("workflow_run", "id") or os.environ.get("GITHUB_RUN_ID")
        return f"{self.server_url}/{self.repository}/actions/runs/{run}" if run else None

    @property
    def is_on_default_branch(self) -> bool:
        name = os.environ.get("GITHUB_EVENT_NAME")
        default = f"refs/heads/{self.told('repository', 'default_branch')}"
        # A schedule runs nowhere else.
        return name == "schedule" or (name in _OWN_CODE_EVENTS and os.environ.get("GITHUB_REF") == default)


def current_workflow() -> Workflow:
    repository = os.environ.get("GITHUB_REPOSITORY", "")
    if not re.fullmatch(r"[\w-][\w.-]*/(?!\.\.?$)[\w.-]+", repository, re.ASCII):
        cause = "this is no repository's name." if repository else "it is not set."
        raise InputError(cause, "GITHUB_REPOSITORY", "Set it to OWNER/NAME.")
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    # An HTTP library that refuses a header quotes it in its error.
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError("it holds a space or a character that no token has.", "GITHUB_TOKEN", "Copy the token again.")
    return Workflow(
        repository=repository,
        server_url=(os.environ.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/"),
        api_url=(os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/"),
        event=_event(),
        token=token or None,
    )


def _event() -> object:
    if not (path := os.environ.get("GITHUB_EVENT_PATH")):
        return None
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        cause = f"the event cannot be read ({error})."
        raise InputError(cause, "GITHUB_EVENT_PATH", "Outside GitHub Actions, unset it and give --pr.") from None


def add_to_summary(markdown: str) -> bool:
    """False where there is no job summary."""
    return _append("GITHUB_STEP_SUMMARY", f"{markdown}\n")


def set_output(name: str, line: object) -> None:
    _append("GITHUB_OUTPUT", f"{name}={line}\n")


def _append(variable: str, text: str) -> bool:
    if not (path := os.environ.get(variable)):
        return False
    try:
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise PublishError(f"The file that {variable} names cannot be written ({error.strerror}).") from None
    return True
