"""The history's branch, against a local bare repository."""

import base64
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reportgen.model.errors import InputError, PublishError
from reportgen.publish.data_branch import DataBranch
from tests.ci.github_server import TOKEN, GitHubServer


def job(url, name, *files, branch="reportgen-data"):
    """A checkout that has added these files, by default one of its own name."""
    checkout = DataBranch(Path(name).resolve(), url, branch, TOKEN)
    checkout.check_out()
    for file in files or [name]:
        (checkout.folder / file).write_text(file)
    return checkout


@pytest.mark.parametrize("earlier", [[], ["0"]])
def test_the_loser_of_a_race_goes_on_top_of_the_winner(earlier, remote):
    for name in earlier:
        job(remote.url, name).push(name)
    first, second = job(remote.url, "a", "a", "marker"), job(remote.url, "b", "b", "marker")
    assert first.push("a") and second.push("b")
    assert remote.subjects() == [*earlier, "a", "b"]
    assert remote.files() == [*earlier, "a", "b", "marker"]
    assert (second.folder / "a").read_text() == "a"


def test_six_pushes_at_once_lose_nothing(remote):
    jobs = [job(remote.url, name) for name in "abcdef"]
    with ThreadPoolExecutor(len(jobs)) as pool:
        assert all(pool.map(lambda one: one.push("run"), jobs))
    assert remote.files() == list("abcdef")


def test_a_run_that_another_job_pushed_adds_no_commit(remote):
    first, second = job(remote.url, "a", "run"), job(remote.url, "b", "run")
    assert [first.push("a"), second.push("b"), job(remote.url, "c", "run").push("c")] == [True, False, False]
    assert remote.subjects() == ["a"]


def test_a_run_that_was_dropped_meanwhile_stays_dropped(remote):
    job(remote.url, "a").push("a")
    job(remote.url, "b").push("b")
    late = job(remote.url, "c")
    remote.git("update-ref", "refs/heads/reportgen-data", "reportgen-data~")
    late.push("c")
    assert remote.files() == ["a", "c"]


def test_a_push_that_fails_once_is_repeated(remote):
    remote.hook("pre-receive", "test -e tried || { touch tried; exit 1; }")
    assert job(remote.url, "a").push("a")
    assert remote.subjects() == ["a"]


def test_a_refused_push_is_explained_without_the_token(remote):
    remote.hook("pre-receive", f"echo >> tries; echo protected from {TOKEN}; exit 1")
    with pytest.raises(PublishError, match=r"(?s)not recorded.*protected from \*\*\*.*contents: write"):
        job(remote.url, "a").push("a")
    assert (remote.folder / "tries").read_text() == "\n" * 3


def test_the_runners_own_git_settings_do_not_matter(remote, tmp_path, monkeypatch):
    Path("ignored").write_text("*\n")
    Path("gitconfig").write_text(f"[commit]\ngpgsign = true\n[core]\nexcludesFile = {tmp_path / 'ignored'}\n")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    checkout = job(remote.url, "a")
    monkeypatch.delenv("GIT_DIR")
    assert checkout.push("a") and remote.files() == ["a"]
    assert not Path("elsewhere").exists()


def test_the_token_goes_to_the_remote_alone_and_into_no_file():
    basic = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
    with GitHubServer() as server, GitHubServer() as other:
        Path("gitconfig").write_text(f'[http "{server.url}/"]\nextraHeader = Authorization: Basic stale\n')
        server.fail("GET", 302, headers={"Location": f"{other.url}/r.git/info/refs?service=git-upload-pack"}, times=9)
        with pytest.raises(PublishError, match="ls-remote failed"):
            job(f"{server.url}/team/kernels.git", "a")
    assert (server.authorizations, other.requests) == ([f"Basic {basic}"] * 3, [])
    stored = b"".join(path.read_bytes() for path in Path("a").rglob("*") if path.is_file())
    assert TOKEN.encode() not in stored and basic.encode() not in stored


@pytest.mark.parametrize("name", ["two words", "a:main", "../up", "*"])
def test_a_name_that_no_branch_can_have_is_bad_input(name, remote):
    with pytest.raises(InputError, match="cannot name a branch"):
        job(remote.url, "a", branch=name)
