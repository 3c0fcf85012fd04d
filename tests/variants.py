"""A clean file as people, Windows and spreadsheets save it. Each variant has to read as the clean file does.

    for variant in variants_for(path):
        saved.write_bytes(variant.save(path.read_bytes()))

Saving can move lines, so compare results without their places.
"""

import csv
import gzip
import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

JSON, TABLE, TEXT, BINARY = "json", "table", "text", "binary"
ANY_TEXT = (JSON, TABLE, TEXT)


class Variant(NamedTuple):
    name: str
    kinds: tuple[str, ...]
    save: Callable[[bytes], bytes]
    # The saved file can be truly ambiguous. Then a refusal whose message holds this word is right too.
    may_refuse_with: str | None = None


def kind_of(path: Path) -> str:
    data = path.read_bytes()
    if b"\0" in data[:4096] or data.startswith(b"\x1f\x8b"):
        return BINARY
    if re.match(rb'\s*(\{|\[\s*[{\["])', data):
        return JSON
    return TABLE if path.suffix == ".csv" else TEXT


def variants_for(path: Path) -> list[Variant]:
    kind = kind_of(path)
    return [variant for variant in VARIANTS if kind in variant.kinds]


def _text(data):
    return data.decode("utf-8-sig").replace("\r\n", "\n")


def _as_text(change):
    return lambda data: change(_text(data)).encode()


def _encoded(encoding, line_end="\n", bom=""):
    return lambda data: (bom + _text(data).replace("\n", line_end)).encode(encoding)


def _latin1(data):
    try:
        return _text(data).encode("latin-1")
    except UnicodeEncodeError:
        return data


def _each_line(change):
    return _as_text(lambda text: "".join(f"{change(line)}\n" for line in text.removesuffix("\n").split("\n")))


def _table(delimiter=",", *, name=None, cell=None, joined_by=None, quoting=csv.QUOTE_MINIMAL, row_end=""):
    """Write the table's lines again. Its header is the first of the widest lines; what lies above it stays."""

    def write(cells):
        if joined_by:
            return joined_by.join(map(write_plain, ([one] if one else [] for one in cells)))
        return write_plain(cells)

    def write_plain(cells):
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerow(cells)
        return line.getvalue()[:-1]

    def save(text):
        lines = text.split("\n")
        reader = csv.reader(lines, skipinitialspace=True)
        records, start = [], 0
        for cells in reader:
            records.append((cells, "\n".join(lines[start : reader.line_num])))
            start = reader.line_num
        widest = max(len(cells) for cells, _ in records)
        header = next(index for index, (cells, _) in enumerate(records) if len(cells) == widest)
        saved = []
        for index, (cells, written) in enumerate(records):
            change = (name if index == header else cell) or str
            in_table = index >= header and len(cells) > 1
            saved.append(write([change(one) for one in cells]) + row_end if in_table else written)
        return "\n".join(saved)

    return _as_text(save)


def _decimal_comma(cell):
    is_number = re.fullmatch(r"-?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?([eE][-+]?\d+)?", cell.strip())
    return cell.translate(str.maketrans(".,", ",.")) if is_number else cell


def _with_decimal_commas(data):
    has_them = re.search(rb'"\d+,\d\d?"|"\d+(\.\d{3}){2}"', data)
    return _table(";", cell=None if has_them else _decimal_comma)(data)


def _redumped(**options):
    def save(text):
        try:
            return json.dumps(json.loads(text), **options)
        except ValueError:
            return text

    return _as_text(save)


VARIANTS = (
    Variant("gzip", (*ANY_TEXT, BINARY), lambda data: data if data[:2] == b"\x1f\x8b" else gzip.compress(data, 1)),
    Variant("bom", ANY_TEXT, _encoded("utf-8", bom="\ufeff")),
    Variant("powershell", ANY_TEXT, _encoded("utf-16-le", "\r\n", "\ufeff")),
    Variant("utf-16-be", ANY_TEXT, _encoded("utf-16-be", bom="\ufeff")),
    Variant("utf-16-no-bom", ANY_TEXT, _encoded("utf-16-le")),
    Variant("utf-32", ANY_TEXT, _encoded("utf-32-le", bom="\ufeff")),
    Variant("gzip-of-utf-16", ANY_TEXT, lambda data: gzip.compress(_encoded("utf-16")(data), 1)),
    Variant("latin-1", ANY_TEXT, _latin1),
    Variant("crlf", ANY_TEXT, _encoded("utf-8", "\r\n")),
    Variant("cr", ANY_TEXT, _encoded("utf-8", "\r")),
    Variant("no-final-newline", ANY_TEXT, _as_text(lambda text: text.rstrip("\n"))),
    Variant("blank-lines-around", ANY_TEXT, _as_text(lambda text: f"\n \n{text}\n\n  \n")),
    Variant("trailing-spaces", ANY_TEXT, _each_line(lambda line: line if line.count('"') % 2 else f"{line}  ")),
    Variant("title", (TABLE, TEXT), _as_text(lambda text: f"Résultats du test\n\n{text}")),
    Variant("colour-codes", (TABLE, TEXT), _each_line(lambda line: f"\x1b[1;32m{line}\x1b[0m")),
    Variant("no-break-spaces", (TABLE, TEXT), _as_text(lambda text: text.replace(" ", "\xa0"))),
    Variant("empty-rows", (TABLE,), _table(row_end="\n\n,,,")),
    Variant("semicolons", (TABLE,), _table(";"), "ambiguous"),
    Variant("decimal-commas", (TABLE,), _with_decimal_commas, "ambiguous"),
    Variant("tabs", (TABLE,), _table("\t"), "ambiguous"),
    Variant("sep-line", (TABLE,), lambda data: b"sep=;\n" + _table(";")(data), "ambiguous"),
    Variant("quote-all", (TABLE,), _table(quoting=csv.QUOTE_ALL)),
    Variant("spaces-around-cells", (TABLE,), _table(joined_by=" , ")),
    Variant("trailing-delimiter", (TABLE,), _table(row_end=",")),
    Variant("minified", (JSON,), _redumped(separators=(",", ":"), ensure_ascii=False)),
    Variant("indented-with-escapes", (JSON,), _redumped(indent="\t")),
)

# These change names that a report shows as they were written, so compare their results without regard to case.
CASE_VARIANTS = (
    Variant("upper-case-header", (TABLE,), _table(name=str.upper)),
    Variant("lower-case-header", (TABLE,), _table(name=str.lower)),
)
