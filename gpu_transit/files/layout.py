"""Recognise how a delimited text file is laid out, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from gpu_transit.files.source import MAX_LINE_BYTES

HeaderTest = Callable[[list[str], list[list[str]]], bool]
"""Whether a row is the header, given some of the rows below it."""

HEADER_ROWS = 20  # among which a header is looked for
DELIMITERS = "\t;,|"  # ties go to the earlier: `a;b;1,5` has a decimal comma

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))  # its own limit is less than some real cells


@dataclass(frozen=True)
class Layout:
    delimiter: str
    quoted: bool
    width: int
    skip: int = 0
    """The lines before the first row of data: titles, blank lines and the header."""
    header: list[str] | None = None
    rows_above: int = 0
    """The rows of several cells above the header."""
    leading_names: tuple[str, ...] = ()
    """For a file without a header whose first columns are known. The others are then not read."""

    @property
    def guards_formulas(self) -> bool:
        """Whether this is CSV. A spreadsheet may have saved ours again with semicolons."""
        return self.delimiter in ",;" and not self.leading_names

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with the number of the line that it ends on."""
        reader = csv.reader(
            lines, delimiter=self.delimiter, quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        )
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, cells


def possible_layouts(lines: list[str]) -> list[Layout]:
    """One for each delimiter that splits a row, starting with the one that gives most rows one width."""
    trials = [trial for delimiter in DELIMITERS if (trial := _try_delimiter(lines, delimiter))]
    trials.sort(key=lambda trial: -trial[0])
    return [layout for _, layout in trials]


def find_header(layout: Layout, lines: list[str], is_header: HeaderTest) -> Layout:
    """The layout with its header, if there is one, and the line where the data starts.

    Above a header there may be titles, and one more row that groups its columns.
    """
    rows = list(layout.rows(lines))
    above = 0
    for number, (line, cells) in enumerate(rows):
        below = [row for _, row in rows[number + 1 :][:HEADER_ROWS] if len(row) == len(cells)]
        if is_header(cells, below) and (not above or _may_group_columns(rows[number - 1][1])):
            header = [cell.strip() for cell in cells]
            return replace(layout, width=len(cells), skip=line, header=header, rows_above=above)
        above += len(cells) == layout.width and not is_title(cells)
        if above > 1:
            break
    # Without a header to vouch for a title, only a comment is skipped: a short row may be damaged data.
    first_line = next((line for line, cells in rows if not _is_comment(cells)), 1)
    return replace(layout, skip=first_line - 1)


def _try_delimiter(lines: list[str], delimiter: str) -> tuple[int, Layout] | None:
    """The number of rows that speak for this delimiter, and the layout with it, if any row has two cells."""
    is_tab = delimiter == "\t"
    layout = Layout(delimiter, not is_tab or _is_quoted_tsv(lines), width=0)
    try:
        widths = Counter(len(cells) for _, cells in layout.rows(lines) if len(cells) > 1)
    except csv.Error:
        return None
    if not widths:
        return None
    width, fitting = widths.most_common(1)[0]
    support = widths.total() if is_tab else fitting
    return support, replace(layout, width=width)


def _is_quoted_tsv(lines: list[str]) -> bool:
    """TSV has no quoting, so that `12" single` is a term, unless its writer quoted every row."""
    return all(re.search(r'(^|\t)"[^\t]*"\t', line) for line in lines if "\t" in line)


def _may_group_columns(cells: list[str]) -> bool:
    """A row of two cells, or with a number, is likelier an edge."""
    return len(cells) > 2 and not any(re.fullmatch(r"[\d\s.,]+", cell) for cell in cells)


def is_title(cells: list[str]) -> bool:
    filled = sum(bool(cell.strip()) for cell in cells)
    return filled < 2 or _is_comment(cells)


def _is_comment(cells: list[str]) -> bool:
    """`#hashtag` in a row of several cells is a term."""
    return cells[0].startswith("# " if len(cells) > 1 else "#")
