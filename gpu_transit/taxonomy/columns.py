"""What a column holds, going by its name in a header or in `--columns`. docs/files.md gives the rules."""

import re
from collections.abc import Sequence

from gpu_transit.errors import InputError

Roles = dict[str, int]
"""The column of each role. Levels are called "level 1" and so on, from the top down."""

# The names that people give each role, the most certain first.
NAMES = {
    "hyponym": ["hyponym", "hypo", "instance", "child", "narrower", "subclass", "entity", "term"],
    "hypernym": ["hypernym", "hyper", "concept", "parent", "broader", "superclass", "class", "category"],
    "count": ["count", "frequency", "freq", "weight", "n", "cnt", "num", "total", "occurrences", "relations", "score"],
}
DETAILS = {
    "definition": ["definition", "def", "description", "gloss", "scope note"],
    "synonyms": ["synonym", "alias", "aliases", "alt label", "alternative label", "alternative name"],
}
FURTHER_PARENT = "further parent "
"""With a number, the role of a column such as `parent 2`."""
SYNONYM_COLUMNS = "hyponym_synonyms", "hypernym_synonyms"
RELATION_NAMES = ["relation", "rel", "predicate", "pred", "property", "relationship", "p"]
RELATION_NAMES += [f"{name} {word}" for name in ("relation", "relationship", "rel") for word in ("type", "name")]

_PLAIN = "(term|node|concept|category|class|type|word|topic|item|entity|taxon)"
_MORE_WORDS = " (?!synonym$).*"
_SURE = {
    "hyponym": f"(hyponym|child|narrower)({_MORE_WORDS})?|hypo|sub ?{_PLAIN}?",
    "hypernym": f"(hypernym|parent|broader)( ?\\d+|{_MORE_WORDS})?|hyper|bt|super ?{_PLAIN}?"
    "|is ?a|(sub ?class|instance) of",
}
_EVERYDAY = {"hyponym": ["instance", "entity", "term", "item"], "hypernym": ["concept", "class", "category"]}
_ID = "(id|identifier|code|key|uri|iri|curie|notation)"
_NAME = "((pref|preferred) )?(name|label|title)( en)?"
_TRIPLES = ("subject", "object"), ("node1", "node2"), ("s", "o"), ("subj", "obj"), ("head", "tail")
_UNDIRECTED = ("source", "target"), ("from", "to"), ("src", "dst"), ("start", "end"), ("word1", "word2")
_NUMBERED_LEVEL = r"(?:level|lvl|l|tier|cat|category|depth) ?(?:level )?(\d{1,3})(?: name)?"
_RANK = (
    "((sub ?)*|main |top )(domain|kingdom|phylum|class|order|family|genus|specie|department|division|sector|segment"
    "|section|aisle|group|industry|category|topic|theme|commodity|product|item|instance|type)( name| title)?"
)
_PATH = "(category |full )?(path|breadcrumb|hierarchy|lineage)|full name"
_SKIPPED = "", "-", "skip"


def in_plain_words(cell: str) -> str:
    """As in "parent id" for `?Parent_IDs`, and "item label" for `itemLabel`."""
    words = re.sub(r"[\s_.;#?-]+", " ", re.sub("(?<=[a-z])(?=[A-Z])", " ", cell)).lower().strip()
    return re.sub(r"(?<=\w[^su\W])s$", "", re.sub("ies$(?<!species)", "y", words))


def has_both_ends(roles: Roles) -> bool:
    return all(end in roles or f"{end}_id" in roles for end in ("hyponym", "hypernym"))


def levels_among(roles: Roles) -> list[int]:
    return [column for role, column in roles.items() if role.startswith("level ")]


def gives_edges(roles: Roles) -> bool:
    return has_both_ends(roles) or "path" in roles or len(levels_among(roles)) > 1


def find_roles(header: Sequence[str], names: dict[str, list[str]]) -> Roles:
    """The column of each role that the header has one of these names for."""
    cells = [re.sub(r"^\w+ (?=(count|freq|frequency)$)", "", in_plain_words(cell)) for cell in header]
    roles = {}
    for role, spellings in names.items():
        found = [name for name in map(in_plain_words, spellings) if name in cells]
        if found:
            roles[role] = cells.index(found[0])
    return roles


