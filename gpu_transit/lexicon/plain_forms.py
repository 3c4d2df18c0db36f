"""Other forms to try for a normalised phrase that is not found as it stands."""

import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.lexicon.english import english


def in_the_singular(phrases: pa.Array) -> pa.Array:
    """By their last words."""
    parts = pc.extract_regex(phrases.cast(pa.string()), r"(?s)^(?P<front>.* )?(?P<last>.*)$")
    last = pc.struct_field(parts, "last").dictionary_encode()
    singulars = pa.array(map(english().singular, last.dictionary.to_pylist()), pa.string())
    return pc.binary_join_element_wise(pc.struct_field(parts, "front"), singulars.take(last.indices), "")


def plain_forms(phrases: list[str]) -> list[str]:
    """In the singular, and without an article."""
    return in_the_singular(pc.replace_substring_regex(pa.array(phrases, pa.string()), "^(the|an?) ", "")).to_pylist()
