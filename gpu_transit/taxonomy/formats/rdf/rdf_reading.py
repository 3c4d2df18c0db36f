"""From RDF to a hierarchy; or to plain edges, if it is our own export of a graph without ids."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import SheetParts
from gpu_transit.taxonomy.concepts import INDIVIDUAL, ending_of, tidied
from gpu_transit.taxonomy.formats.rdf.rdf_parsing import TRIG, quads, syntax_of
from gpu_transit.taxonomy.formats.rdf.rdf_statements import (
    DEFINITIONS,
    SYNONYMS,
    Links,
    Statements,
    Text,
    is_concept,
)
from gpu_transit.taxonomy.formats.rdf.vocabulary import OWL, RDFS, SKOS, SKOS_XL, address_of, id_of, is_minted
from gpu_transit.taxonomy.hierarchy import INFERRED, OTHER_LINK, Builder, Hierarchy
from gpu_transit.taxonomy.synonyms import synonym_columns


class _Label(NamedTuple):
    """Of a concept's labels, the least is its name."""

    foreign_language: str
    is_rdfs: bool
    text: str
    language: str


_NO_LABEL = _Label("", False, "", "")


def read(preview: Preview) -> Hierarchy | SheetParts:
    file = preview.file
    address = address_of(file)
    said = Statements(quads(file, syntax_of(preview) or TRIG, address))
    links = Links(said)
    if not (links.stated or links.transitive or +links.left_out):
        raise InputError(f"{file.name} is RDF with no skos:broader, skos:narrower or rdfs:subClassOf links to read.")
    declared = said.of_type(SKOS + "Concept", OWL + "Class", RDFS + "Class")
    concepts = dict.fromkeys([*(end for link in links.stated for end in link), *filter(is_concept, declared)])
    has_ids = not all(map(is_minted, concepts))

    builder = Builder(file.name)
    _describe(said, links, list(concepts), address, builder)
    counts = said.notes("count")
    inferred = said.notes("inferred")
    for link in links.stated:
        is_inferred = inferred.get(link, "false").lower() not in ("false", "0")
        builder.link(id_of(link[0], address), id_of(link[1], address), counts.get(link), is_inferred)
    deprecated = [text.subject for text in said.texts[OWL + "deprecated"] if text.value.lower() in ("true", "1")]
    for concept in filter(is_concept, [*deprecated, *said.of_type(OWL + "DeprecatedClass")]):
        builder.deprecate(id_of(concept, address))
    builder.left_out.update({INFERRED: len(links.transitive), OTHER_LINK: links.count_others(set(concepts))})
    builder.left_out.update(links.left_out)
    hierarchy = builder.finish()
    return hierarchy if has_ids else _as_plain_edges(hierarchy)


def _describe(said: Statements, links: Links, concepts: list[str], address: str, builder: Builder) -> None:
    """In English if there is that, and otherwise all in one language."""
    labels = _labels(said)
    synonyms = _by_subject(said, SYNONYMS)
    definitions = _by_subject(said, DEFINITIONS)
    for iri in concepts:
        label = labels.get(iri, _NO_LABEL)

        def in_its_language(texts: list[Text], wanted: str = label.foreign_language) -> list[str]:
            return [text.value for text in texts if not text.language or _foreign(text.language) == wanted]

        builder.describe(
            id_of(iri, address),
            label.text or (ending_of(iri) if is_minted(iri) else ""),
            sorted(in_its_language(synonyms.get(iri, []))),
            definition=tidied(next(iter(in_its_language(definitions.get(iri, []))), "")),
            iri=iri,
            label=label.text,
            language=label.language,
            kind=INDIVIDUAL if iri in links.individuals else "",
        )


def _labels(said: Statements) -> dict[str, _Label]:
    forms = {form.subject: form for form in said.texts[SKOS_XL + "literalForm"]}
    extended = [
        forms[form]._replace(subject=concept) for concept, form in said.links[SKOS_XL + "prefLabel"] if form in forms
    ]
    best: dict[str, _Label] = {}
    for is_rdfs, texts in ((False, said.texts[SKOS + "prefLabel"] + extended), (True, said.texts[RDFS + "label"])):
        for subject, value, language in texts:
            label = _Label(_foreign(language), is_rdfs, value, language)
            best[subject] = min(label, best.get(subject, label))
    return best


def _foreign(language: str) -> str:
    return "" if language.lower().partition("-")[0] == "en" else language


def _by_subject(said: Statements, predicates: tuple[str, ...]) -> dict[str, list[Text]]:
    found = defaultdict(list)
    for predicate in predicates:
        for text in said.texts[predicate]:
            found[text.subject].append(text)
    return found


def _as_plain_edges(hierarchy: Hierarchy) -> SheetParts:
    table = hierarchy.as_table().select(["hyponym", "hypernym"]).append_column("count", pa.array(hierarchy.counts))
    if listing := hierarchy.concepts.get("synonyms"):
        for name, cells in synonym_columns(listing, *hierarchy.ends).items():
            table = table.append_column(name, cells)
    sheet, tables = SheetParts.named(hierarchy.name, [table])
    return SheetParts(replace(sheet, left_out=hierarchy.left_out), tables)
