"""Hierarchies as SKOS or RDFS, through Oxigraph.

What a plain triple cannot say (a count, a score, that the edge is inferred) goes on an `rdf:Statement` about it.
"""

import codecs
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote
from xml.parsers import expat

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import Append, SheetParts, Writer
from gpu_transit.files.source import Source
from gpu_transit.taxonomy.formats.format import ENDS, RESOURCE_COLUMNS, Format
from gpu_transit.wording import printable

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
OURS = "urn:gpu-transit:"
TERMS = "urn:gpu-transit:term:"

_LINKS = {
    SKOS + "broader",
    SKOS + "narrower",
    SKOS_XL + "prefLabel",
    RDFS + "subClassOf",
    RDF + "type",
    RDF + "subject",
    RDF + "object",
}
_LABELS = {SKOS + "prefLabel", SKOS_XL + "literalForm", RDFS + "label"}
_NOTES = {OURS + "count", OURS + "inferred"}

# Oxigraph knows a syntax by its usual ending.
_XML = "rdf"
_TURTLE = "ttl"
_N_TRIPLES = "nt"
_SYNTAXES = {".ttl": _TURTLE, ".nt": _N_TRIPLES, ".rdf": _XML, ".rdfs": _XML, ".owl": _XML}

_IRI = rb"<[^\t\n<>]*>"
_DIRECTIVE = rb"(?i:@?prefix\s+[\w.-]*:\s*|@?base\s+)" + _IRI
_STATEMENT = rb"(%b|_:\S+)\s+(%b|a)\s[^\n]*[.;,][ \t\r]*(\n|\Z)" % (_IRI, _IRI)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BYTES_PER_STATEMENT = 250
_WRITTEN_ROWS = 1 << 14

Statements = dict[str, list[Any]]
"""(subject, object) for each predicate that matters."""


class _Label(NamedTuple):
    """Of a concept's labels, the least is its term."""

    foreign_language: str
    is_rdfs: bool
    text: str
    language: str


class _Resource(NamedTuple):
    iri: str
    label: str
    language: str
    is_individual: bool


def _syntax_of(head: bytes) -> str | None:
    start = re.sub(rb"\A(\xef\xbb\xbf)?(\s*#[^\n]*)*\s*", b"", head)
    if start.startswith(b"<") and re.search(rb"<(\w+:)?RDF\s+(xmlns|xml:)", start):
        return _XML
    if re.match(_DIRECTIVE, start) or re.match(_STATEMENT, start):
        return _TURTLE
    return None


def _recognises(preview: Preview) -> bool:
    return not preview.is_binary and _syntax_of(preview.head) is not None


def _read(preview: Preview) -> SheetParts:
    """A row for each skos:broader, skos:narrower or rdfs:subClassOf link, and for each member of such a class."""
    name = preview.file.name
    said = _statements(preview.file, _syntax_of(preview.head) or _TURTLE)
    edges, individuals = _hierarchy(said)
    if not edges:
        raise InputError(f"{name} is RDF with no skos:broader, skos:narrower or rdfs:subClassOf links to read.")

    labels = _labels({end for edge in edges for end in edge}, said)
    terms = _terms(labels)
    resources = {
        iri: json.dumps(_Resource(iri, label.text, label.language, iri in individuals)) for iri, label in labels.items()
    }
    columns = {}
    for side, end in enumerate(ENDS):
        columns[end] = [terms[edge[side]] for edge in edges]
        columns[RESOURCE_COLUMNS[side]] = [resources[edge[side]] for edge in edges]

    subject_of = dict(said[RDF + "subject"])
    object_of = dict(said[RDF + "object"])
    for note, otherwise in (("count", "1"), ("inferred", "false")):
        stated = {(subject_of.get(about), object_of.get(about)): value for about, value in said[OURS + note]}
        columns[note] = [stated.get(edge, otherwise) for edge in edges]
    return SheetParts.named(name, [pa.table(columns)])


