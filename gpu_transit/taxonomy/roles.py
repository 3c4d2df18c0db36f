"""Choose what each column of a taxonomy's table holds: by `--columns`, by the header, or by their order."""

import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.files.numbers import SAMPLE_ROWS, is_number, is_numeric
from gpu_transit.files.sheet import Sheet
from gpu_transit.taxonomy.columns import (
    Roles,
    gives_edges,
    has_everyday_names,
    header_roles,
    in_plain_words,
    named_groups,
    stated_roles,
)
from gpu_transit.taxonomy.formats.format import ENDS, Format
from gpu_transit.taxonomy.formats.paths import SEPARATOR
from gpu_transit.taxonomy.marks import OUR_COLUMNS, is_from_clean, truth_column
from gpu_transit.taxonomy.relations import relation_column
from gpu_transit.taxonomy.request import ADD_HEADER, Reading, Request

_COUNT_COLUMN = 2  # where nothing says otherwise
_SEARCHED_ROWS = 2000
# Names that mean so only if the cells bear it out.
_MAY_BE_RELATIONS = "label", "type", "kind", "link", "edge", "link type", "edge type", "edge label"
_MAY_BE_VERDICTS = "label", "verdict", "judgement", "judgment", "correct", "valid", "gold", "truth", "is hypernym"


def choose_roles(sheet: Sheet, known: Format | None, request: Request) -> tuple[Roles, Reading]:
    takes_columns = request.is_main and (known is None or known.takes_columns)
    header = sheet.table.column_names if sheet.has_header else None
    named = header_roles(header or ())
    if request.columns is not None:
        roles = stated_roles(request.columns, header)
        _check_stated(sheet, known, roles)
        reading = Reading("--columns")
    elif known and not known.is_any_table:
        roles = named
        reading = Reading(known.name, doubt=_doubt_about(known, takes_columns), is_mined=known.is_mined)
    elif gives_edges(named):
        roles = named
        reading = Reading("the header")
        if sheet.layout and header and has_everyday_names(header) and request.header is None:
            reading = _with_everyday_header(header, takes_columns)
    else:
        roles = _by_content(sheet) or _by_order(sheet, named, takes_columns)
        direction = "its paths" if "path" in roles else "its relations" if "relation" in roles else None
        reading = Reading(direction, note=_header_note(header) if header and sheet.layout else "")

    roles = _with_marks(sheet, roles)
    note = reading.note
    if is_from_clean(sheet):
        roles.pop("count", None)
    elif known is None and "count" not in roles and set(ENDS) <= roles.keys() and "hypernym_id" not in roles:
        note = "; ".join(filter(None, [note, _count_hint(sheet, roles, takes_columns)]))
    return roles, reading._replace(note=note, takes_columns=takes_columns)


def unread_columns(sheet: Sheet, roles: Roles) -> dict[str, int]:
    """An account of those that hold text, and so could hold edges."""
    names = []
    for column, name in enumerate(sheet.table.column_names):
        if column not in roles.values() and in_plain_words(name) not in OUR_COLUMNS:
            cells = sheet.table[column][:_SEARCHED_ROWS].to_pylist()
            if any(cell and not is_number(str(cell)) for cell in cells):
                names.append(name if sheet.has_header else f"number {column + 1}")
    return {f"column of other text ({', '.join(names)})": len(names)} if names else {}


def _doubt_about(known: Format, takes_columns: bool) -> str:
    if not known.has_lookalikes:
        return ""
    remedy = "Pass --columns skip,hypernym,hyponym or --columns skip,hyponym,hypernym" if takes_columns else ADD_HEADER
    return f"is laid out as {known.name} is, but WordNet has its terms the other way round. {remedy}"


def _header_note(header: list[str]) -> str:
    return f"{', '.join(header)!r} is taken for the header"


def _with_everyday_header(header: list[str], takes_columns: bool) -> Reading:
    row = ", ".join(header)
    remedy = ADD_HEADER
    if takes_columns:
        remedy = "Pass --no-header if it is an edge, or else --header, with --columns hyponym,hypernym to turn it round"
    doubt = f"starts with {row!r}. If that is a header, WordNet has the rows below it the other way round. {remedy}"
    return Reading("the header", note=_header_note(header), doubt=doubt)


