"""OBO graph JSON: lists of nodes and of edges."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from gpu_transit.errors import InputError
from gpu_transit.files.json_documents import as_json, read_json
from gpu_transit.files.preview import Preview
from gpu_transit.files.write import opened_for_writing
from gpu_transit.taxonomy.concepts import Concept, tidied
from gpu_transit.taxonomy.formats.format import Document, Format
from gpu_transit.taxonomy.formats.json_records import containers
from gpu_transit.taxonomy.formats.pruning import Pair, Pruning
from gpu_transit.taxonomy.formats.rdf.vocabulary import OURS
from gpu_transit.taxonomy.hierarchy import OTHER_LINK, Builder, Hierarchy
from gpu_transit.taxonomy.outline import Link, Outline, identifier
from gpu_transit.taxonomy.relations import Meaning, meaning_of

_DEFINITIONS = "logicalDefinitionAxioms"


class _Value(msgspec.Struct):
    pred: str = ""
    val: str = ""


class _Meta(msgspec.Struct, rename="camel"):
    definition: _Value | None = None
    synonyms: list[_Value] = []
    deprecated: bool = False
    basic_property_values: list[_Value] = []


class _Node(msgspec.Struct):
    id: str
    lbl: str | None = None
    type: str | None = None
    meta: _Meta | None = None


class _Edge(msgspec.Struct):
    sub: str
    pred: str
    obj: str
    meta: _Meta | None = None

    def notes(self) -> dict[str, str]:
        values = self.meta.basic_property_values if self.meta else []
        return {one.pred.removeprefix(OURS): one.val for one in values if one.pred.startswith(OURS)}


class _Definition(msgspec.Struct, rename="camel"):
    defined_class_id: str
    genus_ids: list[str] = []


class _Graph(msgspec.Struct, rename="camel"):
    nodes: list[_Node] = []
    edges: list[_Edge] = []
    logical_definition_axioms: list[_Definition] = []


def _recognises(preview: Preview) -> bool:
    return isinstance(preview.json, dict) and isinstance(preview.json.get("graphs"), list)


def _read(preview: Preview) -> Hierarchy:
    try:
        graphs = msgspec.convert(preview.json["graphs"], list[_Graph])
    except msgspec.ValidationError as error:
        raise InputError(f"{preview.file.name} is not a valid OBO graph: {error}. Export it again.") from None
    builder = Builder(preview.file.name)
    for graph in graphs:
        for node in graph.nodes:
            if node.type != "PROPERTY":
                _describe(node, builder)
        for edge in graph.edges:
            if meaning_of(edge.pred) is Meaning.UP:
                notes = edge.notes()
                builder.link(edge.sub, edge.obj, notes.get("count"), is_inferred="inferred" in notes)
            else:
                builder.left_out[OTHER_LINK] += 1
        for axiom in graph.logical_definition_axioms:
            for genus in axiom.genus_ids:
                builder.link(axiom.defined_class_id, genus)
    return builder.finish()


def _describe(node: _Node, builder: Builder) -> None:
    meta = node.meta or _Meta()
    synonyms = [synonym.val for synonym in meta.synonyms if synonym.pred == "hasExactSynonym"]
    builder.describe(
        node.id, node.lbl or "", synonyms, definition=tidied(meta.definition.val) if meta.definition else ""
    )
    if meta.deprecated:
        builder.deprecate(node.id)


def _node(concept: Concept) -> dict[str, Any]:
    meta: dict[str, Any] = {}
    if concept.definition:
        meta["definition"] = {"val": concept.definition}
    if concept.synonyms:
        meta["synonyms"] = [{"pred": "hasExactSynonym", "val": synonym} for synonym in concept.all_synonyms()]
    return {"id": identifier(concept), "lbl": concept.name, "type": "CLASS"} | ({"meta": meta} if meta else {})


def _edge(link: Link) -> dict[str, Any]:
    edge: dict[str, Any] = {"sub": identifier(link.low), "pred": "is_a", "obj": identifier(link.high)}
    values = [{"pred": OURS + key, "val": "true" if value is True else str(value)} for key, value in link.notes.items()]
    return edge | {"meta": {"basicPropertyValues": values}} if values else edge


def _write(outline: Outline, out: Path) -> None:
    nodes = [_node(entry.concept) for entry in outline.entries()]
    graph = {"id": f"{OURS}taxonomy", "meta": {}, "nodes": nodes, "edges": list(map(_edge, outline.links()))}
    with opened_for_writing(out) as stream:
        stream.write(as_json({"graphs": [graph]}))


def _amend(document: Document, new: Outline, out: Path, stream: Any) -> None:
    """The new edges follow those of the first graph. Those of an earlier run go."""
    value = read_json(document.open())
    for graph in value["graphs"]:
        if "edges" in graph:
            graph["edges"] = [edge for edge in graph["edges"] if "inferred" not in msgspec.convert(edge, _Edge).notes()]
    value["graphs"][0].setdefault("edges", []).extend(map(_edge, new.links()))
    stream.write(as_json(value, like=document.open()))


def _grow(document: Document, new: list[Link], out: Path) -> bytes:
    """Each goes into the first graph that has its parent as a node, or else into the first."""
    value = read_json(document.open())
    graphs = value["graphs"]
    homes = {node["id"]: graph for graph in reversed(graphs) for node in graph.get("nodes", ())}
    for link in new:
        graph = homes.get(link.high.id, graphs[0])
        graph.setdefault("nodes", []).append(_node(link.low))
        graph.setdefault("edges", []).append(_edge(link))
    return as_json(value, like=document.open())


def _prune(document: Document, pruning: Pruning, out: Path) -> bytes:
    value = read_json(document.open())
    present: set[Pair] = set()
    undefined = []
    for graph in value["graphs"]:
        for key, items in graph.items():
            if not isinstance(items, list):
                continue
            graph[key] = []
            for item in items:
                links = list(_links_in(key, item))
                if not (any(pruning.drops(*link) for link in links) or _names_any(key, item, pruning.gone)):
                    graph[key].append(item)
                    present.update(links)
                elif key == _DEFINITIONS:
                    undefined.append(item["definedClassId"])
    pruning.warn_of_definitions(undefined)
    for low, hypernyms in pruning.lacking(present).items():
        edges = value["graphs"][0].setdefault("edges", [])
        edges += ({"sub": low, "pred": "is_a", "obj": high} for high in hypernyms)
    return as_json(value, like=document.open())


def _links_in(key: str, item: Any) -> Iterator[Pair]:
    """Of an item in a graph's list of that name."""
    if key == "edges" and meaning_of(item["pred"]) is Meaning.UP:
        yield item["sub"], item["obj"]
    elif key == _DEFINITIONS:
        yield from ((item["definedClassId"], genus) for genus in item.get("genusIds", ()))


def _names_any(key: str, item: Any, concepts: set[str]) -> bool:
    """A node is not removed for a concept that its notes mention."""
    if key == "nodes":
        return item["id"] in concepts
    axiom = {name: part for name, part in item.items() if name != "meta"} if isinstance(item, dict) else [item]
    parts = (part for found in containers(axiom) for part in (found.values() if isinstance(found, dict) else found))
    return any(isinstance(part, str) and part in concepts for part in parts)


FORMAT = Format(
    "an OBO graph",
    _recognises,
    _read,
    endings=(".obo.json",),
    write=_write,
    own_endings=(".json",),
    amend=_amend,
    prune=_prune,
    grow=_grow,
)
