"""Give an RDF file back with new links. In its own syntax they are added to its text, which stays as it is."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from gpu_transit.errors import InputError
from gpu_transit.files.json_documents import as_json, read_json
from gpu_transit.files.preview import Preview
from gpu_transit.files.source import Source
from gpu_transit.files.write import unpacked_name
from gpu_transit.taxonomy.formats.format import Document
from gpu_transit.taxonomy.formats.rdf.rdf_parsing import (
    JSON_LD,
    N_TRIPLES,
    SYNTAXES,
    TRIG,
    XML,
    quads,
    syntax_of,
    xml_as_utf8,
)
from gpu_transit.taxonomy.formats.rdf.rdf_statements import TYPE, Links, Statements
from gpu_transit.taxonomy.formats.rdf.rdf_writing import CLASSES, ONTOLOGY, THESAURUS, Triples, Vocabulary, writable
from gpu_transit.taxonomy.formats.rdf.vocabulary import OBO, OURS, OWL, RDF, RDFS, SKOS, WIKIDATA, id_of
from gpu_transit.taxonomy.outline import Outline

_PREFIXES = {RDF: "rdf", RDFS: "rdfs", OWL: "owl", SKOS: "skos", OURS: "gt"}
_RARER_PREFIXES = {OBO: "obo", WIKIDATA: "wdt"}


def syntaxes(document: Document, out: Path) -> tuple[str, str]:
    """The source's, and the output's. N-Triples is read as TriG, of which it is a part."""
    syntax = syntax_of(Preview(document.open(), lambda cells, below: False)) or TRIG
    ending = unpacked_name(out).suffix
    if not _ends_alike(document, out):
        return syntax, SYNTAXES[ending]
    return syntax, N_TRIPLES if syntax == TRIG and ending == ".nt" else syntax


def _ends_alike(document: Document, out: Path) -> bool:
    return unpacked_name(out).suffix == unpacked_name(document.name).suffix


def amend(document: Document, new: Outline, out: Path, stream: Any) -> None:
    write_with_triples(document, lambda said, syntax: _new_triples(said, new, syntax), out, stream)


def write_with_triples(
    document: Document, make: Callable[[Statements, str], Iterable[Any]], out: Path, stream: Any
) -> None:
    """`make` gives them, from what the file says and the output's syntax."""
    file = document.open()
    syntax, wanted = syntaxes(document, out)
    prefixes: dict[str, str] = {}
    said = Statements(quads(file, syntax, document.address, prefixes))
    added = list(make(said, wanted))

    if not (_ends_alike(document, out) or (wanted == syntax and syntax in (XML, JSON_LD))):
        _convert(document, syntax, added, wanted, prefixes, stream)
    elif syntax == XML:
        stream.write(_in_xml(file, added, document.address))
    elif syntax == JSON_LD:
        stream.write(_in_json(file, added, document.address))
    else:
        lines = (" ".join(_in_n_triples(node, document.address) for node in triple) for triple in added)
        stream.write(file.content() + "".join(f"\n{line} ." for line in lines).encode() + b"\n" * bool(added))


def vocabulary_of(said: Statements, links: Links) -> Vocabulary:
    return THESAURUS if links.is_thesaurus else ONTOLOGY if said.of_type(OWL + "Class") else CLASSES


def _new_triples(said: Statements, new: Outline, syntax: str) -> Iterator[Any]:
    """In the file's own vocabulary. A link that it has already, from an earlier run or a reasoner, is left alone."""
    links = Links(said)
    triples = Triples(vocabulary_of(said, links), syntax)
    present = {*links.stated, *links.transitive}
    earlier = len(said.notes("inferred"))
    if len(new) and not earlier:
        yield from triples.of_declarations()
    for number, link in enumerate(new.links()):
        if (triples.iri(link.low), triples.iri(link.high)) not in present:
            yield from triples.of_link(link, f"inferred{earlier}x{number}")


def _reference(node: Any, address: str) -> str:
    """An IRI that the file has as a relative one stays so."""
    return id_of(node.value, address) if node.value.startswith("file:") else node.value


def _in_n_triples(node: Any, address: str) -> str:
    return f"<{_reference(node, address)}>" if str(node).startswith("<") else str(node)


