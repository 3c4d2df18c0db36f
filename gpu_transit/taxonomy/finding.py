"""Find the concepts that a user gives by id or by name, or those that they may have meant."""

from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.interning import are_repeated
from gpu_transit.errors import InputError
from gpu_transit.lexicon.terms import as_strings, look_up_unsorted, normalise
from gpu_transit.taxonomy.graph import Taxonomy, per_graph
from gpu_transit.taxonomy.queries import Queries
from gpu_transit.taxonomy.synonyms import synonyms_of
from gpu_transit.threads import parallel_map, split

_LISTED = 12  # namesakes
_PIECES = 16
_SHORTLIST = 2000
_ALIKE = 0.6
_LONGEST_ASKED = 200  # characters
_BONUS_PER_LOG_EDGE = 0.015


RowError = Callable[[int, str], InputError]


def without_row(row: int, problem: str) -> InputError:
    return InputError(problem)


class _Spellings(NamedTuple):
    """Names other than the terms, and whose they are."""

    names: pa.Array
    """Normalised."""
    numbers: np.ndarray


@per_graph
def _namesakes(graph: Taxonomy) -> _Spellings:
    """The concepts whose term is more than their name."""
    suspects = np.flatnonzero(pc.ends_with(graph.terms, ")")) if graph.concepts else np.zeros(0, np.int64)
    names = normalise(graph.names(torch.from_numpy(suspects)).combine_chunks(), graph.keep_case)
    is_qualified = pc.not_equal(names, graph.terms.take(suspects)).to_numpy(zero_copy_only=False)
    return _Spellings(names.filter(is_qualified), suspects[is_qualified])


def find(
    graph: Taxonomy,
    cells: pa.ChunkedArray,
    ids: pa.ChunkedArray | None = None,
    error_in: RowError = without_row,
) -> Tensor:
    """The number of each concept, or -1: by its id, or by its cell as an id, a name or a synonym.

    A name that several have is an error, which `error_in` makes for its row. Where there are no ids to tell them
    apart by, it is unknown.
    """
    if not graph.concepts:
        return _find_without_ids(graph, cells)
    numbers = np.full(len(cells), -1)
    for column in (cells,) if ids is None else (ids, cells):
        rows = np.flatnonzero(numbers < 0)
        numbers[rows] = look_up_unsorted(graph.concepts["id"], pc.utf8_trim_whitespace(column.take(rows)))
    rows = np.flatnonzero(numbers < 0)
    numbers[rows] = graph.numbers(cells.take(rows)).cpu().numpy()

    for spellings in (_namesakes, _synonyms, _short_ids):
        if not (rows := np.flatnonzero(numbers < 0)).size:
            break
        names, owners = spellings(graph)
        asked = normalise(cells.take(rows).combine_chunks(), graph.keep_case and spellings is not _short_ids)
        place = look_up_unsorted(names, asked)
        if (place < 0).all():
            continue
        numbers[rows[place >= 0]] = owners[place[place >= 0]]
        encoded = names.dictionary_encode().indices.to_numpy()
        is_shared = np.bincount(encoded)[encoded[place[place >= 0]]] > 1
        if is_shared.any():
            row = int(rows[place >= 0][is_shared][0])
            meant = owners[encoded == encoded[place[place >= 0][is_shared][0]]]
            raise error_in(row, _ambiguity(graph, cells[row].as_py(), meant))
    return torch.from_numpy(numbers).to(graph.device.torch)


def _find_without_ids(graph: Taxonomy, cells: pa.ChunkedArray) -> Tensor:
    found = graph.numbers(cells)
    if graph.synonyms is None:
        return found
    numbers = found.cpu().numpy()
    rows = np.flatnonzero(numbers < 0)
    names, owners = _unshared_synonyms(graph)
    asked = normalise(cells.take(rows).cast(pa.string()).combine_chunks(), graph.keep_case)
    place = look_up_unsorted(names, asked)
    numbers[rows[place >= 0]] = owners[place[place >= 0]]
    return torch.from_numpy(numbers).to(graph.device.torch)


def find_rows(graph: Taxonomy, queries: Queries) -> list[Tensor]:
    """The same for each column of terms."""
    return [find(graph, *columns, queries.sheet.error) for columns in zip(queries.terms, queries.ids, strict=True)]


def all_named(graph: Taxonomy, terms: list[str]) -> Tensor:
    """The numbers of the concepts that have any of these names or ids."""
    numbers = graph.numbers(terms)
    if not graph.concepts:
        return numbers[numbers >= 0]
    asked = as_strings(terms)
    names, owners = _namesakes(graph)
    namesakes = owners[np.flatnonzero(pc.is_in(names, normalise(asked, graph.keep_case)))]
    found = np.r_[numbers.cpu().numpy(), namesakes, look_up_unsorted(graph.concepts["id"], asked)]
    return torch.from_numpy(found[found >= 0]).to(graph.device.torch)


def count_namesakes(graph: Taxonomy) -> int:
    return len(_namesakes(graph).numbers)


