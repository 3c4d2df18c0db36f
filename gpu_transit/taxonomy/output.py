"""Write edges in the format that an output's ending asks for, or give a source back in its own."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.events import log, quiet
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import USUAL_ENDINGS, check_ending, opened_for_writing, unpacked_name, write_all
from gpu_transit.lexicon.terms import look_up_unsorted
from gpu_transit.taxonomy.concepts import Concept
from gpu_transit.taxonomy.edge_rows import EdgeRows, read_edge_rows
from gpu_transit.taxonomy.formats import FORMATS
from gpu_transit.taxonomy.formats.format import ID_COLUMNS, Document, Format
from gpu_transit.taxonomy.formats.pruning import Pair, Pruning
from gpu_transit.taxonomy.outline import CONCEPT_COLUMNS, Link, Outline

if TYPE_CHECKING:
    from gpu_transit.taxonomy.graph import Taxonomy

_BY_ENDING = {ending: known for known in FORMATS for ending in known.endings}
_SUGGESTED = ".ttl", ".rdf", ".owl", ".obo", ".json", ".paths.txt"
_EDGES = ".edges"  # before a table's ending, it asks for a table of edges whatever the source is


def format_for(path: PathLike | None) -> Format | None:
    """None for a table of edges."""
    return None if path is None else _BY_ENDING.get(_ending(path))


def _ending(path: PathLike) -> str:
    """The last, with the one before it if that says more."""
    name = unpacked_name(path)
    both = "".join(name.suffixes[-2:])
    return both if both in _BY_ENDING or both.startswith(f"{_EDGES}.") else name.suffix


def check_edge_ending(path: PathLike | None, is_whole: bool = True, source: object = None) -> None:
    """`source` is the taxonomy that may be given back."""
    known = format_for(path)
    source_name = source if isinstance(source, str | Path) else getattr(source, "name", "")
    if known is None and not (is_whole and path and source_name and _ending(path) == _ending(source_name)):
        check_ending(path, [*USUAL_ENDINGS, *_SUGGESTED])
    if known and known.holds_only_whole and not is_whole:
        raise InputError(
            f"{path} would be {known.name}, which holds only a whole taxonomy. Add --merged, or write .tsv."
        )


def own_format(graph: "Taxonomy", path: PathLike | None) -> Format | None:
    """The format of the graph's source, if the output asks for that."""
    if path is None or graph.document is None:
        return None
    [own] = (known for known in FORMATS if known.name == graph.document.format)
    is_same = bool(_ending(path)) and _ending(path) == _ending(graph.document.name)
    return own if is_same or _ending(path) in own.own_endings else None


def write_edges(tables: Iterable[pa.Table], path: PathLike | None, lone: Iterable[Concept] = ()) -> None:
    """The tables need their `CONCEPT_COLUMNS` for any format but a table of edges, if the graph has ids."""
    if path is not None and (known := format_for(path)):
        assert known.write
        known.write(Outline(tables, lone), Path(path))
    else:
        check_ending(path, [*USUAL_ENDINGS, *_SUGGESTED])
        write_all(
            (table.select([name for name in table.column_names if name not in CONCEPT_COLUMNS]) for table in tables),
            path,
        )


def give_back(graph: "Taxonomy", own: Format, new: Iterable[pa.Table], path: PathLike) -> None:
    assert own.amend
    assert graph.document
    outline = Outline(with_concepts(graph, table) for table in new)
    with opened_for_writing(path) as stream:
        own.amend(graph.document, outline, Path(path), stream)


def give_back_pruned(document: Document, own: Format, pruning: Pruning, path: PathLike) -> bool:
    """Returns whether it could. Nothing is written that would be read with other links than the pruning leaves."""
    if pruning.changes_nothing and (_ending(path) == _ending(document.name) or not own.prune):
        content = document.open().content()
    elif own.prune:
        content = own.prune(document, pruning, Path(path))
        if _links_in(document._replace(content=content)) != pruning.after:
            log.warning(f"{document.name} could not be edited so as to hold just the links that are left.")
            return False
    else:
        return False
    _write_bytes(content, path)
    return True


def give_back_grown(graph: "Taxonomy", own: Format, new: list[Link], path: PathLike) -> bool:
    """Returns whether it could. Nothing is written that would be read with other links than the old and the new."""
    assert own.grow
    assert graph.document
    document = graph.document
    if not new and _ending(path) == _ending(document.name):
        content = document.open().content()
    else:
        content = own.grow(document, new, Path(path))
        wanted = links_of(graph) | {(link.low.id, link.high.id) for link in new}
        found = _links_in(document._replace(content=content))
        # In RDF, the members of a class are read only once it has a link, which may be a new one.
        classes = {link.high.id for link in new if link.high.iri}
        if wanted - found or any(high not in classes for _, high in found - wanted):
            log.warning(f"{document.name} could not be edited so as to hold the new concepts.")
            return False
    _write_bytes(content, path)
    return True


def tell_of_rebuilding(path: PathLike) -> None:
    log.info(f"Of the source, {path} has only the ids, names, synonyms, definitions and parents.")


def _write_bytes(content: bytes, path: PathLike) -> None:
    with opened_for_writing(path) as stream:
        stream.write(content)


def read_again(document: Document) -> EdgeRows | None:
    """None if it cannot be."""
    try:
        with quiet():
            return read_edge_rows(document.open(), document.request())
    except InputError:
        return None


def links_of(graph: "Taxonomy") -> set[Pair]:
    hyponyms, hypernyms = (graph.detail("id", end).to_pylist() for end in (graph.hyponym, graph.hypernym))
    return set(zip(hyponyms, hypernyms, strict=True))


def _links_in(document: Document) -> set[Pair]:
    rows = read_again(document)
    if rows is None or not rows.concepts or rows.ends is None:
        return set()
    hyponyms, hypernyms = (rows.concepts["id"].take(end).to_pylist() for end in rows.ends)
    return {(low, high) for low, high in zip(hyponyms, hypernyms, strict=True) if low != high}


def with_concepts(graph: "Taxonomy", edges: pa.Table) -> pa.Table:
    if graph.concepts:
        for ids, name in zip(ID_COLUMNS, CONCEPT_COLUMNS, strict=True):
            edges = edges.append_column(name, _records(graph).take(look_up_unsorted(graph.concepts["id"], edges[ids])))
    return edges


def lone_concepts(graph: "Taxonomy") -> list[Concept]:
    if not graph.concepts:
        return []
    is_lone = (graph.up.lengths() + graph.down.lengths() == 0).cpu().numpy()
    return concepts_at(graph, np.flatnonzero(is_lone))


def concepts_at(graph: "Taxonomy", numbers: np.ndarray) -> list[Concept]:
    return [Concept(**record) for record in _records(graph).take(numbers).to_pylist()]


def _records(graph: "Taxonomy") -> pa.StructArray:
    columns = {"term": graph.terms, "name": graph.terms, **(graph.concepts or {})}
    return pa.StructArray.from_arrays(list(columns.values()), list(columns))
