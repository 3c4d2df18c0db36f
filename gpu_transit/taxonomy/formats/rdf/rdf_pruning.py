"""Give an RDF file's statements back, less those of the links and concepts that went."""

import io
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gpu_transit.taxonomy.formats.format import Document
from gpu_transit.taxonomy.formats.pruning import Pruning
from gpu_transit.taxonomy.formats.rdf.rdf_amending import serialise, syntaxes
from gpu_transit.taxonomy.formats.rdf.rdf_parsing import N_QUADS, N_TRIPLES, quads
from gpu_transit.taxonomy.formats.rdf.rdf_statements import (
    SUBCLASS,
    TYPE,
    Links,
    Made,
    Statement,
    Statements,
    is_blank,
    is_concept,
    name_of,
)
from gpu_transit.taxonomy.formats.rdf.vocabulary import AXIOM_PARTS, OWL, RDF, SKOS, SKOS_XL, STATEMENT_PARTS, id_of

_Notes = dict[tuple[str | None, ...], list[str]]
"""By statement, the nodes that annotate it."""


def prune(document: Document, pruning: Pruning, out: Path) -> bytes:
    import pyoxigraph as ox

    syntax, wanted = syntaxes(document, out)
    prefixes: dict[str, str] = {}
    parsed = list(quads(document.open(), syntax, document.address, prefixes))
    statements = list(map(_named, parsed))
    links = Links(Statements(parsed))
    ids = {end: id_of(end, document.address) for _, link in links.made for end in link}
    nodes = {node for subject, _, value in statements for node in (subject, value)}

    removal = _Removal(statements, _notes(parsed))
    removal.take_out(
        [statement for statement, (low, high) in links.made if pruning.drops(ids[low], ids[high])],
        [node for node in nodes if id_of(node, document.address) in pruning.gone],
    )
    lost = [(statement, link) for statement, link in links.made if statement in removal.removed]
    pruning.warn_of_definitions([id_of(concept, document.address) for concept in _defined(lost)])

    kept = [quad for quad, statement in zip(parsed, statements, strict=True) if statement not in removal.removed]
    present = {(ids[low], ids[high]) for statement, (low, high) in links.made if statement not in removal.removed}
    iris = {id_of(node, document.address): node for node in nodes}
    for low, hypernyms in pruning.lacking(present).items():
        predicate = SKOS + "broader" if links.is_thesaurus else TYPE if iris[low] in links.individuals else SUBCLASS
        kept += (ox.Quad(*map(ox.NamedNode, (iris[low], predicate, iris[high]))) for high in hypernyms)

    content = io.BytesIO()
    serialise(document, _by_subject(kept), wanted, prefixes, content)
    return content.getvalue() if wanted in (N_TRIPLES, N_QUADS) else _relative_again(content.getvalue(), document)


class _Removal:
    """Follows what a statement or a node takes with it."""

    def __init__(self, statements: list[Statement], notes: _Notes) -> None:
        self._notes = notes
        self.removed: set[Statement] = set()
        self._about = defaultdict(list)
        self._uses: defaultdict[str, set[Statement]] = defaultdict(set)
        for statement in statements:
            self._about[statement[0]].append(statement)
            self._uses[statement[2]].add(statement)

    def take_out(self, statements: list[Statement], nodes: list[str]) -> None:
        seen = set()
        while statements or nodes:
            if statements:
                if (statement := statements.pop()) not in self.removed:
                    self.removed.add(statement)
                    nodes += self._dependants(statement)
            elif (node := nodes.pop()) not in seen:
                seen.add(node)
                statements += [*self._about[node], *self._uses[node]]

    def _dependants(self, statement: Statement) -> Iterator[str]:
        """Its annotations, an expression or a list that is not whole without it, and what only it referred to."""
        subject, predicate, value = statement
        yield from self._notes.get(statement, ())
        is_part = predicate.startswith((OWL, RDF)) and predicate != TYPE
        if (is_part and is_blank(subject)) or predicate in (STATEMENT_PARTS[0], AXIOM_PARTS[0]):
            yield subject
        self._uses[value].discard(statement)
        if not self._uses[value] and (is_blank(value) or predicate.startswith(SKOS_XL)):
            yield value


def _named(quad: Any) -> Statement:
    return name_of(quad.subject), quad.predicate.value, name_of(quad.object)


def _notes(parsed: list[Any]) -> _Notes:
    """Those of RDF 1.1, of OWL and of RDF 1.2."""
    notes: _Notes = defaultdict(list)
    values: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for quad in parsed:
        if quad.predicate.value in (*STATEMENT_PARTS, *AXIOM_PARTS):
            values[name_of(quad.subject)][quad.predicate.value] = name_of(quad.object)
        elif hasattr(quad.object, "predicate") and quad.predicate.value == RDF + "reifies":
            notes[_named(quad.object)].append(name_of(quad.subject))
    for node, said in values.items():
        for parts in (STATEMENT_PARTS, AXIOM_PARTS):
            notes[tuple(map(said.get, parts))].append(node)
    return notes


def _defined(made: list[Made]) -> Iterator[str]:
    """The concepts for which these statements gave a link by an expression."""
    for (subject, _, value), link in made:
        if {subject, value} != set(link) and all(map(is_concept, link)):
            yield subject if is_concept(subject) else value


def _by_subject(kept: list[Any]) -> Iterator[Any]:
    """With its types first, so that in XML a class is one element, as OBO's tools need."""
    about = defaultdict(list)
    for quad in kept:
        about[quad.graph_name, quad.subject].append(quad)
    for some in about.values():
        yield from sorted(some, key=lambda quad: quad.predicate.value != TYPE)


def _relative_again(content: bytes, document: Document) -> bytes:
    """The parser resolved the file's relative IRIs against its address, which is no part of them."""
    folder = document.address[: document.address.rindex("/") + 1].encode()
    if folder in document.open().content():
        return content
    return content.replace(document.address.encode(), b"").replace(folder, b"")
