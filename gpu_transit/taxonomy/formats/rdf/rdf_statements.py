"""The statements of an RDF file that bear on its hierarchy, and the links that they make."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from gpu_transit.taxonomy.concepts import ending_of
from gpu_transit.taxonomy.formats.pruning import Pair
from gpu_transit.taxonomy.formats.rdf.vocabulary import (
    AXIOM_PARTS,
    OBO_DEFINITION,
    OBO_IN_OWL,
    OURS,
    OWL,
    RDF,
    RDFS,
    SKOS,
    SKOS_XL,
    STATEMENT_PARTS,
    WIKIDATA,
)

Statement = tuple[str, str, str]
"""The names of its subject, predicate and object."""
Made = tuple[Statement, Pair]
"""A link, after the statement without which it would not be made."""

LABELS = SKOS + "prefLabel", SKOS_XL + "literalForm", RDFS + "label"
SYNONYMS = SKOS + "altLabel", OBO_IN_OWL + "hasExactSynonym"
DEFINITIONS = SKOS + "definition", OBO_DEFINITION, SKOS + "scopeNote", RDFS + "comment"
"""The best first."""
TYPE = RDF + "type"
SUBCLASS = RDFS + "subClassOf"

_LINKS = SKOS + "broader", SKOS + "narrower", SUBCLASS
_TEXTS = {*_LINKS, *LABELS, *SYNONYMS, *DEFINITIONS, OWL + "deprecated", OURS + "count", OURS + "inferred"}
_BUILT_IN = OWL, RDF, RDFS, SKOS, OBO_IN_OWL
_BLANK = "_:"
_EQUAL = OWL + "equivalentClass"


class Text(NamedTuple):
    subject: str
    value: str
    language: str


class Statements:
    """By their predicates."""

    def __init__(self, quads: Iterable[Any]) -> None:
        from pyoxigraph import Literal

        self.links: defaultdict[str, list[Pair]] = defaultdict(list)
        self.texts: defaultdict[str, list[Text]] = defaultdict(list)
        for quad in quads:
            predicate = quad.predicate.value
            value = quad.object
            if type(value) is not Literal:
                self.links[predicate].append((name_of(quad.subject), name_of(value)))
            elif predicate in _TEXTS:
                self.texts[predicate].append(Text(name_of(quad.subject), value.value, value.language or ""))

    def of_type(self, *classes: str) -> list[str]:
        return [member for member, kind in self.links[TYPE] if kind in classes]

    def notes(self, name: str) -> dict[tuple[str | None, ...], str]:
        """Our own, by the link that each is about."""
        ends = [dict(self.links[STATEMENT_PARTS[side]] + self.links[AXIOM_PARTS[side]]) for side in (0, -1)]
        return {tuple(end.get(note.subject) for end in ends): note.value for note in self.texts[OURS + name]}


class Links:
    """What the statements say is a kind of what."""

    def __init__(self, said: Statements) -> None:
        self._said = said
        self._first = dict(said.links[RDF + "first"])
        self._rest = dict(said.links[RDF + "rest"])
        self._intersections = dict(said.links[OWL + "intersectionOf"])
        self._used = {TYPE, *STATEMENT_PARTS, *AXIOM_PARTS}
        self.left_out = Counter[str]()

        partitive = {link for _, link in self._both_ways("Partitive")}
        broader = [made for kind in ("", "Generic", "Instantial") for made in self._both_ways(kind)]
        self.is_thesaurus = bool(broader)
        subclasses = list(self._subclasses())
        classes = set() if broader else {end for _, link in subclasses for end in link}
        members = [made for made in self._upward(TYPE) if made[1][1] in classes] + self._upward(WIKIDATA + "P31")
        self.individuals = {member for _, (member, _) in members} - classes

        self.made = [*broader, *subclasses, *members]
        found = dict.fromkeys(link for _, link in self.made)
        self.stated = [link for link in found if all(map(is_concept, link)) and link not in partitive]
        self.left_out["link to a restriction or a built-in class"] = sum(
            not all(map(is_concept, link)) for link in {link for _, link in (*broader, *subclasses)}
        )
        self.left_out["link to a text, not to a concept"] = sum(len(said.texts[link]) for link in _LINKS)
        self.partitive = len(partitive)
        self.transitive = {link for _, link in self._both_ways("Transitive")} - set(self.stated)

    def count_others(self, concepts: set[str]) -> int:
        """The links that make no edge: between those concepts, or to a match elsewhere."""
        count = self.partitive
        for predicate, links in self._said.links.items():
            if predicate not in self._used:
                leads_out = predicate.endswith(("Match", "related", "equivalentClass"))
                count += sum(
                    low in concepts and (high in concepts or (leads_out and is_concept(high))) for low, high in links
                )
        return count

    def _take(self, predicate: str) -> list[Pair]:
        self._used.add(predicate)
        return self._said.links[predicate]

    def _upward(self, predicate: str) -> list[Made]:
        return [((low, predicate, high), (low, high)) for low, high in self._take(predicate)]

    def _both_ways(self, kind: str) -> Iterator[Made]:
        """SKOS's own, or those of ISO 25964 in any namespace."""
        for predicate in list(self._said.links):
            if kind or predicate.startswith(SKOS):
                if ending_of(predicate) == f"broader{kind}":
                    yield from self._upward(predicate)
                elif ending_of(predicate) == f"narrower{kind}":
                    yield from ((statement, link[::-1]) for statement, link in self._upward(predicate))

    def _subclasses(self) -> Iterator[Made]:
        """A class is under each part of an intersection that it equals or is under, and over each part of a union."""
        united = self._upward(OWL + "unionOf") + self._upward(OWL + "disjointUnionOf")
        unions = dict(pair for _, pair in united)
        equal = [((one, _EQUAL, other), (one, other)) for one, other in self._said.links[_EQUAL]]
        defined = [(statement, ends) for statement, pair in equal for ends in (pair, pair[::-1]) if is_blank(ends[1])]
        listed = self._upward(OWL + "intersectionOf") + united
        defined += [(statement, (one, one)) for statement, (one, _) in listed if is_concept(one)]
        for statement, (low, high) in (*self._upward(SUBCLASS), *self._upward(WIKIDATA + "P279")):
            yield from ((statement, (low, part)) for part in (self._parts(high) if is_blank(high) else [high]))
        for statement, (named, expression) in defined:
            if expression in unions:
                yield from ((statement, (part, named)) for part in self._items(unions[expression]))
            else:
                yield from ((statement, (named, part)) for part in self._parts(expression))

    def _parts(self, expression: str) -> list[str]:
        """Of an intersection, and of those within it. Anything else is its own only part."""
        parts = []
        waiting = [expression]
        seen = set()
        while waiting:
            found = waiting.pop()
            if found in self._intersections and found not in seen and (found == expression or not is_concept(found)):
                seen.add(found)
                waiting += self._items(self._intersections[found])
            else:
                parts.append(found)
        return parts

    def _items(self, cell: str) -> list[str]:
        items = {}
        while cell in self._first and cell not in items:
            items[cell] = self._first[cell]
            cell = self._rest.get(cell, "")
        return list(items.values())


def name_of(node: Any) -> str:
    """Whatever has no IRI is named as a blank node is."""
    if type(node).__name__ == "NamedNode":  # told without importing Oxigraph for each
        return node.value
    text = str(node)
    return text if is_blank(text) else _BLANK + text


def is_blank(node: str) -> bool:
    return node.startswith(_BLANK)


def is_concept(node: str) -> bool:
    """A blank node is an OWL restriction, and owl:Thing says nothing."""
    return not node.startswith((_BLANK, *_BUILT_IN))
