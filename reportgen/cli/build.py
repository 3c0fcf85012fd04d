"""reportgen build"""

from __future__ import annotations

from pathlib import Path

import click

from reportgen.cli.options import PATH, BuildOptions, build_options


@click.command("build")
@click.argument("inputs", metavar="[INPUT...]", nargs=-1, type=PATH)
@build_options
def command(inputs: tuple[Path, ...], options: BuildOptions) -> int:
    """Write the report for some files or folders.

    With no INPUT, the working folder is searched.
    """
    from reportgen.cli.building import deliver, read_inputs
    from reportgen.pipeline import analyze
    from reportgen.render.folder import check_folder

    check_folder(options.output)
    dataset = read_inputs(inputs or [Path()], options.config, options.output)
    return deliver(analyze(dataset), dataset, options)
