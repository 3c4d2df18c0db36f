"""A graph saved as its arrays, with what was worked out from it. docs/files.md describes the format."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import torch

from gpu_transit.compute.device import Device
from gpu_transit.compute.rows import Rows, pack, take
from gpu_transit.compute.storing import Reader, Writer
from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.files.archive import Kind
from gpu_transit.files.source import PathLike, Source
from gpu_transit.taxonomy.concepts import INDIVIDUAL, Concept, Concepts, lemmas_of, with_terms
from gpu_transit.taxonomy.curation import Assumption, kind_of, with_kind
from gpu_transit.taxonomy.formats.format import Document
from gpu_transit.taxonomy.formats.rdf.vocabulary import is_minted
from gpu_transit.taxonomy.graph import Origin, Taxonomy
from gpu_transit.taxonomy.request import Request
from gpu_transit.taxonomy.room import room_for_graph
from gpu_transit.version import code_fingerprint

GRAPH = Kind("graph", version=2, command="prepare")

_ARRAYS = {
    "terms": pa.Array,
    "concepts": dict[str, pa.Array] | None,
    "lemma": torch.Tensor,
    "down": Rows,
    "up": Rows,
    "up_edge": torch.Tensor,
    "hypernym": torch.Tensor,
    "count": torch.Tensor,
    "evidence": dict[str, torch.Tensor],
    "synonyms": pa.Array | None,
}
_INT32_BYTES = 4


def write_prepared(
    graph: Taxonomy, path: PathLike, derived: Iterable[Callable[[Taxonomy], Any]], with_source: bool = True
) -> None:
    """`derived` are `per_graph` functions, whose results are saved too."""
    values = {function.__name__: function(graph) for function in derived}
    index: dict[str, Any] = {"keep_case": graph.keep_case, "origin": asdict(graph.origin), "code": code_fingerprint()}
    index["curated"] = graph.is_curated
    with stage("Writing"), GRAPH.writing(path, index) as archive:
        writer = Writer(archive)
        if graph.document and with_source:
            index["document"] = graph.document._asdict() | {"content": writer.put("document", graph.document.content)}
        index["arrays"] = {name: writer.put(name, getattr(graph, name)) for name in _ARRAYS}
        index["derived"] = {name: writer.put(f"derived/{name}", value) for name, value in values.items()}


def read_prepared(source: Source, device: Device, request: Request) -> Taxonomy:
    archive, index = GRAPH.open(source)
    with stage("Reading"), GRAPH.reading(source.name), device.in_use():
        if request.keep_case and not index["keep_case"]:
            raise InputError(f"{source.name} was prepared without --keep-case. Prepare it again with that.")
        if request.names is not None:
            raise InputError(f"{source.name} is prepared, so its names are settled. Prepare it again with --names.")
        edges = archive.getinfo(index["arrays"]["hypernym"]).file_size // _INT32_BYTES
        terms = archive.getinfo(index["arrays"]["lemma"]).file_size // _INT32_BYTES
        device = room_for_graph(device, source.name, edges, terms, sorted_already=True)
        reader = Reader(archive, device.torch)
        is_same_code = index["code"] == code_fingerprint()
        arrays = {name: reader.get(kind, index["arrays"].get(name)) for name, kind in _ARRAYS.items()}
        if resources := reader.get(pa.Array | None, index["arrays"].get("resources")):
            arrays["concepts"] = _concepts_of_format_1(resources, index["keep_case"])
        if document := index.get("document"):
            arrays["document"] = Document(**document | {"content": reader.get(bytes, document["content"])})
        if not is_same_code:  # the graph is kept for good, and the rest only for the code that worked it out
            log.info(f"{source.name} is from another version. It opens sooner once it is prepared again.")
            lemma = lemmas_of(arrays["terms"], arrays["concepts"], index["keep_case"])
            arrays["lemma"] = torch.from_numpy(lemma).to(device.torch)
        graph = Taxonomy(source.name, device, keep_case=index["keep_case"], origin=Origin(**index["origin"]), **arrays)
        _check(graph)
        if request.curated is None and "curated" in index:
            kind = Assumption(bool(index["curated"]), graph.origin.why_kind)
        else:
            kind = kind_of(graph, request.curated, is_mined_format=False)
        graph = with_kind(graph, kind).on(device)

        def fetch(name: str, graph: Taxonomy, kind: Any) -> Any:  # given the graph, as a cycle would keep it alive
            with GRAPH.reading(source.name):
                value = reader.get(kind, index["derived"][name])
                if hasattr(value, "fits") and not value.fits(graph):
                    raise ValueError(f"its {name} are another graph's")
                return value

        if is_same_code:
            graph.stored.update({name: partial(fetch, name) for name in index["derived"]})
    return graph


def _concepts_of_format_1(resources: pa.Array, keep_case: bool) -> Concepts | None:
    """It held, as JSON, what each term was in the RDF that it came from: IRI, label, language, if an individual."""
    iris, labels, languages, are_individuals = zip(*map(json.loads, resources.to_pylist()), strict=True)
    if all(map(is_minted, iris)):
        return None
    kinds = [INDIVIDUAL if is_individual else "" for is_individual in are_individuals]
    columns = {"id": iris, "name": labels, "iri": iris, "label": labels, "language": languages, "kind": kinds}
    return with_terms({field: pa.array(column, pa.string()) for field, column in columns.items()}, keep_case)[0]


def _check(graph: Taxonomy) -> None:
    """The compiled kernels check no bounds, so a file must not be able to send them astray."""
    terms = len(graph.terms)
    edges = len(graph.count)
    of_edges = graph.down.columns, graph.up.columns, graph.up_edge, graph.hypernym, *graph.evidence.values()
    sized = {len(graph.down), len(graph.up), graph.down.width, graph.up.width, len(graph.lemma)} == {terms}
    typed = graph.count.dtype == torch.float64 and graph.up_edge.dtype == graph.hypernym.dtype == torch.int32
    if graph.concepts is not None:
        sized &= {"id", "name", "phrase"} <= graph.concepts.keys() <= set(Concept._fields)
        sized &= all(len(column) == terms for column in graph.concepts.values())
    if graph.synonyms is not None:
        sized &= len(graph.synonyms) == terms
    if not (sized and typed and edges and all(column.shape == (edges,) for column in of_edges)):
        raise ValueError("its arrays do not match")
    if not _is_in_order(graph):
        raise ValueError("its edges are out of order")


def _is_in_order(graph: Taxonomy) -> bool:
    def ascends(keys: torch.Tensor) -> bool:
        return bool((keys[1:] > keys[:-1]).all())

    return (
        pc.all(pc.less(graph.terms[:-1], graph.terms[1:])).as_py()
        and torch.equal(graph.hypernym, graph.down.owners())
        and ascends(pack(graph.hypernym, graph.hyponym))
        and torch.equal(take(graph.hypernym, graph.up_edge), graph.up.columns)
        and ascends(pack(graph.up.owners(), graph.up.columns))
        and bool((graph.count > 0).all())
    )
