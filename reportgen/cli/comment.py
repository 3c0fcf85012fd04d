"""reportgen comment"""

from __future__ import annotations

import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reportgen.cli import exit_codes
from reportgen.cli.options import PATH
from reportgen.cli.output import complain, say
from reportgen.model.errors import InputError

if TYPE_CHECKING:
    from reportgen.publish.workflow import Workflow

DEFAULT_ID = "report"


@click.command("comment")
@click.argument("report_dir", type=PATH)
@click.option("--pr", type=click.IntRange(min=1), metavar="N", help="The pull request. Default: that of the event.")
@click.option("--link", metavar="URL", help="Where the full report is. Default: the workflow run's page.")
@click.option("--id", "report_id", metavar="NAME", default=DEFAULT_ID, help="Each NAME keeps a comment of its own.")
def command(report_dir: Path, pr: int | None, link: str | None, report_id: str) -> int:
    """Create or update a report's pull-request comment.

    It reads GITHUB_TOKEN, GITHUB_REPOSITORY and GITHUB_API_URL. Where the token may not comment, as on a pull
    request from a fork, the text goes to the job summary.
    """
    from reportgen.publish.github import RefusedError
    from reportgen.publish.workflow import add_to_summary, current_workflow

    check_id(report_id)
    if link and not re.fullmatch(r"https?://\S{1,2000}", link):
        raise InputError("this is no web address.", "--link", "Give one that starts with https://.")
    workflow = current_workflow()
    markdown = comment_text(report_dir, workflow, link, report_id)
    try:
        post(markdown, workflow, pr, report_id)
    except RefusedError as error:
        if error.status != 403 or not add_to_summary(markdown):
            raise
        complain(f"{error}\n  The report is in the job summary instead.")
    return exit_codes.DONE


def check_id(report_id: str) -> None:
    # It goes into an HTML comment, which `--` may end, and into file names.
    if not re.fullmatch(r"\w[\w.-]{0,79}", report_id, re.ASCII) or "--" in report_id:
        fix = "Use up to 80 letters, digits, dots, underscores and single hyphens."
        raise InputError(f'"{report_id}" cannot be a report\'s id.', fix=fix)


def comment_text(report_dir: Path, workflow: Workflow, link: str | None, report_id: str) -> str:
    """Rendered from report.json, never copied from summary.md: the folder may be a stranger's artifact."""
    from reportgen.publish.comments import marker
    from reportgen.readers.earlier_report import find_report, read_whole_report
    from reportgen.render.markdown import MOST_BYTES, summary_markdown

    file = find_report(report_dir)
    if file is None:
        fix = "Name the folder that `reportgen build` or `reportgen compare` wrote."
        raise InputError("there is no report here.", fix=fix, path=str(report_dir))
    return summary_markdown(
        read_whole_report(file),
        link=link or workflow.run_url,
        commit=workflow.head_commit,
        most_bytes=MOST_BYTES - len(marker(report_id)),
    )


def post(markdown: str, workflow: Workflow, pr: int | None, report_id: str) -> None:
    from reportgen.publish.comments import StickyComment, open_pull_request
    from reportgen.publish.github import GitHub

    pr = pr or workflow.pull_request
    if pr is None and not workflow.told("workflow_run"):
        raise InputError("No pull request is known.", fix="Give its number with --pr.")
    if workflow.token is None:
        raise InputError("it is not set.", "GITHUB_TOKEN", "In a workflow, add: GITHUB_TOKEN: ${{ github.token }}")
    with closing(GitHub(workflow.api_url, workflow.token)) as github:
        if pr is None:
            # The event lists no pull request of a fork, and a number in the fork's artifact could be any.
            owner = workflow.told("workflow_run", "head_repository", "owner", "login")
            head = f"{owner}:{workflow.told('workflow_run', 'head_branch')}"
            pr = open_pull_request(github, workflow.repository, head, workflow.head_commit or "")
        if pr is None:
            say("No open pull request is at that run's commit, so there is nothing to comment on.")
            return
        outcome = StickyComment(github, workflow.repository, pr, report_id).put(markdown)
    where = f"the comment on {workflow.repository}#{pr}"
    say(f"Nothing changed in {where}." if outcome == "unchanged" else f"{outcome.capitalize()} {where}.")