def header_roles(header: Sequence[str]) -> Roles:
    """All that a taxonomy's header names. That need not be enough to give edges."""
    cells = list(map(in_plain_words, header))
    groups = named_groups(header)
    others = find_roles(header, {**DETAILS, "count": [name for name in NAMES["count"] if name != "relations"]})
    if "relations" in (spelled := [cell.strip().lower() for cell in header]):  # Probase's word for a count
        others.setdefault("count", spelled.index("relations"))
    relation = _first(cells, "|".join(RELATION_NAMES), but=others.get("count"))
    if "node1" in cells:  # KGTK
        relation = _first(cells, "label") if relation is None else relation
    if relation is not None:
        others["relation"] = relation
        for stems in (*_TRIPLES, *_UNDIRECTED):
            if set(stems) <= groups.keys():
                return others | _ends(*(groups[stem] for stem in stems))

    own_id = {"hyponym_id": groups[""]["id"]} if "id" in groups.get("", {}) else {}
    names_parent = any(re.fullmatch(_SURE["hypernym"], stem) for stem in groups)
    if not names_parent and (levels := _levels(cells)):
        return others | own_id | {f"level {number}": column for number, column in enumerate(levels, 1)}
    ends = _named_ends(groups)
    if not has_both_ends(ends) and (path := _first(cells, _PATH)) is not None:
        return others | own_id | {"path": path}
    if "hyponym" not in ends and "hyponym_id" in ends and "definition" in others:  # as in `code, description, parent`
        ends["hyponym"] = others.pop("definition")
    return others | ends


def further_parents(header: Sequence[str], roles: Roles) -> list[int]:
    """The columns such as `parent 2`, beside the first."""
    is_numbered = (re.fullmatch(r"(parent|broader|hypernym)( id)? ?\d+( id)?", in_plain_words(cell)) for cell in header)
    return [column for column, match in enumerate(is_numbered) if match and column not in roles.values()]


def names_its_ends(header: Sequence[str]) -> bool:
    """As `child, parent` does, and `subject, object` does not."""
    return has_both_ends(_named_ends(named_groups(header)))


def has_everyday_names(header: Sequence[str]) -> bool:
    """Whether it could as well be an edge, as `concept, entity` could."""
    return all(re.fullmatch(f"{_PLAIN}|instance", in_plain_words(cell)) for cell in header)


def is_column_name(cell: str) -> bool:
    """Whether a header might say so, though perhaps without telling which end it is."""
    stem, _ = _stem_and_part(in_plain_words(cell))
    known = [*NAMES["count"], *RELATION_NAMES, *(name for pair in (*_TRIPLES, *_UNDIRECTED) for name in pair)]
    pattern = "|".join([*_SURE.values(), f"{_PLAIN} ?\\d?", "instance", _PATH, *known])
    return bool(cell.strip()) and (not stem or bool(re.fullmatch(pattern, stem)))


def named_groups(header: Sequence[str]) -> dict[str, dict[str, int]]:
    """The `id` and `name` columns of each stem. Beside `item label`, a bare `item` holds ids."""
    groups: dict[str, dict[str, int]] = {}
    parsed = [_stem_and_part(in_plain_words(cell)) for cell in header]
    is_label = [in_plain_words(cell) == "label" for cell in header]  # which may mean a verdict, so it comes last
    for column in sorted(range(len(header)), key=is_label.__getitem__):
        stem, part = parsed[column]
        if header[column].strip():
            groups.setdefault(stem, {}).setdefault(part or ("id" if (stem, "name") in parsed else "name"), column)
    return groups


def _stem_and_part(cell: str) -> tuple[str, str | None]:
    cell = re.sub("^(parent|tax)id$", r"\1 id", cell)
    for part, pattern in (("id", _ID), ("name", _NAME)):
        if match := re.fullmatch(f"(|.*? )({pattern})", cell):
            return match[1].strip(), part
    return cell, None


