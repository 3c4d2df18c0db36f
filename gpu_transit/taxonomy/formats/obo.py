"""OBO flat files. fastobo reads them. New links are put in as lines, so that the rest of a file stays as it is."""

import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gpu_transit.files.preview import Preview
from gpu_transit.files.source import Source
from gpu_transit.files.write import opened_for_writing
from gpu_transit.taxonomy.concepts import Concept, tidied
from gpu_transit.taxonomy.formats.format import Document, Format
from gpu_transit.taxonomy.formats.pruning import Pair, Pruning
from gpu_transit.taxonomy.formats.rdf.vocabulary import OBO
from gpu_transit.taxonomy.hierarchy import OTHER_LINK, Builder, Hierarchy
from gpu_transit.taxonomy.outline import Entry, Link, Outline, identifier

SOURCE = "gpu-transit"

_OUR_LINE = rf'(?m)^is_a:.*\{{.*source="{SOURCE}".*\n'
_HELD_PER_BYTE = 10
_ID = r"(?:\\.|[^\s!{])+"
_DEFINING = "intersection_of", "union_of"
_REFERRING = "is_a|intersection_of|union_of|relationship|disjoint_from|equivalent_to|instance_of|domain|range"
_REFERENCE = rf"\s*({_REFERRING}):[ \t]*(?:({_ID})[ \t]+)?({_ID})"


def as_iri(identifier: str) -> str:
    """What the OBO Foundry makes of a prefixed id. Empty for any other."""
    match = re.fullmatch(r"([A-Za-z]\w*):(\w[\w.-]*)", identifier, re.ASCII)
    return f"{OBO}{match[1]}_{match[2]}" if match else ""


def _recognises(preview: Preview) -> bool:
    first_stanza = rb"(?m)^(\xef\xbb\xbf)?\[(Term|Typedef)\][ \t\r]*\n\s*\w+:"
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*format-version:", preview.head) or re.search(first_stanza, preview.head))


def _frames(file: Source) -> Iterator[Any]:
    import fastobo

    text = file.decoded(_HELD_PER_BYTE) + "\n"
    try:
        yield from fastobo.iter(io.BytesIO(text.encode()), threads=1)
    except SyntaxError as error:
        raise file.error_at(
            error.lineno, f"this is not valid OBO ({error.msg}). Mend it, or export it again."
        ) from None


def _read(preview: Preview) -> Hierarchy:
    from fastobo.term import TermFrame

    builder = Builder(preview.file.name)
    for frame in _frames(preview.file):
        if isinstance(frame, TermFrame):
            _read_term(frame, builder)
        elif type(frame).__name__ == "InstanceFrame":  # whose clauses fastobo does not give
            builder.left_out["stanza of an instance"] += 1
    return builder.finish()


def _read_term(frame: Any, builder: Builder) -> None:
    term = _id(frame.id)
    synonyms = []
    builder.describe(term, iri=as_iri(term))
    for clause in frame:
        match clause.raw_tag():
            case "name":
                builder.describe(term, clause.name)
            case "def":
                builder.describe(term, definition=tidied(clause.definition))
            case "synonym" if clause.synonym.scope == "EXACT":
                synonyms.append(clause.synonym.desc)
            case "is_obsolete" if clause.obsolete:
                builder.deprecate(term)
            case "is_a":
                notes = {str(one.key): one.value for one in clause.qualifiers or ()}
                builder.link(term, _id(clause.term), notes.get("count"), is_inferred=notes.get("source") == SOURCE)
            case "intersection_of" if clause.typedef is None:
                builder.link(term, _id(clause.term))
            case "union_of":
                builder.link(_id(clause.term), term)
            case "relationship" | "intersection_of" | "equivalent_to":
                builder.left_out[OTHER_LINK] += 1
    builder.describe(term, synonyms=synonyms)


def _id(parsed: Any) -> str:
    return f"{parsed.prefix}:{parsed.local}" if hasattr(parsed, "prefix") else str(parsed)


def _written_id(concept: Concept) -> str:
    text = identifier(concept)
    if match := re.fullmatch(rf"{OBO}([A-Za-z]+)_([\w-]+)", text):
        return f"{match[1]}:{match[2]}"
    if re.fullmatch(r"https?://[\w./#%~-]+|[A-Za-z]\w*:[\w.-]+", text, re.ASCII):
        return text
    return re.sub(r"[^\w.-]", r"\\\g<0>", text)


def _quoted(text: str) -> str:
    """fastobo misreads a backslash just before the closing mark."""
    escaped = re.sub(r'["\\]', r"\\\g<0>", tidied(text))
    return f'"{escaped} "' if text.endswith("\\") else f'"{escaped}"'


def _is_a(link: Link, parent_id: str) -> str:
    notes = {key: str(value).lower() for key, value in link.notes.items() if key not in ("inferred", "via")}
    if link.is_inferred:
        notes = {"is_inferred": "true", "source": SOURCE, **notes}
    qualifiers = ", ".join(f"{key}={_quoted(value)}" for key, value in notes.items())
    trailer = f" {{{qualifiers}}}" if notes else ""
    return f"is_a: {parent_id}{trailer} ! {link.high.name}"


