"""Give an RDF file back with new concepts, which are described as its own are."""

import io
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gpu_transit.taxonomy.formats.format import Document
from gpu_transit.taxonomy.formats.rdf.rdf_amending import vocabulary_of, write_with_triples
from gpu_transit.taxonomy.formats.rdf.rdf_statements import DEFINITIONS, Links, Statements, is_blank
from gpu_transit.taxonomy.formats.rdf.rdf_writing import Triples, Vocabulary
from gpu_transit.taxonomy.formats.rdf.vocabulary import RDFS, SKOS, WIKIDATA
from gpu_transit.taxonomy.outline import Link

_IN_SCHEME = SKOS + "inScheme"
_NARROWER = SKOS + "narrower"


def grow(document: Document, new: list[Link], out: Path) -> bytes:
    content = io.BytesIO()
    write_with_triples(document, lambda said, syntax: dict.fromkeys(_triples(said, new, syntax)), out, content)
    return content.getvalue()


def _triples(said: Statements, new: list[Link], syntax: str) -> Iterator[Any]:
    triples = Triples(_as_used(said), syntax)
    schemes = _schemes(said)
    for link in new:
        low, high = triples.iri(link.low), triples.iri(link.high)
        yield from triples.of_concept(link.low)
        yield from triples.of_link(link, "")
        yield from (triples.triple(low, _IN_SCHEME, scheme) for scheme in schemes[high])
        if said.links[_NARROWER]:
            yield triples.triple(high, _NARROWER, low)


def _as_used(said: Statements) -> Vocabulary:
    """The file's vocabulary, with the predicates that it uses most for its concepts."""
    links = Links(said)
    words = vocabulary_of(said, links)
    concepts = {end for link in links.stated for end in link}

    def commonest(*predicates: str) -> str:
        return max(predicates, key=lambda one: sum(text.subject in concepts for text in said.texts[one]))

    return words._replace(
        label=commonest(words.label, SKOS + "prefLabel", RDFS + "label"),
        definition=commonest(words.definition, *DEFINITIONS),
        parent=max(words.parent, WIKIDATA + "P279", key=lambda one: len(said.links[one])),
    )


def _schemes(said: Statements) -> defaultdict[str, list[str]]:
    """Those that each concept is in."""
    tops = [(concept, scheme) for scheme, concept in said.links[SKOS + "hasTopConcept"]]
    schemes = defaultdict(list)
    for concept, scheme in (*said.links[_IN_SCHEME], *said.links[SKOS + "topConceptOf"], *tops):
        if not is_blank(scheme):
            schemes[concept].append(scheme)
    return schemes
