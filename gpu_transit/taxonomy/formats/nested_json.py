"""JSON in which a concept holds its children: as records in a list, or as the keys of an object."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gpu_transit.errors import InputError
from gpu_transit.files.json_documents import as_json, read_json
from gpu_transit.files.preview import Preview
from gpu_transit.files.write import opened_for_writing
from gpu_transit.taxonomy.columns import DETAILS, find_roles
from gpu_transit.taxonomy.concepts import Concept, tidied
from gpu_transit.taxonomy.formats.format import Document, Format
from gpu_transit.taxonomy.formats.json_records import (
    Record,
    as_text,
    containers,
    examples_in,
    mark,
    record_of,
    shaped_like,
)
from gpu_transit.taxonomy.formats.parents import inferred_ancestors
from gpu_transit.taxonomy.formats.paths import give_back, path_text
from gpu_transit.taxonomy.hierarchy import INFERRED, Builder, Hierarchy
from gpu_transit.taxonomy.marks import INFERRED_ANCESTORS
from gpu_transit.taxonomy.outline import Link, Outline

MAX_DEPTH = 200

_KEYS = {
    "id": ["id", "code", "key", "uri", "iri"],
    "name": ["name", "label", "pref label", "title", "term", "text", "category"],
    "children": [
        *("children", "child", "subcategories", "sub categories", "subclasses", "sub classes", "subtopics", "subs"),
        *("narrower", "hyponyms", "categories", "items", "nodes", "terms"),
    ],
    **DETAILS,
}


_Place = tuple[Any, Any]
"""A list or an object, and a key in it."""


class _Node(NamedTuple):
    id: str
    name: str
    parent: str | None
    record: Record
    """Empty if it is only a name."""
    place: _Place
    """Of its record or its name; or of its children, if its name is their key."""


@cache
def _roles(keys: tuple[str, ...]) -> dict[str, str]:
    return {role: keys[place] for role, place in find_roles(keys, _KEYS).items()}


def _get(record: Record, role: str) -> Any:
    return record.get(_roles(tuple(record)).get(role, ""))


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(_get(value, role), str | int) for role in ("name", "id"))


def _has_records(value: Any) -> bool:
    return any(_is_record(found) and _get(found, "children") for found in containers(value))


def _nodes(value: Any, left_out: Counter[str]) -> Iterator[_Node]:
    """Each before its children. One without an id has its path for one."""
    has_records = _has_records(value)
    waiting: list[tuple[_Place, str | None, tuple[str, ...]]] = [(([value], 0), None, ())]
    while waiting:
        place, parent, path = waiting.pop()
        found = place[0][place[1]]
        if isinstance(found, list):
            waiting += (((found, index), parent, path) for index in reversed(range(len(found))))
        elif has_records and _is_record(found):
            name = tidied(as_text(_get(found, "name")))
            node = _Node(as_text(_get(found, "id")).strip() or path_text((*path, name)), name, parent, found, place)
            yield node
            children = _get(found, "children")
            left_out["list of other records"] += sum(
                _is_other_list(one) for one in found.values() if one is not children
            )
            if children:
                waiting.append(((found, _roles(tuple(found))["children"]), node.id, (*path, name)))
        elif isinstance(found, dict) and has_records:  # a wrapper, or records by their keys
            waiting += (((found, key), parent, path) for key in reversed(found) if isinstance(found[key], dict | list))
        elif isinstance(found, dict):
            for key in found:
                own_path = (*path, tidied(key))
                yield _Node(path_text(own_path), own_path[-1], parent, {}, (found, key))
                waiting.append(((found, key), path_text(own_path), own_path))
        elif isinstance(found, str) and parent is not None:
            yield _Node(path_text((*path, tidied(found))), tidied(found), parent, {}, place)


def _is_other_list(value: Any) -> bool:
    return isinstance(value, list) and any(map(_is_record, value))


def _read(preview: Preview) -> Hierarchy:
    builder = Builder(preview.file.name)
    if not _has_records(preview.json) and not _is_only_names(preview.json):
        problem = "this JSON has no records with parents or children. List them, each with an id and a parent_id."
        raise preview.file.error_at(1, problem)
    for node in _nodes(preview.json, builder.left_out):
        synonyms = _get(node.record, "synonyms") or []
        synonyms = list(map(as_text, synonyms)) if isinstance(synonyms, list) else as_text(synonyms).split("|")
        builder.describe(node.id, node.name, synonyms, definition=tidied(as_text(_get(node.record, "definition"))))
        builder.left_out[INFERRED] += len(node.record.get(INFERRED_ANCESTORS) or ())
        if node.parent is not None:
            builder.link(node.id, node.parent)
    return builder.finish()


def _is_only_names(value: Any) -> bool:
    """Whether each key holds nothing but the names under it."""
    objects = (found for found in containers(value) if isinstance(found, dict))
    return all(isinstance(held, dict | list | None) for found in objects for held in found.values())


def _write(outline: Outline, out: Path) -> None:
    roots: list[Record] = []
    above: list[Record] = []
    for path in outline.paths("Nested JSON"):
        if len(path) > MAX_DEPTH:
            raise InputError(f"Nested JSON holds up to {MAX_DEPTH} levels, and there are more. Write .json.")
        above[len(path) - 1 :] = [record_of(path[-1])]
        (above[-2].setdefault("children", []) if len(above) > 1 else roots).append(above[-1])
    with opened_for_writing(out) as stream:
        stream.write(as_json(roots))


def _amend(document: Document, new: Outline, out: Path, stream: Any) -> None:
    value = read_json(document.open())
    if not _has_records(value):
        give_back(document, new, out, stream)
        return
    nodes = list(_nodes(value, Counter()))
    as_written = {node.id: _get(node.record, "id") or node.id for node in nodes}
    ancestors = inferred_ancestors(new)
    for node in nodes:
        mark(node.record, [as_written[one] for one in ancestors.get(node.id, ())])
    stream.write(as_json(value, like=document.open()))


def _grow(document: Document, new: list[Link], out: Path) -> bytes:
    value = read_json(document.open())
    nodes = {node.id: node for node in _nodes(value, Counter())}
    examples = examples_in([node.record for node in nodes.values()])
    keys = _roles(tuple(dict.fromkeys(key for node in nodes.values() for key in node.record)))
    for link in new:
        place = nodes[link.high.id].place
        if keys:
            _add_record(place, link.low, keys, examples)
        else:
            _add_name(place, link.low.name)
    return as_json(value, like=document.open())


def _add_record(place: _Place, concept: Concept, keys: dict[str, str], examples: Record) -> None:
    """`keys` are the file's, by their roles."""
    keys = {"name": "name", "definition": "definition", **keys}
    texts = {"id": concept.id, "name": concept.name, "definition": concept.definition}
    filled = {keys[role]: text for role, text in texts.items() if text and role in keys}
    record = {key: shaped_like(examples.get(key), text) for key, text in filled.items()}
    holder, at = place
    if isinstance(holder[at], str):
        holder[at] = {keys["name"]: holder[at]}
    parent = holder[at]
    key = _roles(tuple(parent)).get("children", keys["children"])
    children = parent.get(key) or []
    if isinstance(children, dict) and not _is_record(children):
        children[concept.id] = record
    else:
        parent[key] = children if isinstance(children, list) else [children]
        parent[key].append(record)


def _add_name(place: _Place, name: str) -> None:
    holder, at = place
    if isinstance(holder, list):  # a bare name becomes the key of its children
        if isinstance(holder[at], str):
            holder[at] = {holder[at]: []}
        holder = holder[at]
        [at] = holder
    if isinstance(holder[at], list):
        holder[at].append(name)
    else:
        holder[at] = holder[at] or {}
        holder[at][name] = {}


FORMAT = Format(
    "nested JSON",
    lambda preview: preview.json is not None,
    _read,
    endings=(".nested.json",),
    write=_write,
    holds_only_whole=True,
    own_endings=(".json",),
    amend=_amend,
    grow=_grow,
)