def _stanza(entry: Entry, written_id: Callable[[Concept], str] = _written_id) -> list[str]:
    concept = entry.concept
    name = re.sub(r'[\\!{}"]', r"\\\g<0>", concept.name)
    lines = ["", "[Term]", f"id: {written_id(concept)}", f"name: {name}"]
    if concept.definition:
        lines.append(f"def: {_quoted(concept.definition)} []")
    lines += [f"synonym: {_quoted(synonym)} EXACT []" for synonym in concept.all_synonyms()]
    return lines + [_is_a(link, written_id(link.high)) for link in (*entry.parents, *entry.inferred)]


def _write(outline: Outline, out: Path) -> None:
    with opened_for_writing(out) as stream:
        stream.write(b"format-version: 1.4\nontology: taxonomy\n")
        for entry in outline.entries():
            stream.write("".join(f"{line}\n" for line in _stanza(entry)).encode())


class _Stanzas:
    """A file's text, to add lines to. The header counts as a stanza."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self.texts = re.split(r"(?m)^(?=\[)", text)
        matches = (re.search(rf"(?m)^id:[ \t]*({_ID})", stanza) for stanza in self.texts)
        written = [match[1] if match else "" for match in matches]
        self._as_written = {_unescaped(one): one for one in written}
        pairs = zip(written, self.texts, strict=True)
        self.terms = [_unescaped(one) if stanza.lstrip("\ufeff").startswith("[Term]") else "" for one, stanza in pairs]
        """The id of each that is a term's."""

    def written_id(self, concept: str) -> str:
        return self._as_written.get(concept) or _written_id(Concept(id=concept))

    def with_lines(self, added: dict[str, list[str]]) -> bytes:
        """A concept's new lines follow its own `is_a`."""
        waiting = {term: "".join(self._newline + line for line in lines) for term, lines in added.items()}
        texts = []
        for term, stanza in zip(self.terms, self.texts, strict=True):
            ends = [line.end() for line in re.finditer(r"(?m)^is_a:[^\r\n]*", stanza)]
            place = ends[-1] if ends else len(stanza.rstrip())
            texts.append(stanza[:place] + waiting.pop(term, "") + stanza[place:])
        for term, lines in waiting.items():  # a member of a union need not have a stanza
            texts.append(self._newline.join(["", "[Term]", f"id: {self.written_id(term)}{lines}", ""]))
        return "".join(texts).encode()

    def with_terms(self, entries: list[Entry]) -> bytes:
        """They follow the last of the file's own, and so come before its relations."""
        stanzas = (_stanza(entry, lambda concept: self.written_id(concept.id)) for entry in entries)
        added = "".join(self._newline + line for stanza in stanzas for line in stanza)
        last = max(number for number, term in enumerate(self.terms) if term)
        place = sum(map(len, self.texts[:last])) + len(self.texts[last].rstrip("\r\n"))
        text = "".join(self.texts)
        return (text[:place] + added + text[place:]).encode()


def _unescaped(written: str) -> str:
    return re.sub(r"\\(.)", r"\1", written)


def _amend(document: Document, new: Outline, out: Path, stream: Any) -> None:
    """The lines of an earlier run go."""
    stanzas = _Stanzas(re.sub(_OUR_LINE, "", document.open().decoded()))
    added = {
        entry.concept.id: [_is_a(link, stanzas.written_id(link.high.id)) for link in entry.inferred]
        for entry in new.entries()
        if entry.inferred
    }
    stream.write(stanzas.with_lines(added))


def _grow(document: Document, new: list[Link], out: Path) -> bytes:
    return _Stanzas(document.open().decoded()).with_terms([Entry(link.low, [link], []) for link in new])


class _Line(NamedTuple):
    text: str
    tag: str = ""
    """Empty unless it refers to a concept."""
    target: str = ""
    link: Pair | None = None

    @staticmethod
    def of(text: str, term: str) -> "_Line":
        match = re.match(_REFERENCE, text)
        if not match:
            return _Line(text)
        tag, relation, target = match[1], match[2], _unescaped(match[3])
        links = {"is_a": (term, target), "intersection_of": (term, target), "union_of": (target, term)}
        return _Line(text, tag, target, links.get(tag) if term and not relation else None)

    def goes(self, pruning: Pruning) -> bool:
        return self.target in pruning.gone or bool(self.link and pruning.drops(*self.link))


def _prune(document: Document, pruning: Pruning, out: Path) -> bytes:
    stanzas = _Stanzas(document.open().decoded())
    present: set[Pair] = set()
    undefined = []
    for number, term in enumerate(stanzas.terms):
        lines = [] if term in pruning.gone else [_Line.of(one, term) for one in stanzas.texts[number].splitlines(True)]
        broken = {line.tag for line in lines if line.tag in _DEFINING and line.goes(pruning)}
        if broken:
            undefined.append(term)
        kept = [line for line in lines if not (line.goes(pruning) or line.tag in broken)]
        stanzas.texts[number] = "".join(line.text for line in kept)
        present.update(line.link for line in kept if line.link)
    pruning.warn_of_definitions(undefined)
    lacking = pruning.lacking(present).items()
    return stanzas.with_lines({low: [f"is_a: {stanzas.written_id(one)}" for one in highs] for low, highs in lacking})


FORMAT = Format(
    "OBO",
    _recognises,
    _read,
    endings=(".obo",),
    write=_write,
    own_endings=(".obo",),
    amend=_amend,
    prune=_prune,
    grow=_grow,
)
