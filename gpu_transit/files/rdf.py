"""Hierarchies as SKOS or RDFS, through Oxigraph.

What a plain triple cannot say (a count, a score, that the edge is inferred) goes on an `rdf:Statement` about it.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote
from xml.parsers import expat

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.files.formats import Append, Writer
from gpu_transit.files.source import Source

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
OURS, TERMS = "urn:gpu-transit:", "urn:gpu-transit:term:"

SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"

RESOURCE_COLUMNS = "hyponym_resource", "hypernym_resource"
"""What each end was in the RDF that it came from, as JSON: its IRI, label, language, and if it is an individual."""

_SYNTAXES = {".ttl": "ttl", ".nt": "nt", ".rdf": "rdf", ".rdfs": "rdf", ".owl": "rdf"}
_IRI = rb"<[^\t\n<>]*>"
_TURTLE = re.compile(
    rb"(?i:@?prefix\s+[\w.-]*:\s*|@?base\s+)%b|(%b|_:\S+)\s+(%b|a)\s[^\n]*[.;,][ \t\r]*(\n|\Z)" % (_IRI, _IRI, _IRI)
)
_BYTES_PER_STATEMENT = 250


def syntax_of(head: bytes) -> str | None:
    start = re.sub(rb"\A(\xef\xbb\xbf)?(\s*#[^\n]*)*\s*", b"", head)
    if start.startswith(b"<") and re.search(rb"<(\w+:)?RDF\s+(xmlns|xml:)", start):
        return "rdf"
    return "ttl" if _TURTLE.match(start) else None


def read_hierarchy(file: Source, syntax: str) -> pa.Table:
    """A row for each skos:broader, skos:narrower or rdfs:subClassOf link, and for each member of such a class."""
    said = _statements(file, syntax)
    broader = [*said[SKOS + "broader"], *((low, high) for high, low in said[SKOS + "narrower"])]
    subclasses = said[RDFS + "subClassOf"]
    classes = set() if broader else {end for edge in subclasses for end in edge}
    members = [edge for edge in said[RDF + "type"] if edge[1] in classes]
    edges = [edge for edge in dict.fromkeys([*broader, *subclasses, *members]) if all(map(_is_concept, edge))]
    if not edges:
        raise InputError(f"{file.name} is RDF with no skos:broader, skos:narrower or rdfs:subClassOf links to read.")

    subject, target = dict(said[RDF + "subject"]), dict(said[RDF + "object"])
    labels = _labels({end for edge in edges for end in edge}, said)
    names, individuals = _names(labels), {member for member, _ in members} - classes
    resources = {iri: json.dumps([iri, *label, iri in individuals]) for iri, label in labels.items()}
    columns = {}
    for side, end in enumerate(("hyponym", "hypernym")):
        columns[end] = [names[edge[side]] for edge in edges]
        columns[RESOURCE_COLUMNS[side]] = [resources[edge[side]] for edge in edges]
    for name, otherwise in (("count", "1"), ("inferred", "false")):
        stated = {(subject.get(about), target.get(about)): value for about, value in said[OURS + name]}
        columns[name] = [stated.get(edge, otherwise) for edge in edges]
    return pa.table(columns)


def _statements(file: Source, syntax: str) -> dict[str, list[Any]]:
    """(subject, object) for each predicate that matters. A label's object is its rank, text and language."""
    import pyoxigraph as ox

    links = [SKOS + "broader", SKOS + "narrower", RDFS + "subClassOf", RDF + "type", RDF + "subject", RDF + "object"]
    links.append(SKOS_XL + "prefLabel")
    labels, values = [SKOS + "prefLabel", SKOS_XL + "literalForm", RDFS + "label"], [OURS + "count", OURS + "inferred"]
    said: dict[str, list[Any]] = {predicate: [] for predicate in (*links, *labels, *values)}

    def name(node: Any) -> str:
        return node.value if isinstance(node, ox.NamedNode) else f"_:{node}"

    if syntax == "rdf":
        _check_xml(file)
    with file.guarded() as stream:
        stream.read(3 * (file.head(3) == b"\xef\xbb\xbf"))
        try:
            quads = ox.parse(stream, ox.RdfFormat.from_extension(syntax), base_iri=TERMS)
            for number, (subject, verb, value, _) in enumerate(quads):
                file.require_room(number * _BYTES_PER_STATEMENT)
                if (predicate := verb.value) in links:
                    said[predicate].append((name(subject), name(value)))
                elif predicate in said and isinstance(value, ox.Literal):
                    language = value.language or ""
                    rank = "" if language.split("-")[0] == "en" else language, predicate == RDFS + "label"
                    text = value.value if predicate in values else (rank, value.value, language)
                    said[predicate].append((name(subject), text))
        except SyntaxError as error:
            raise InputError(f"{file.name} is not valid RDF: {error.msg}. Mend it, or export it again.") from None
    return said