def captions(graph: Taxonomy, numbers: Tensor) -> list[str]:
    """For a message: each one's name, with its id if it has namesakes."""
    names = graph.names(numbers).to_pylist()
    is_shared = np.isin(numbers.cpu().numpy(), _namesakes(graph).numbers)
    ids = graph.detail("id", numbers).to_pylist()
    return [f"{name} ({one})" if shared else name for name, one, shared in zip(names, ids, is_shared, strict=True)]


def find_typed(graph: Taxonomy, terms: list[str]) -> Tensor:
    return find(graph, pa.chunked_array([as_strings(terms)]))


def known_term(graph: Taxonomy, term: str) -> int:
    number = int(find_typed(graph, [term]))
    if number >= 0:
        return number
    names, owners = _synonyms(graph)
    meant = owners[np.flatnonzero(pc.is_in(names, normalise(as_strings([term]), graph.keep_case)))]
    if len(meant):
        listed = ", ".join(map(repr, graph.terms.take(meant[:_LISTED]).to_pylist()))
        raise InputError(f"{term!r} is a synonym of {len(meant):,} terms of {graph.name}: {listed}. Give one of them.")
    nearest = ", ".join(map(repr, nearest_terms(graph, term)))
    advice = f"The nearest are {nearest}" if nearest else "No term is spelled much like it"
    raise InputError(f"{term[:_LONGEST_ASKED]!r} is not a term of {graph.name}. {advice}.")


@per_graph
def _synonyms(graph: Taxonomy) -> _Spellings:
    synonyms = synonyms_of(graph)
    names = normalise(synonyms["synonym"].combine_chunks(), graph.keep_case)
    table = pa.table({"name": names, "number": synonyms["number"]}).filter(pc.not_equal(names, ""))
    distinct = table.group_by(["name", "number"], use_threads=False).aggregate([])
    return _Spellings(distinct["name"].combine_chunks(), distinct["number"].to_numpy())


@per_graph
def _unshared_synonyms(graph: Taxonomy) -> _Spellings:
    names, owners = _synonyms(graph)
    is_unshared = ~are_repeated(names)
    return _Spellings(names.filter(is_unshared), owners[is_unshared])


@per_graph
def _short_ids(graph: Taxonomy) -> _Spellings:
    """As people type them: in any case, and of an IRI just the end, with a colon as in DOID:162."""
    assert graph.concepts
    endings = pc.replace_substring_regex(graph.concepts["id"], r"^(\w+://.*[/#]|#)", "")
    prefixed = pc.replace_substring_regex(endings, r"^([A-Za-z]+)_(\w*\d)$", r"\1:\2")
    differing = np.flatnonzero(pc.not_equal(endings, prefixed))
    names = normalise(pa.concat_arrays([endings, prefixed.take(differing)]).cast(pa.string()))
    return _Spellings(names, np.r_[np.arange(len(endings)), differing])


def _ambiguity(graph: Taxonomy, name: str, meant: np.ndarray) -> str:
    described = []
    for number in torch.from_numpy(meant[:_LISTED]).to(graph.device.torch).split(1):
        parents = graph.names(graph.up.follow(number)[1][:2]).to_pylist()
        [one] = graph.detail("id", number).to_pylist()
        described.append(f"{one} (under {' and '.join(parents)})" if parents else one)
    if len(meant) > _LISTED:
        described.append(f"and {len(meant) - _LISTED:,} more")
    return f"{name!r} is the name of {len(meant):,} concepts of {graph.name}: {', '.join(described)}. Give its id."


def nearest_terms(graph: Taxonomy, term: str, count: int = 5) -> list[str]:
    """Terms that share the most letter pairs with it are compared in full. Of two as close, the commoner wins."""
    asked = normalise(as_strings([term[:_LONGEST_ASKED]]))[0].as_py()
    letter_pairs = [asked[i : i + 2] for i in range(len(asked))]
    pieces = list(dict.fromkeys([*letter_pairs, *asked]))[:_PIECES]

    def likeness(chunk: pa.Array) -> np.ndarray:
        gap = np.abs(pc.utf8_length(chunk).to_numpy() - len(asked))
        rows = np.flatnonzero(gap <= 2 + len(asked) // 3)
        scores = np.zeros(len(chunk), np.float32)
        near = pc.utf8_lower(chunk.take(rows))
        shared = sum(pc.match_substring(near, piece).to_numpy(zero_copy_only=False) * len(piece) for piece in pieces)
        scores[rows] = shared - gap[rows] / 2
        return scores

    scores = np.concatenate(parallel_map(likeness, split(graph.terms)))
    rows = torch.from_numpy(scores).topk(min(_SHORTLIST, len(scores))).indices.to(graph.device.torch)
    log_edges = (graph.up.lengths(rows) + graph.down.lengths(rows)).double().log1p_().tolist()
    least_ratio = min(_ALIKE, 1 - 1 / max(len(asked), 2))  # even a short term may be one letter off
    ratios = {}
    for name, commonness in zip(graph.names(rows).to_pylist(), log_edges, strict=True):
        ratio = SequenceMatcher(None, asked, name.lower()).ratio()
        if ratio >= least_ratio:
            ratios[name] = ratio + _BONUS_PER_LOG_EDGE * commonness
    return sorted(ratios, key=lambda name: (-ratios[name], name))[:count]