def _by_subject(triples: list[Any]) -> Iterator[tuple[Any, list[Any]]]:
    return ((subject, list(about)) for subject, about in groupby(triples, lambda triple: triple.subject))


def _in_json(file: Source, added: list[Any], address: str) -> bytes:
    from pyoxigraph import Literal, NamedNode

    def value_of(node: Any) -> dict[str, str]:
        if isinstance(node, Literal) and node.language:
            return {"@value": node.value, "@language": node.language}
        if isinstance(node, Literal) and node == Literal(node.value):
            return {"@value": node.value}
        if isinstance(node, Literal):
            return {"@value": node.value, "@type": node.datatype.value}
        return {"@id": _reference(node, address) if isinstance(node, NamedNode) else str(node)}

    nodes = []
    for subject, triples in _by_subject(added):
        node: dict[str, Any] = value_of(subject)
        for triple in triples:
            if triple.predicate.value == TYPE:
                node.setdefault("@type", []).append(value_of(triple.object)["@id"])
            else:
                node.setdefault(triple.predicate.value, []).append(value_of(triple.object))
        nodes.append(node)
    value = read_json(file)
    if isinstance(value, list):
        value += nodes
    elif isinstance(value.get("@graph"), list):
        value["@graph"] += nodes
    elif nodes:
        value = [value, *nodes]
    return as_json(value, like=file)


def _in_xml(file: Source, added: list[Any], address: str) -> bytes:
    """Each new element declares its own prefixes, so that the file's do not matter."""
    from pyoxigraph import Literal, NamedNode

    prefixes = _PREFIXES | _RARER_PREFIXES

    def name(iri: str) -> str:
        space = next(filter(iri.startswith, prefixes))
        return f"{prefixes[space]}:{iri.removeprefix(space)}"

    elements = []
    for subject, triples in _by_subject(added):
        kind = triples[0].object.value if triples[0].predicate.value == TYPE else ""
        is_typed = kind.startswith(tuple(_PREFIXES))
        element = ElementTree.Element(name(kind) if is_typed else "rdf:Description")
        for _, predicate, value in (triple for triple in triples if not (is_typed and triple == triples[0])):
            child = ElementTree.SubElement(element, name(predicate.value))
            if isinstance(value, Literal):
                child.text = value.value
                child.set("xml:lang" if value.language else "rdf:datatype", value.language or value.datatype.value)
            else:
                child.set("rdf:resource", _reference(value, address))
        used = {"rdf", *(part.tag.partition(":")[0] for part in element.iter())}
        element.attrib = {f"xmlns:{prefix}": space for space, prefix in prefixes.items() if prefix in used}
        if isinstance(subject, NamedNode):
            element.set("rdf:about", _reference(subject, address))
        ElementTree.indent(element, "    ", level=1)
        elements.append(b"    %b\n" % ElementTree.tostring(element, "utf-8"))
    content = xml_as_utf8(file)
    closings = [match.start() for match in re.finditer(rb"</(\w+:)?RDF\s*>", content)]
    return content[: closings[-1]] + b"".join(elements) + content[closings[-1] :]


def _convert(
    document: Document, syntax: str, added: list[Any], wanted: str, prefixes: dict[str, str], stream: Any
) -> None:
    import pyoxigraph as ox

    own = quads(document.open(), syntax, document.address)
    prefixes = {prefix: space for space, prefix in _PREFIXES.items() if space not in prefixes.values()} | prefixes
    serialise(document, chain(own, (ox.Quad(*triple) for triple in added)), wanted, prefixes, stream)


def serialise(document: Document, said: Iterable[Any], wanted: str, prefixes: dict[str, str], stream: Any) -> None:
    import pyoxigraph as ox

    target = ox.RdfFormat.from_extension(wanted)
    assert target

    def held(quad: Any) -> Any:
        if not target.supports_datasets and not isinstance(quad.graph_name, ox.DefaultGraph):
            raise InputError(f"{document.name} has named graphs, which that ending cannot hold. Write .trig or .nq.")
        value = quad.object
        if isinstance(value, ox.Literal) and (text := writable(value.value, wanted)) != value.value:
            return ox.Quad(quad.subject, quad.predicate, ox.Literal(text, language=value.language))
        return quad

    ox.serialize(map(held, said), stream, target, prefixes=prefixes)
