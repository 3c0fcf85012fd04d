"""One pull-request comment for each report, edited in place."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import Literal

from msgspec import Struct

from reportgen.model.errors import PublishError
from reportgen.publish.github import ATTEMPTS, GitHub, RefusedError, UnclearError, decoded

Outcome = Literal["created", "updated", "unchanged"]

_ACTIONS_BOT = "github-actions[bot]"


class _User(Struct):
    login: str


class _Comment(Struct):
    id: int
    body: str | None = None
    # None for an account that was deleted.
    user: _User | None = None


class _Head(Struct):
    sha: str


class _PullRequest(Struct):
    number: int
    head: _Head


class _Viewer(Struct):
    viewer: _User


class _Answer(Struct):
    data: _Viewer | None = None


def marker(report_id: str) -> str:
    """A comment's first line, which GitHub does not show. Later releases must go on finding it."""
    return f"<!-- reportgen:{report_id} -->\n"


def open_pull_request(github: GitHub, repository: str, head: str, commit: str) -> int | None:
    """The pull request from `head` (OWNER:BRANCH) that is still at `commit`."""
    pulls = github.listed(f"repos/{repository}/pulls", _PullRequest, state="open", head=head)
    return next((pull.number for pull in pulls if pull.head.sha == commit), None)


class StickyComment:
    def __init__(self, github: GitHub, repository: str, pull_request: int, report_id: str) -> None:
        self._github = github
        self._issues = f"repos/{repository}/issues"
        self._comments = f"{self._issues}/{pull_request}/comments"
        self._marker = marker(report_id)

    def put(self, markdown: str) -> Outcome:
        body = self._marker + markdown
        outcome = self._update(self._own(), body)
        if outcome is None:
            self._create(body)
            # The comment is there, so a failure to tidy up is no failure to publish.
            with suppress(PublishError):
                self._remove_doubles(body)
        return outcome or "created"

    def _update(self, own: list[_Comment], body: str) -> Outcome | None:
        """Bring the oldest up to date. None if there is none."""
        for comment in own:
            if (comment.body or "").replace("\r\n", "\n").strip() == body.strip():
                return "unchanged"
            try:
                self._github.request("PATCH", f"{self._issues}/comments/{comment.id}", {"body": body})
                return "updated"
            except RefusedError as error:
                # 404: someone deleted it after it was listed.
                if error.status != 404:
                    raise
        return None

    def _create(self, body: str) -> None:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                self._github.request("POST", self._comments, {"body": body}, repeatable=False)
                return
            except UnclearError:
                if self._update(self._own(), body):
                    return
                if attempt == ATTEMPTS:
                    raise

    def _remove_doubles(self, body: str) -> None:
        """Two jobs can post at once, and a post that seemed lost can land late. Every job keeps the oldest."""
        own = self._own()
        if len(own) > 1 and self._update(own[:1], body):
            for comment in own[1:]:
                self._github.request("DELETE", f"{self._issues}/comments/{comment.id}")

    def _own(self) -> list[_Comment]:
        """Anyone can quote or copy the marker, so the author has to match too."""
        comments = self._github.listed(self._comments, _Comment)
        # One that moves to the next page between two requests is listed twice.
        marked = {one.id: one for one in comments if (one.body or "").startswith(self._marker.rstrip())}
        return [one for _, one in sorted(marked.items()) if one.user and self._is_author(one.user.login)]

    def _is_author(self, login: str) -> bool:
        if self._person is not None:
            return login == self._person
        bot = login.removesuffix("[bot]")
        return login == _ACTIONS_BOT or (bot != login and bot == self._app)

    @cached_property
    def _person(self) -> str | None:
        """The owner of a personal token. GitHub refuses this question to a workflow's token and to an app's."""
        try:
            return decoded(self._github.request("GET", "user"), _User).login
        except RefusedError:
            return None

    @cached_property
    def _app(self) -> str | None:
        """Only GraphQL tells an app's token whose it is."""
        try:
            response = self._github.request("POST", self._github.graphql_path, {"query": "{ viewer { login } }"})
        except RefusedError:
            return None
        data = decoded(response, _Answer).data
        return data.viewer.login.removesuffix("[bot]") if data else None
