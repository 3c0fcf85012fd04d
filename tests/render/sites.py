"""Writing a site for a test, and reading it back."""

import csv
import io
from html.parser import HTMLParser

from reportgen.render.site import site_files


def write_site(folder, report, timelines=None, css=""):
    for path, content in site_files(report, timelines or {}, single_file=True, css=css).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


class Document(HTMLParser):
    """A page as a browser would parse it."""

    def __init__(self, content):
        super().__init__()
        self.elements, self.texts, self.scripts = [], [], []
        self.feed(content.decode())
        self.ids = [attributes["id"] for _, attributes in self.elements if "id" in attributes]
        self.text = "".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        (self.scripts if self.cdata_elem in ("script", "style") else self.texts).append(data)

    def values(self, name):
        return [attributes[name] for _, attributes in self.elements if name in attributes]


def read_site(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def documents(files):
    """The separate pages."""
    return {path: Document(each) for path, each in files.items() if path.endswith(".html") and path != "report.html"}