def _hierarchy(said: Statements) -> tuple[list[tuple[str, str]], set[str]]:
    """The distinct edges, and the individuals among their hyponyms."""
    broader = [*said[SKOS + "broader"], *((low, high) for high, low in said[SKOS + "narrower"])]
    subclasses = said[RDFS + "subClassOf"]
    classes = set() if broader else {end for edge in subclasses for end in edge}
    members = [(member, kind) for member, kind in said[RDF + "type"] if kind in classes]
    edges = [edge for edge in dict.fromkeys([*broader, *subclasses, *members]) if all(map(_is_concept, edge))]
    return edges, {member for member, _ in members} - classes


def _statements(file: Source, syntax: str) -> Statements:
    import pyoxigraph as ox

    def name(node: Any) -> str:
        return node.value if isinstance(node, ox.NamedNode) else f"_:{node}"

    if syntax == _XML:
        _check_xml(file)
    said: Statements = {predicate: [] for predicate in _LINKS | _LABELS | _NOTES}
    has_mark = file.head(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
    with file.guarded() as stream:
        if has_mark:
            stream.read(len(codecs.BOM_UTF8))
        try:
            quads = ox.parse(stream, ox.RdfFormat.from_extension(syntax), base_iri=TERMS)
            for number, (subject, verb, value, _) in enumerate(quads):
                file.require_room(number * _BYTES_PER_STATEMENT)
                predicate = verb.value
                if predicate in _LINKS:
                    said[predicate].append((name(subject), name(value)))
                elif predicate in _NOTES and isinstance(value, ox.Literal):
                    said[predicate].append((name(subject), value.value))
                elif predicate in _LABELS and isinstance(value, ox.Literal):
                    language = value.language or ""
                    foreign_language = "" if language.split("-")[0] == "en" else language
                    label = _Label(foreign_language, predicate == RDFS + "label", value.value, language)
                    said[predicate].append((name(subject), label))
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
    return not node.startswith(("_:", OWL, RDF, RDFS, SKOS))


def _labels(concepts: set[str], said: Statements) -> dict[str, _Label]:
    """Each concept's label, English if there is one, and empty if it has none."""
    forms = dict(said[SKOS_XL + "literalForm"])
    extended = ((concept, forms[label]) for concept, label in said[SKOS_XL + "prefLabel"] if label in forms)
    found = defaultdict(list)
    for concept, label in (*said[SKOS + "prefLabel"], *extended, *said[RDFS + "label"]):
        found[concept].append(label)
    empty = _Label("", False, "", "")
    return {concept: min(found.get(concept, [empty])) for concept in concepts}


def _terms(labels: dict[str, _Label]) -> dict[str, str]:
    """Each concept's label, or else what its IRI spells. Namesakes stay apart."""

    def spelling(term: str) -> str:
        return " ".join(term.replace("_", " ").lower().split())

    terms = {iri: label.text or _spelled_by(iri) for iri, label in labels.items()}
    for qualifier in (_ending, str):
        uses = Counter(map(spelling, terms.values()))
        for iri, term in terms.items():
            if uses[spelling(term)] > 1 and TERMS not in iri:
                terms[iri] = f"{term} ({qualifier(iri)})"
    return terms


def _ending(iri: str) -> str:
    return unquote(re.split("[#/:]", iri.rstrip("#/"))[-1])


def _spelled_by(iri: str) -> str:
    """Others run words together, as in RedWine. Our own IRIs are exact."""
    ending = _ending(iri)
    if iri == _mint(ending):
        return ending
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", ending)


def _mint(term: str) -> str:
    return TERMS + quote(term.replace(" ", "_"), safe="")


class _Vocabulary(NamedTuple):
    prefixes: dict[str, str]
    concept: str
    label: str
    link: str
    has_individuals: bool


_THESAURUS = _Vocabulary({"skos": SKOS}, SKOS + "Concept", SKOS + "prefLabel", SKOS + "broader", False)
_CLASSES = _Vocabulary({"rdfs": RDFS}, RDFS + "Class", RDFS + "label", RDFS + "subClassOf", True)


def _writer_for(name: Path) -> Writer | None:
    """SKOS, unless the name ends in .rdfs or .owl, or in .rdfs and then a syntax."""
    if name.suffix not in _SYNTAXES:
        return None
    vocabulary = _CLASSES if {".rdfs", ".owl"} & {*name.suffixes[-2:]} else _THESAURUS
    return partial(_write, _SYNTAXES[name.suffix], vocabulary)


@contextmanager
def _write(syntax: str, vocabulary: _Vocabulary, stream: Any, schema: pa.Schema) -> Iterator[Append]:
    import pyoxigraph as ox

    tables: list[pa.Table] = []
    yield tables.append
    prefixes = {"rdf": RDF, **vocabulary.prefixes, "gt": OURS, "term": TERMS}
    rows = (row for table in tables for batch in table.to_batches(_WRITTEN_ROWS) for row in batch.to_pylist())
    ox.serialize(_triples(rows, vocabulary, syntax), stream, ox.RdfFormat.from_extension(syntax), prefixes=prefixes)


def _triples(rows: Iterator[dict[str, Any]], vocabulary: _Vocabulary, syntax: str) -> Iterator[Any]:
    from pyoxigraph import BlankNode, Literal, NamedNode, Triple

    is_a = NamedNode(RDF + "type")
    link = NamedNode(vocabulary.link)
    statement = NamedNode(RDF + "Statement")
    parts = [NamedNode(RDF + part) for part in ("subject", "predicate", "object")]
    ours = {name: NamedNode(OURS + name) for name in ("count", "inferred", "score", "via", "broad")}
    nodes: dict[str, NamedNode] = {}
    individuals: set[str] = set()

    def introduce(term: str, resource: _Resource) -> Iterator[Any]:
        nodes[term] = NamedNode(resource.iri)
        if resource.is_individual and vocabulary.has_individuals:
            individuals.add(term)
        else:
            yield Triple(nodes[term], is_a, NamedNode(vocabulary.concept))
        if label := _label_to_write(resource, syntax):
            yield Triple(nodes[term], NamedNode(vocabulary.label), Literal(label, language=resource.language or None))

    for number, row in enumerate(rows):
        for end, column in zip(ENDS, RESOURCE_COLUMNS, strict=True):
            if row[end] not in nodes:
                yield from introduce(row[end], _resource(row[end], row.get(column)))
        predicate = is_a if row["hyponym"] in individuals else link
        edge = nodes[row["hyponym"]], predicate, nodes[row["hypernym"]]
        yield Triple(*edge)
        if notes := _notes(row, syntax):
            about = BlankNode(f"edge{number}")
            yield Triple(about, is_a, statement)
            yield from (Triple(about, part, node) for part, node in zip(parts, edge, strict=True))
            yield from (Triple(about, ours[name], Literal(value)) for name, value in notes.items())


def _resource(term: str, as_read: str | None) -> _Resource:
    if as_read is None:
        return _Resource(_mint(term), term, "", False)
    return _Resource(*json.loads(as_read))


def _notes(row: dict[str, Any], syntax: str) -> dict[str, Any]:
    is_inferred = row.get("inferred", "via" in row)
    if is_inferred:
        notes = {"inferred": True, "score": row["score"], "via": _writable(row["via"], syntax)}
        return notes | {"broad": True} if row.get("broad") else notes
    return {} if row["count"] == 1 else {"count": row["count"]}


def _label_to_write(resource: _Resource, syntax: str) -> str:
    """A label that would have to be changed is left out if the IRI spells it, so that the term reads back exactly."""
    label = _writable(resource.label, syntax)
    if label != resource.label and resource.iri == _mint(resource.label):
        return ""
    return label


def _writable(text: str, syntax: str) -> str:
    """XML has no way to hold most control characters, not even as references."""
    if syntax == _XML and _NOT_IN_XML.search(text):
        return printable(text)
    return text


FORMAT = Format(
    "RDF", _recognises, _read, has_resources=True, writer_for=_writer_for, usual_endings=(".ttl", ".nt", ".rdf")
)
