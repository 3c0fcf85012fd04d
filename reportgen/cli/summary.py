"""reportgen summary"""

from __future__ import annotations

from pathlib import Path

import click

from reportgen.cli.options import allow_rejected_option, config_option, inputs_argument


@click.command("summary")
@inputs_argument
@click.option("--json", "as_json", is_flag=True, help="Print report.json instead.")
@config_option
@allow_rejected_option
def command(inputs: tuple[Path, ...], as_json: bool, config: Path | None, allow_rejected: bool) -> int:
    """Print the findings, and write nothing."""
    from reportgen.cli.building import read_inputs, rejection_code
    from reportgen.cli.output import say
    from reportgen.pipeline import analyze
    from reportgen.render.report_json import report_json
    from reportgen.render.terminal import full_report_text

    report = analyze(read_inputs(inputs, config))
    if as_json:
        click.echo(report_json(report), nl=False)
    else:
        say(full_report_text(report))
    return rejection_code(report.inputs, allow_rejected=allow_rejected)
