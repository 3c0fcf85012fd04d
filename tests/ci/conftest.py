import os
import subprocess
import time
from types import SimpleNamespace

import pytest

from tests.ci.github_server import TOKEN, GitHubServer


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    """These tests may themselves run on GitHub, and must reach nothing but their own servers."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GIT_", "INPUT_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that reportgen would have slept."""
    slept = []
    for module in ("github", "data_branch"):
        monkeypatch.setattr(f"reportgen.publish.{module}.time", SimpleNamespace(sleep=slept.append, time=time.time))
    return slept


@pytest.fixture
def github(own_environment, tmp_path, monkeypatch):
    with GitHubServer() as server:
        monkeypatch.setenv("GITHUB_API_URL", server.api_url)
        monkeypatch.setenv("GITHUB_SERVER_URL", (tmp_path / "server").as_uri())
        monkeypatch.setenv("GITHUB_REPOSITORY", "team/kernels")
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        yield server


class Remote:
    """A bare repository that refuses a forced push."""

    def __init__(self, folder):
        self.folder, self.url = folder, folder.as_uri()
        folder.mkdir(parents=True)
        self.git("init", "--bare", "--quiet")
        self.git("config", "receive.denyNonFastForwards", "true")

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.folder, capture_output=True, text=True, check=True)
        return done.stdout.splitlines()

    def files(self, branch="reportgen-data"):
        return self.git("ls-tree", "-r", "--name-only", branch)

    def subjects(self, branch="reportgen-data"):
        return self.git("log", "--reverse", "--format=%s", branch)

    def hook(self, name, script):
        path = self.folder / "hooks" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)


@pytest.fixture
def remote(own_environment, tmp_path):
    return Remote(tmp_path / "server" / "team" / "kernels.git")
