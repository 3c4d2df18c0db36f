"""The IRIs that are read and written, and those that are made up for concepts that have none."""

from pathlib import Path
from urllib.parse import quote, unquote

from gpu_transit.files.source import Source
from gpu_transit.taxonomy.concepts import ending_of

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_DEFINITION = OBO + "IAO_0000115"
WIKIDATA = "http://www.wikidata.org/prop/direct/"
OURS = "urn:gpu-transit:"
TERMS = "urn:gpu-transit:term:"
IDS = "urn:gpu-transit:id:"

STATEMENT_PARTS = RDF + "subject", RDF + "predicate", RDF + "object"
AXIOM_PARTS = OWL + "annotatedSource", OWL + "annotatedProperty", OWL + "annotatedTarget"


def iri_of_term(term: str) -> str:
    return TERMS + quote(term.replace(" ", "_"), safe="")


def iri_of_id(identifier: str) -> str:
    return IDS + quote(identifier, safe="")


def is_minted(iri: str) -> bool:
    """Whether it stands for a term of a graph without ids."""
    return iri == iri_of_term(ending_of(iri))


def address_of(file: Source) -> str:
    """What RDF resolves a file's relative IRIs against."""
    return Path(file.path).absolute().as_uri()


def id_of(iri: str, address: str) -> str:
    """As the source has it: relative to the file's address, if it was."""
    if iri.startswith(IDS):
        return unquote(iri.removeprefix(IDS))
    if iri.startswith(f"{address}#"):
        return iri.removeprefix(address)
    return iri.removeprefix(address[: address.rindex("/") + 1])
