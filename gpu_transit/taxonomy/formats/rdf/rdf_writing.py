"""A taxonomy as SKOS, RDFS or OWL. What a plain triple cannot say of a link goes on a node about it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gpu_transit.files.write import opened_for_writing, unpacked_name
from gpu_transit.taxonomy.concepts import INDIVIDUAL, Concept, is_iri
from gpu_transit.taxonomy.formats.rdf.rdf_parsing import SYNTAXES, XML
from gpu_transit.taxonomy.formats.rdf.rdf_statements import SUBCLASS, TYPE
from gpu_transit.taxonomy.formats.rdf.vocabulary import (
    AXIOM_PARTS,
    OBO_DEFINITION,
    OBO_IN_OWL,
    OURS,
    OWL,
    RDF,
    RDFS,
    SKOS,
    STATEMENT_PARTS,
    TERMS,
    iri_of_id,
    iri_of_term,
)
from gpu_transit.taxonomy.outline import Link, Outline
from gpu_transit.wording import printable

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOTES = "count", "inferred", "score", "via", "broad"


class Vocabulary(NamedTuple):
    concept: str
    label: str
    parent: str
    ancestor: str
    synonym: str = SKOS + "altLabel"
    definition: str = SKOS + "definition"
    note: str = RDF + "Statement"
    note_parts: tuple[str, ...] = STATEMENT_PARTS


THESAURUS = Vocabulary(SKOS + "Concept", SKOS + "prefLabel", SKOS + "broader", SKOS + "broaderTransitive")
CLASSES = Vocabulary(RDFS + "Class", RDFS + "label", SUBCLASS, SUBCLASS)
ONTOLOGY = Vocabulary(
    OWL + "Class",
    RDFS + "label",
    SUBCLASS,
    SUBCLASS,
    OBO_IN_OWL + "hasExactSynonym",
    OBO_DEFINITION,
    OWL + "Axiom",
    AXIOM_PARTS,
)


class Triples:
    """Makes those of concepts and links."""

    def __init__(self, vocabulary: Vocabulary, syntax: str) -> None:
        import pyoxigraph

        self._ox = pyoxigraph
        self._vocabulary = vocabulary
        self._syntax = syntax

    def of_declarations(self) -> Iterator[Any]:
        """OWL wants to be told what our notes are."""
        if self._vocabulary is ONTOLOGY:
            yield from (self.triple(OURS + name, TYPE, OWL + "AnnotationProperty") for name in _NOTES)

    def of_concept(self, concept: Concept) -> Iterator[Any]:
        """A label that would have to be changed is left out if the IRI spells it, so that it reads back exactly."""
        words = self._vocabulary
        iri = self.iri(concept)
        if not self._is_individual(concept):
            yield self.triple(iri, TYPE, words.concept)
        label = concept.label or concept.name
        if label and (concept.id or writable(label, self._syntax) == label):
            yield self.triple(iri, words.label, self._literal(label, concept.language))
        for synonym in concept.all_synonyms():
            yield self.triple(iri, words.synonym, self._literal(synonym, concept.language))
        if concept.definition:
            yield self.triple(iri, words.definition, self._literal(concept.definition, concept.language))

    def of_link(self, link: Link, name: str) -> Iterator[Any]:
        """`name` is for the node of its notes."""
        words = self._vocabulary
        low, high = self.iri(link.low), self.iri(link.high)
        predicate = words.ancestor if link.is_inferred else words.parent
        if self._is_individual(link.low):
            predicate = TYPE
        elif words is ONTOLOGY:  # OBO's tools look for a link only within the element of a class
            yield self.triple(low, TYPE, words.concept)
        yield self.triple(low, predicate, high)
        if link.notes:
            about = self._ox.BlankNode(name)
            yield self.triple(about, TYPE, words.note)
            yield from map(self.triple, [about] * 3, words.note_parts, (low, predicate, high))
            yield from (self.triple(about, OURS + key, self._literal(value)) for key, value in link.notes.items())

    def triple(self, *parts: Any) -> Any:
        """A string is an IRI."""
        return self._ox.Triple(*(self._ox.NamedNode(part) if isinstance(part, str) else part for part in parts))

    def iri(self, concept: Concept) -> str:
        if not concept.id:
            return iri_of_term(concept.term)
        iri = concept.iri or concept.id
        try:
            return self._ox.NamedNode(iri).value if concept.iri or is_iri(iri) else iri_of_id(concept.id)
        except ValueError:
            return iri_of_id(concept.id)

    def _is_individual(self, concept: Concept) -> bool:
        return concept.kind == INDIVIDUAL and self._vocabulary is not THESAURUS

    def _literal(self, value: Any, language: str = "") -> Any:
        if not isinstance(value, str):
            return self._ox.Literal(value)
        is_tag = re.fullmatch("[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})*", language)
        return self._ox.Literal(writable(value, self._syntax), language=language if is_tag else None)


def writable(text: str, syntax: str) -> str:
    """XML has no way to hold most control characters, not even as references."""
    return printable(text) if syntax == XML and _NOT_IN_XML.search(text) else text


def write(outline: Outline, out: Path) -> None:
    """SKOS, unless the name has .rdfs or .owl as its last ending but one, or as its last."""
    import pyoxigraph as ox

    *_, qualifier, ending = "", *unpacked_name(out).suffixes
    named = {".skos": THESAURUS, ".rdfs": CLASSES, ".owl": ONTOLOGY}
    vocabulary = named.get(qualifier) or named.get(ending) or THESAURUS
    syntax = SYNTAXES[ending]
    prefixes = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "skos": SKOS, "gt": OURS, "term": TERMS}
    with opened_for_writing(out) as stream:
        triples = _all_triples(outline, vocabulary, syntax)
        ox.serialize(triples, stream, ox.RdfFormat.from_extension(syntax), prefixes=prefixes)


def _all_triples(outline: Outline, vocabulary: Vocabulary, syntax: str) -> Iterator[Any]:
    triples = Triples(vocabulary, syntax)
    if vocabulary is ONTOLOGY:
        yield triples.triple(f"{OURS}taxonomy", TYPE, OWL + "Ontology")
    yield from triples.of_declarations()
    for concept in outline.lone:
        yield from triples.of_concept(concept)
    introduced = set()
    for number, link in enumerate(outline.links()):
        for concept in (link.high, link.low):
            if concept.term not in introduced:
                introduced.add(concept.term)
                yield from triples.of_concept(concept)
        yield from triples.of_link(link, f"edge{number}")
