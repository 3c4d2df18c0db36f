"""Concepts that are to join a taxonomy, with ids that nothing in its source has."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count

import numpy as np
import pyarrow as pa

from gpu_transit.batch.digest import digest
from gpu_transit.lexicon.terms import normalise
from gpu_transit.taxonomy.concepts import Concept, is_integer, tidied
from gpu_transit.taxonomy.formats.paths import SEPARATOR, names_in, path_text
from gpu_transit.taxonomy.formats.rdf.vocabulary import OBO
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.outline import Link
from gpu_transit.taxonomy.output import concepts_at, read_again

_OURS = "gpu-transit-"
_HASH_DIGITS = 12
_NAMESPACE = rf"{OBO}[A-Za-z]+_|\w+:\S*[/#:]|\w+:|#|"


def new_links(graph: Taxonomy, new: pa.Table) -> list[Link]:
    """From each row's concept to its parent."""
    names = [tidied(name) for name in new["name"].to_pylist()]
    terms = normalise(pa.array(names, pa.string()), graph.keep_case).to_pylist()
    definitions = [tidied(text or "") for text in new["definition"].to_pylist()]
    parents = concepts_at(graph, np.array(new["parent"].to_pylist(), np.int64))
    issuer = _Issuer(graph) if graph.concepts and names else None
    links = []
    for name, term, definition, parent in zip(names, terms, definitions, parents, strict=True):
        concept = Concept(term, name=name, definition=definition, language=parent.language)
        links.append(Link(issuer.identified(concept, parent) if issuer else concept, parent, False, {}))
    return links


class _Issuer:
    """Gives paths where the source's ids are paths, integers where they are integers, and otherwise hashes."""

    def __init__(self, graph: Taxonomy) -> None:
        assert graph.concepts
        ids = graph.concepts["id"].to_pylist()
        own = ids
        self._paths = {one.lower(): one for one in ids if SEPARATOR in one}
        if self._paths:
            names = graph.concepts["name"].to_pylist()
            own = [one for one, name in zip(ids, names, strict=True) if names_in(one)[-1:] != [name]]
        self._are_paths = not own
        self._taken = {*ids, *_other_ids(graph)}
        self._integers = _integers_after(self._taken, own) if own and all(map(is_integer, own)) else None
        self._namespace = ""
        self._iri_start = ""
        if own:
            [(self._namespace, _)] = Counter(map(_namespace_of, own)).most_common(1)
            example = next(one for one in own if _namespace_of(one) == self._namespace)
            [known] = concepts_at(graph, np.array([ids.index(example)]))
            ending = example.removeprefix(self._namespace)
            if known.iri.endswith(ending):
                self._iri_start = known.iri.removesuffix(ending)

    def identified(self, concept: Concept, parent: Concept) -> Concept:
        """Its term gains the id, since it may have a namesake."""
        if self._are_paths:
            path = path_text([*names_in(parent.id), concept.name])
            concept = concept._replace(id=self._paths.setdefault(path.lower(), path))
        else:
            endings = self._integers or _hashes(concept.name, parent.id)
            ending = next(one for one in endings if self._taken.isdisjoint([one, self._namespace + one]))
            self._taken.add(ending)
            concept = concept._replace(id=self._namespace + ending, iri=self._iri_start and self._iri_start + ending)
        return concept._replace(term=f"{concept.term} ({concept.id})")


def _other_ids(graph: Taxonomy) -> list[str]:
    """Those of deprecated concepts, and any of ours that the source only mentions."""
    if graph.document is None:
        return []
    rows = read_again(graph.document)
    mentioned = re.findall(rf"{_OURS}[0-9a-f]{{{_HASH_DIGITS}}}".encode(), graph.document.open().content())
    return [*(rows.retired if rows else ()), *map(bytes.decode, mentioned)]


def _namespace_of(identifier: str) -> str:
    match = re.match(_NAMESPACE, identifier)
    assert match, "it may be empty"
    return match[0]


def _integers_after(taken: set[str], own: list[str]) -> Iterator[str]:
    """With leading zeros, if the source pads its own."""
    greatest = max(0, *(int(one) for one in taken if is_integer(one)))
    width = min(map(len, own))
    return (str(number).zfill(width) for number in count(greatest + 1))


def _hashes(name: str, parent_id: str) -> Iterator[str]:
    return (_OURS + digest(name, parent_id, attempt)[:_HASH_DIGITS] for attempt in count())
