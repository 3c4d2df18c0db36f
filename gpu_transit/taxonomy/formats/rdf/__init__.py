"""Hierarchies as SKOS, RDFS or OWL, in any syntax that Oxigraph has. Nothing is ever fetched."""

from gpu_transit.taxonomy.formats.format import Format
from gpu_transit.taxonomy.formats.rdf.rdf_amending import amend
from gpu_transit.taxonomy.formats.rdf.rdf_growing import grow
from gpu_transit.taxonomy.formats.rdf.rdf_parsing import SYNTAXES, syntax_of
from gpu_transit.taxonomy.formats.rdf.rdf_pruning import prune
from gpu_transit.taxonomy.formats.rdf.rdf_reading import read
from gpu_transit.taxonomy.formats.rdf.rdf_writing import write

FORMAT = Format(
    "RDF",
    lambda preview: syntax_of(preview) is not None,
    read,
    endings=tuple(f"{vocabulary}{ending}" for vocabulary in ("", ".skos", ".rdfs", ".owl") for ending in SYNTAXES),
    write=write,
    own_endings=tuple(ending for ending in SYNTAXES if ending != ".rdfs"),
    amend=amend,
    prune=prune,
    grow=grow,
)
