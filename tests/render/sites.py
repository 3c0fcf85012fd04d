"""Writing a site for a test, and reading its CSV files back."""

import csv
import io

from reportgen.render.site import site_files


def write_site(folder, report, timelines=None, css=""):
    for path, content in site_files(report, timelines or {}, single_file=True, css=css).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))
