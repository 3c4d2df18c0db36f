"""Whether a row of a taxonomy's table is its header. docs/files.md gives the rules."""

import re
from contextlib import suppress

from gpu_transit.errors import InputError
from gpu_transit.files.layout import HeaderTest, is_title
from gpu_transit.files.numbers import is_number
from gpu_transit.taxonomy.columns import gives_edges, header_names_in, header_roles, is_column_name, stated_roles
from gpu_transit.taxonomy.request import Request

_FRAME_HEADERS = ["0", "1"], ["0", "1", "2"]  # of a data frame with unnamed columns
_LEAST_BELOW = 2  # rows, to tell that the first is unlike them


def header_test(request: Request) -> HeaderTest:
    def is_header(cells: list[str], below: list[list[str]]) -> bool:
        if request.header is not None:
            return request.header and bool(below) and not is_title(cells)
        if len(cells) > 2 and below and _names_roles(below[0]) and below[0] != cells:
            return False  # it only groups the columns
        return _has_stated_names(cells, request) or _is_all_names(cells) or _lacks_digits(cells, below, request)

    return is_header


def _names_roles(cells: list[str]) -> bool:
    """`child, parent` is a header, but `child, parent, 12` is an edge."""
    return gives_edges(header_roles(cells)) and not any(map(is_number, cells))


def _is_all_names(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return cells in _FRAME_HEADERS or _names_roles(cells) or (len(filled) > 1 and all(map(is_column_name, filled)))


def _has_stated_names(cells: list[str], request: Request) -> bool:
    names = {name.lower() for name in header_names_in(request.columns or ())}
    return bool(names) and names <= {cell.strip().lower() for cell in cells}


def _lacks_digits(cells: list[str], below: list[list[str]], request: Request) -> bool:
    """Whether it has words where a column of counts or ids has digits."""
    has_paths = any(" > " in cell for row in below for cell in row)
    term_columns = {0, 1} if len(cells) <= 3 and not has_paths else set[int]()
    if request.columns:
        with suppress(InputError):  # which is raised once the header is known
            roles = stated_roles(request.columns, None)
            term_columns = {column for role, column in roles.items() if re.match(r"hyp\w+nym$|level|path", role)}
    if is_title(cells) or any(map(is_number, cells)):
        return False

    def has_digit(cell: str) -> bool:
        return any(map(str.isdigit, cell))

    for column in set(range(len(cells))) - term_columns:
        is_coded = len(below) >= _LEAST_BELOW and all(has_digit(row[column]) for row in below)
        if is_coded and cells[column].strip() and not has_digit(cells[column]):
            return True
    return False
