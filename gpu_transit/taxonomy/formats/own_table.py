"""Open a source that is a table again, to give it back with changes."""

from collections.abc import Callable, Mapping

from gpu_transit.events import quiet
from gpu_transit.files.edited_rows import Cells, NewRows, with_rows
from gpu_transit.files.preview import Preview
from gpu_transit.files.read import read_table
from gpu_transit.files.sheet import Sheet
from gpu_transit.taxonomy.columns import Roles, has_both_ends
from gpu_transit.taxonomy.formats.format import Document
from gpu_transit.taxonomy.header import header_test
from gpu_transit.taxonomy.marks import read_marks
from gpu_transit.taxonomy.outline import Link

RowMaker = Callable[[Sheet, Roles, list[Link]], NewRows]
"""Makes the rows of new concepts in one layout. It leaves out any that the table has no room for."""


def reopened(document: Document) -> tuple[Preview, Sheet]:
    preview = Preview(document.open(), header_test(document.request()))
    return preview, read_table(preview, whole=True).joined()


def roles_in(sheet: Sheet, document: Document) -> Roles:
    # These two import the list of formats.
    from gpu_transit.taxonomy.id_tables import settle_ids
    from gpu_transit.taxonomy.roles import choose_roles

    with quiet():
        roles, _ = choose_roles(sheet, None, document.request())
    if not has_both_ends(roles):
        return roles
    return settle_ids(sheet, roles, read_marks(sheet, roles, None), has_names_file=True)


def grown_table(document: Document, new: list[Link], make_rows: RowMaker) -> bytes:
    preview, sheet = reopened(document)
    return with_rows(preview, sheet, make_rows(sheet, roles_in(sheet, document), new))


def cells_of(link: Link, roles: Roles, others: Mapping[str, str]) -> Cells:
    """A new concept's id and definition, and the `others` by their roles, where there are columns for them."""
    texts = {"hyponym_id": link.low.id, "definition": link.low.definition, **others}
    return {roles[role]: text for role, text in texts.items() if text and role in roles}
