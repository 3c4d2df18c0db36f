"""Recognise how a delimited text file is laid out, from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile

from gpu_transit.errors import InputError
from gpu_transit.files.published import FORMATS, Published

HeaderTest = Callable[[list[str]], bool]

_DELIMITERS = "\t;,|"  # ties go to the earlier: `a;b;1,5` has a decimal comma
_SAMPLE_LINES = 200
_NOT_TABLES = {
    r"<(!doctype|html|head|body|\?xml)[\s>]": "a web page or XML, not a table. Download the data file again",
    r'\[\s*(\{\s*"|\[\s*")': "one JSON array. Save it as JSON Lines or, if it is JSON-LD, as Turtle",
    r'<doc id="': "text, not a table. Run `gpu-transit extract` on it first",
}

MAX_LINE_BYTES = 1 << 26
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))  # its own limit is less than a cell of WebIsA


@dataclass(frozen=True)
class Layout:
    delimiter: str
    quoted: bool
    width: int
    skip: int = 0
    """The lines before the first row of data: titles, blank lines and the header."""
    header: list[str] | None = None
    published: Published | None = None

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with the number of the line that it ends on."""
        reader = csv.reader(lines, delimiter=self.delimiter, quoting=0 if self.quoted else csv.QUOTE_NONE)
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, cells


def sniff(sample: str, name: str, is_header: HeaderTest) -> Layout:
    """Find the delimiter that gives most rows one width, then the header if there is one."""
    for start, message in _NOT_TABLES.items():
        if re.match(rf"\s*{start}", sample, re.IGNORECASE):
            raise InputError(f"{name} is {message}.")
    lines = io.StringIO(sample, newline="").readlines()[:_SAMPLE_LINES]
    if not sample.strip(_DELIMITERS + " \r\n"):
        raise InputError(f"{name} is empty. Give a table with at least one row.")
    trials = [trial for delimiter in _DELIMITERS if (trial := _try_delimiter(lines, delimiter))]
    if not trials:
        raise InputError(f"{name} has one column. Separate the columns with tabs, commas or semicolons.")
    if known := next(filter(None, (_as_published(layout, lines, is_header) for _, layout in trials)), None):
        return known
    layout = max(trials, key=lambda trial: trial[0])[1]

    rows = list(layout.rows(lines))
    for line, cells in rows:
        if is_header(cells):
            return Layout(layout.delimiter, layout.quoted, len(cells), line, [cell.strip() for cell in cells])
        if not _is_title(cells, layout.width):
            break
    # Without a header to vouch for a title, only a comment is skipped: a short row may be damaged data.
    first = next((line for line, cells in rows if not _is_comment(cells)), 1)
    return Layout(layout.delimiter, layout.quoted, layout.width, first - 1)


def _as_published(layout: Layout, lines: list[str], is_header: HeaderTest) -> Layout | None:
    rows = list(dropwhile(lambda row: _is_title(row[1], len(row[1])), layout.rows(lines)))
    cells = [[cell.strip() for cell in row] for _, row in rows if len(row) == layout.width]
    if not cells or is_header(cells[0]):
        return None
    for published in FORMATS:
        as_wide = layout.width >= published.width and not any("".join(row[published.width :]) for row in cells)
        if as_wide and published.fits(cells):
            return replace(layout, skip=rows[0][0] - 1, published=published)
    return None


def _try_delimiter(lines: list[str], delimiter: str) -> tuple[int, Layout] | None:
    """The layout with this delimiter and the number of rows that fit it, if any row has two cells."""
    split = [line for line in lines if delimiter in line]
    # TSV has no quoting, so that `12" single` is a term, unless its writer quoted every row.
    quoted = delimiter != "\t" or all(re.search(r'(^|\t)"[^\t]*"\t', line) for line in split)
    try:
        widths = Counter(len(cells) for _, cells in Layout(delimiter, quoted, 0).rows(lines) if len(cells) > 1)
    except csv.Error:
        return None
    if not widths:
        return None
    width, fitting = widths.most_common(1)[0]
    return widths.total() if delimiter == "\t" else fitting, Layout(delimiter, quoted, width)


def _is_title(cells: list[str], width: int) -> bool:
    filled = sum(bool(cell.strip()) for cell in cells)
    return filled < 2 or len(cells) != width or _is_comment(cells)


def _is_comment(cells: list[str]) -> bool:
    """`#hashtag` in a row of several cells is a term."""
    return cells[0].startswith("# " if len(cells) > 1 else "#")
