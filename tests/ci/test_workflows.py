"""The action, this project's workflows and the recipes in the docs, as actionlint sees them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
MANUAL = (ROOT / "docs" / "ci.md").read_text("utf-8")
WORKFLOWS = {path.name: path.read_text("utf-8") for path in sorted((ROOT / ".github" / "workflows").glob("*.yml"))}
RECIPES = {
    f"{path.name}-{number}": text
    for path in (ROOT / "README.md", ROOT / "docs" / "ci.md")
    for number, text in enumerate(re.findall(r"^```yaml\n(.*?)^```", path.read_text("utf-8"), re.S | re.M), 1)
    if "\njobs:" in text
}
# GitHub added this key after actionlint 1.7.12.
NEWER_THAN_ACTIONLINT = 'unexpected key "queue" for "concurrency"'


@pytest.fixture
def lint(tmp_path):
    """The complaints about a workflow. The action is made a local one, so that its inputs and outputs are checked."""
    if not shutil.which("actionlint"):
        (pytest.fail if os.environ.get("REPORTGEN_REQUIRE_ACTIONLINT") else pytest.skip)("actionlint is not installed")
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github" / "workflows").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)

    def complaints(text):
        (tmp_path / ".github" / "workflows" / "one.yml").write_text(
            re.sub(r"uses: OWNER/reportgen@\S+", "uses: ./", text)
        )
        command = ["actionlint", "-oneline", "-ignore", NEWER_THAN_ACTIONLINT]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == bool(done.stdout), done.stderr
        return done.stdout

    return complaints


@pytest.mark.parametrize("name", [*WORKFLOWS, *RECIPES])
def test_actionlint_accepts_it(name, lint):
    assert lint((WORKFLOWS | RECIPES)[name]) == ""


def test_a_recipe_is_checked_against_the_actions_inputs(lint):
    assert 'input "result" is not defined' in lint(RECIPES["ci.md-1"].replace("results: results", "result: results"))


def test_actionlint_accepts_the_actions_steps(lint):
    # actionlint reads no action's steps, so they go into a workflow that has the same inputs.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    assert lint(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})) == ""


def test_no_expression_is_pasted_into_a_script():
    jobs = [job for text in (WORKFLOWS | RECIPES).values() for job in yaml.safe_load(text)["jobs"].values()]
    scripts = [step["run"] for job in [ACTION["runs"], *jobs] for step in job["steps"] if "run" in step]
    assert len(scripts) > 5
    assert [script for script in scripts if "${{" in script] == []


def test_the_manual_has_every_input_and_output():
    assert [name for name in [*ACTION["inputs"], *ACTION["outputs"]] if f"`{name}`" not in MANUAL] == []