def _check_stated(sheet: Sheet, known: Format | None, stated: Roles) -> None:
    if known and not known.takes_columns:
        raise says_what_is_what(sheet.name, known)
    width = sheet.table.num_columns
    if max(stated.values()) >= width:
        raise InputError(f"{sheet.name} has {width} columns, and --columns lists more. List only those it has.")


def says_what_is_what(name: str, known: Format) -> InputError:
    return InputError(f"{name} is {known.name}, which says what is what. Leave --columns out.")


def _by_content(sheet: Sheet) -> Roles:
    """A column of paths, or two terms with a known relation between them."""
    top = sheet.part(sheet.table[:_SEARCHED_ROWS], 0)
    width = top.table.num_columns
    for column in range(width):
        if 2 * (pc.sum(pc.match_substring(top.prose(column), SEPARATOR)).as_py() or 0) >= max(len(top.table), 1):
            cells = top.prose(0).to_pylist()
            has_ids = column > 0 and not sheet.has_header and all(cell and " " not in cell.strip() for cell in cells)
            id_column = 0 if has_ids else named_groups(sheet.table.column_names).get("", {}).get("id")
            return {"path": column} if id_column is None else {"path": column, "hyponym_id": id_column}
    if width in (3, 4) and relation_column(top, [1]) is not None:
        return dict(zip(("hyponym", "relation", "hypernym", "count"), range(width), strict=False))
    if width == 3 and relation_column(top, [2]) is not None:
        return {"hyponym": 0, "hypernym": 1, "relation": 2}
    return {}


def _by_order(sheet: Sheet, named: Roles, takes_columns: bool) -> Roles:
    """Two terms, and then perhaps a count."""
    width = sheet.table.num_columns
    starts_with_number = width == 3 and is_numeric(sheet, 0) and not is_numeric(sheet, _COUNT_COLUMN)
    count_is_elsewhere = named.get("count", _COUNT_COLUMN) != _COUNT_COLUMN
    has_three_terms = width == 3 and not any(map(is_number, sheet.prose(_COUNT_COLUMN)[:SAMPLE_ROWS].to_pylist()))
    if has_three_terms and truth_column(sheet, [_COUNT_COLUMN]) is not None:
        return {"hyponym": 0, "hypernym": 1, "truth": _COUNT_COLUMN}
    if width not in (2, 3) or starts_with_number or count_is_elsewhere or has_three_terms:
        remedy = "Add one"
        if takes_columns:
            remedy += (
                ", or say what they hold with --columns, as in skip,hyponym,hypernym,count or id,name,parent_id "
                "or level,level,level. --header says that the first row holds no data"
            )
        raise sheet.error(0, f"there are {width} columns, and no header that says what they hold. {remedy}.")
    return dict(zip((*ENDS, "count"), range(width), strict=False))


def _with_marks(sheet: Sheet, roles: Roles) -> Roles:
    """With the columns that say which rows are edges, where the header names them."""
    if not sheet.has_header:
        return roles
    free = {column: in_plain_words(name) for column, name in enumerate(sheet.table.column_names)}
    free = {column: name for column, name in free.items() if column not in roles.values()}
    marks = {"relation": header_roles(sheet.table.column_names).get("relation")}
    if marks["relation"] not in free:
        marks["relation"] = relation_column(sheet, [one for one in free if free[one] in _MAY_BE_RELATIONS])
    marks["truth"] = truth_column(sheet, [one for one in free if free[one] in _MAY_BE_VERDICTS])
    return {role: column for role, column in marks.items() if column is not None} | roles


def _count_hint(sheet: Sheet, roles: Roles, takes_columns: bool) -> str:
    unused = (column for column in range(sheet.table.num_columns) if column not in roles.values())
    numeric = [column for column in unused if is_numeric(sheet, column)]
    note = "no count column, so each row counts 1"
    if not numeric:
        return note
    place = "in --columns" if takes_columns else "count in the header"
    return f"{note} (name column {numeric[-1] + 1} {place} if it holds the counts)"