def _named_ends(groups: dict[str, dict[str, int]]) -> Roles:
    """Beside a sure name such as "parent" or "subcategory", a plain one such as "category" is the other end."""
    sure = {end: next((stem for stem in groups if re.fullmatch(_SURE[end], stem)), None) for end in _SURE}
    plain = [
        stem for stem in groups if stem not in sure.values() and (re.fullmatch(_PLAIN, stem) or "id" in groups[stem])
    ]

    def everyday(end: str) -> list[str]:
        return [stem for stem in _EVERYDAY[end] if stem in groups]

    if sure["hypernym"] and (sure["hyponym"] or "").startswith("narrower") and groups.keys() & {"term", "concept"}:
        sure["hyponym"] = None  # a thesaurus has a row for each term, with those above and below it
    if sure["hyponym"]:
        high = [sure["hypernym"]] if sure["hypernym"] else everyday("hypernym") + [stem for stem in plain if stem]
        low = groups[sure["hyponym"]]
    elif sure["hypernym"]:
        high = [sure["hypernym"]]
        low = {}
        named = [stem for stem in groups if stem.endswith(("scientific", "canonical", "display", "full"))]
        for stem in reversed([*everyday("hyponym"), "", *plain, *named]):
            low |= groups.get(stem, {})
    else:
        high = everyday("hypernym")
        low = groups[everyday("hyponym")[0]] if everyday("hyponym") else {}
    own_id = {"id": groups[""]["id"]} if low and "id" in groups.get("", {}) else {}
    return _ends(own_id | low, groups[high[0]] if high else {})


def _ends(low: dict[str, int], high: dict[str, int]) -> Roles:
    parts = {"hyponym": low, "hypernym": high}
    return {end if part == "name" else f"{end}_id": column for end in parts for part, column in parts[end].items()}


def _levels(cells: list[str]) -> list[int]:
    """Two or more numbered ones, or three or more ranks."""
    numbered = {column: match for column, cell in enumerate(cells) if (match := re.fullmatch(_NUMBERED_LEVEL, cell))}
    ranks = [
        column
        for column, cell in enumerate(cells)
        if re.fullmatch(_RANK, cell) and {f"{cell} name", f"{cell} title"}.isdisjoint(cells)
    ]
    if len(numbered) > 1:
        below = [column for column in ranks if column > max(numbered)]
        return sorted(numbered, key=lambda column: int(numbered[column][1])) + below
    return ranks if len(ranks) > 2 else []


def _first(cells: list[str], pattern: str, but: int | None = None) -> int | None:
    return next((column for column, cell in enumerate(cells) if re.fullmatch(pattern, cell) and column != but), None)


def stated_roles(columns: Sequence[str], header: Sequence[str] | None) -> Roles:
    """From `--columns`: a role for each column in order, or else some of the header's own names."""
    spelled = [cell.strip().lower() for cell in header or ()]
    names = [name.lower() for name in header_names_in(columns)]
    in_order = _in_order(columns)
    is_by_name = set(names) <= set(spelled) and not (in_order and set(names) == set(spelled[: len(names)]))
    roles = in_order
    if is_by_name:
        listed = [cell.partition("=")[0] for cell in columns]
        places = _in_order(listed) or dict(zip(NAMES, range(len(listed)), strict=False))
        roles = {role: spelled.index(names[place]) for role, place in places.items()}
    if not gives_edges(roles) or len(set(roles.values())) < len(roles):
        has = f" Its header has {', '.join(header)}." if header else ""
        raise InputError(
            f"--columns {','.join(columns)} is not understood. List the file's columns in order, as in "
            "hypernym,hyponym,count or id,name,parent_id or level,level,level, with skip for any other. "
            f"Or take them from its header, as in hyponym=Item,hypernym=Group.{has}"
        )
    return roles


def header_names_in(columns: Sequence[str]) -> list[str]:
    """Those that `--columns` would be using, if it went by the header."""
    return [cell.rpartition("=")[2].strip() for cell in columns]


def _in_order(columns: Sequence[str]) -> Roles:
    """Empty unless every cell is a role, and each but `level` comes once."""
    spellings = {**NAMES, **DETAILS, "relation": RELATION_NAMES, "path": ["path"], "level": ["level"]}
    spellings["hyponym"] = [*NAMES["hyponym"], "name", "subject"]
    spellings["hypernym"] = [*NAMES["hypernym"], "parent name", "object"]
    for end in ("hyponym", "hypernym"):
        spellings[f"{end}_id"] = [f"{name} id" for name in NAMES[end]]
    spellings["hyponym_id"].append("id")
    roles: Roles = {}
    for column, cell in enumerate(columns):
        found = [*find_roles([cell], spellings)]
        role = ("count" if cell.strip().lower() == "relations" else found[-1]) if found else None
        if role == "level":
            role = f"level {len(levels_among(roles)) + 1}"
        if role and role not in roles:
            roles[role] = column
        elif in_plain_words(cell) not in (*_SKIPPED, "id"):
            return {}
    return roles
