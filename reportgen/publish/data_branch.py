"""A history that is kept on a git branch of its own.

Runs are only ever added, each under its own name. So a push that loses a race puts the same files on the winner's
commit and tries again: nothing is merged, and nothing is forced.
"""

from __future__ import annotations

import base64
import os
import random
import subprocess
import time
from pathlib import Path

from reportgen.model.errors import InputError, PublishError

# Each lost race is another job's success, so this many jobs can push at once.
_MOST_RACES = 30
_MOST_FAILURES = 3
_TIMEOUT_S = 300
_SETTINGS = {
    "user.name": "github-actions[bot]",
    "user.email": "41898282+github-actions[bot]@users.noreply.github.com",
    "commit.gpgSign": "false",
    "core.autocrlf": "false",
    "core.hooksPath": os.devnull,
    "credential.helper": "",
    # git would take the token along.
    "http.followRedirects": "false",
}


class DataBranch:
    """A private checkout in `folder`, so the job's own is neither needed nor touched."""

    def __init__(self, folder: Path, remote: str, name: str, token: str | None) -> None:
        self.folder = folder
        self._remote = remote
        self._name = name
        self._ref = f"refs/heads/{name}"
        self._secrets: list[str] = []
        settings = list(_SETTINGS.items())
        if token:
            basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            self._secrets = [basic, token]
            # The empty value clears any header from the runner's own config: GitHub refuses two.
            settings += [(f"http.{remote}.extraHeader", value) for value in ("", f"Authorization: Basic {basic}")]
        # In the environment, the token is in no file and on no command line.
        self._environment = {
            **{key: value for key, value in os.environ.items() if not _would_mislead(key)},
            **{f"GIT_CONFIG_KEY_{index}": key for index, (key, _) in enumerate(settings)},
            **{f"GIT_CONFIG_VALUE_{index}": value for index, (_, value) in enumerate(settings)},
            "GIT_CONFIG_COUNT": str(len(settings)),
            "GIT_TERMINAL_PROMPT": "0",
        }

    def check_out(self) -> None:
        """Fill `folder` from the branch. It stays empty if there is no such branch yet."""
        self.folder.mkdir(parents=True)
        self._git("init", "--quiet")
        try:
            self._git("check-ref-format", self._ref)
        except PublishError:
            raise InputError(f'"{self._name}" cannot name a branch.', fix="Use a name like reportgen-data.") from None
        self._catch_up()

    def push(self, message: str) -> bool:
        """Add the files that are new in `folder` to the branch. False if it has them all."""
        new = [name for name in self._git("ls-files", "--others", "-z").split("\0") if name]
        races = failures = 0
        while new:
            parent = self._git("rev-parse", "--revs-only", "HEAD")
            self._git("add", "--force", "--", *new)
            if not self._git("diff", "--cached", "--name-only"):
                # Another job recorded the same run, or a push that seemed to fail went through.
                return False
            self._git("commit", "--quiet", "--message", message)
            try:
                self._git("push", "--quiet", "--", self._remote, f"HEAD:{self._ref}")
                return True
            except PublishError as error:
                time.sleep(random.uniform(0.1, 1 + races + 2 * failures))
                lost = self._catch_up() != parent
                races, failures = races + lost, failures + (not lost)
                if races == _MOST_RACES or failures == _MOST_FAILURES:
                    fix = f"The job needs `contents: write`, and no rule may protect {self._name} from it."
                    raise PublishError(f"The run was not recorded. {error}\n  {fix}") from None
        return False

    def _catch_up(self) -> str:
        """Move to the branch's latest commit, and name it. Files that are only here stay."""
        if self._ref not in self._ask_remote("ls-remote", "--", self._remote, self._ref).split():
            self._git("update-ref", "-d", "HEAD")
            return ""
        self._ask_remote("fetch", "--quiet", "--depth=1", "--no-tags", "--", self._remote, self._ref)
        self._git("reset", "--quiet", "--mixed", "FETCH_HEAD", "--")
        self._git("checkout-index", "--all", "--force")
        return self._git("rev-parse", "HEAD")

    def _ask_remote(self, *arguments: str) -> str:
        for failures in range(1, _MOST_FAILURES):
            try:
                return self._git(*arguments)
            except PublishError:
                time.sleep(2 * failures)
        return self._git(*arguments)

    def _git(self, *arguments: str) -> str:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_S,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise PublishError(f"git {arguments[0]} did not finish in {_TIMEOUT_S} s.") from None
        except OSError as error:
            raise PublishError(f"git cannot be run ({error.strerror}).\n  The history needs git 2.31.") from None
        if done.returncode:
            said = " ".join(line.strip() for line in done.stderr.splitlines() if not line.startswith("hint:"))
            for secret in self._secrets:
                said = said.replace(secret, "***")
            raise PublishError(f"git {arguments[0]} failed for the branch {self._name}: {said}")
        return done.stdout.strip()


def _would_mislead(variable: str) -> bool:
    """Whether it points git at another repository, or makes it log its requests."""
    return variable in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_CURL_VERBOSE") or "GIT_TRACE" in variable