def _check_xml(file: Source) -> None:
    """Expat limits how far entities may expand, and Oxigraph does not."""
    parser = expat.ParserCreate()
    with file.guarded() as stream:
        try:
            while piece := stream.read(1 << 20):
                parser.Parse(piece)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise InputError(f"{file.name} is not valid RDF: {error}. Mend it, or export it again.") from None


def _is_concept(node: str) -> bool:
    """A blank node is an OWL restriction, and owl:Thing says nothing."""
    return not node.startswith(("_:", "http://www.w3.org/2002/07/owl#", RDF, RDFS, SKOS))


def _labels(concepts: set[str], said: dict[str, list[Any]]) -> dict[str, tuple[str, str]]:
    """Each concept's label and its language, English if there is one. Both are empty if it has none."""
    found, forms = defaultdict(list), dict(said[SKOS_XL + "literalForm"])
    extended = ((concept, forms[label]) for concept, label in said[SKOS_XL + "prefLabel"] if label in forms)
    for concept, label in (*said[SKOS + "prefLabel"], *extended, *said[RDFS + "label"]):
        found[concept].append(label)
    return {concept: min(found[concept])[1:] if concept in found else ("", "") for concept in concepts}


def _names(labels: dict[str, tuple[str, str]]) -> dict[str, str]:
    """Each concept's label, or else the end of its IRI. Namesakes stay apart."""

    def ending(concept: str) -> str:
        return unquote(re.split("[#/:]", concept.rstrip("#/"))[-1])

    def spelling(name: str) -> str:
        return " ".join(name.replace("_", " ").lower().split())

    names = {iri: label or re.sub("(?<=[a-z])(?=[A-Z])", " ", ending(iri)) for iri, (label, _) in labels.items()}
    for qualifier in (ending, str):
        uses = Counter(map(spelling, names.values()))
        names = {
            concept: f"{name} ({qualifier(concept)})" if uses[spelling(name)] > 1 and TERMS not in concept else name
            for concept, name in names.items()
        }
    return names


def writer_for(name: Path) -> Writer | None:
    """SKOS, unless the name ends in .rdfs or .owl, or in .rdfs and then a syntax."""
    as_classes = bool({".rdfs", ".owl"} & {*name.suffixes[-2:]})
    return partial(_write, _SYNTAXES[name.suffix], as_classes) if name.suffix in _SYNTAXES else None


@contextmanager
def _write(syntax: str, as_classes: bool, stream: Any, schema: pa.Schema) -> Iterator[Append]:
    import pyoxigraph as ox

    tables: list[pa.Table] = []
    yield tables.append
    prefixes = {"rdf": RDF, **({"rdfs": RDFS} if as_classes else {"skos": SKOS}), "gt": OURS, "term": TERMS}
    rows = (row for table in tables for batch in table.to_batches(1 << 14) for row in batch.to_pylist())
    ox.serialize(_triples(rows, as_classes), stream, ox.RdfFormat.from_extension(syntax), prefixes=prefixes)


def _triples(rows: Iterator[dict[str, Any]], as_classes: bool) -> Iterator[Any]:
    from pyoxigraph import BlankNode, Literal, NamedNode, Triple

    words = [RDFS + "Class", RDFS + "label", RDFS + "subClassOf"]
    kind, label, link = map(NamedNode, words if as_classes else [SKOS + w for w in ("Concept", "prefLabel", "broader")])
    is_a, statement, *parts = (NamedNode(RDF + w) for w in ("type", "Statement", "subject", "predicate", "object"))
    ours = {name: NamedNode(OURS + name) for name in ("count", "inferred", "score", "via")}
    nodes: dict[str, tuple[NamedNode, NamedNode]] = {}  # a term's node, and what links it to its hypernyms
    for number, row in enumerate(rows):
        for end, resource in zip(("hyponym", "hypernym"), RESOURCE_COLUMNS, strict=True):
            if (term := row[end]) not in nodes:
                minted: list[Any] = [TERMS + quote(term.replace(" ", "_"), safe=""), term, "", False]
                iri, text, language, is_individual = json.loads(row[resource]) if resource in row else minted
                nodes[term] = (node := NamedNode(iri)), is_a if is_individual and as_classes else link
                if not (is_individual and as_classes):
                    yield Triple(node, is_a, kind)
                if text:
                    yield Triple(node, label, Literal(text, language=language or None))
        edge = *nodes[row["hyponym"]], nodes[row["hypernym"]][0]
        yield Triple(*edge)
        if row.get("inferred", "via" in row):
            notes = {"inferred": True, "score": row["score"], "via": row["via"]}
        else:
            notes = {"count": row["count"]} if row["count"] != 1 else {}
        if notes:
            about = BlankNode(f"edge{number}")
            yield Triple(about, is_a, statement)
            yield from (Triple(about, part, node) for part, node in zip(parts, edge, strict=True))
            yield from (Triple(about, ours[name], Literal(value)) for name, value in notes.items())
