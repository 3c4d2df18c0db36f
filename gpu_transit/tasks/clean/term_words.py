"""What a term's own words say of it: which noun it is a kind of, and whether it is a term at all."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, take
from gpu_transit.lexicon.stop import POINTERS
from gpu_transit.lexicon.terms import look_up
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

_AFTER_HEAD = r" (?:of|in|for|from|with|without|by|on|to|at|\().*"
_MOST_HEAD_WORDS = 3
_FILLER = rf"^(?:(?:{'|'.join(sorted(POINTERS - {'multiple', 'specific'}))}|be|have|(?:type|kind|sort)s? of) )+"


@per_graph
def compounds(graph: Taxonomy) -> Tensor:
    """Each phrase with the terms that end it, as "cancer" and "lung cancer" do "acute lung cancer". Packed, sorted."""
    phrases = np.flatnonzero(pc.match_substring(graph.terms, " "))
    cores = pc.replace_substring_regex(graph.terms.take(phrases), _AFTER_HEAD, "")
    words = pc.split_pattern(cores, " ")
    stops = words.offsets.to_numpy()[1:]
    space = pa.scalar(" ", graph.terms.type)
    keys = []
    for length in range(1, _MOST_HEAD_WORDS + 1):
        rows = np.flatnonzero(pc.list_value_length(words).to_numpy() >= length)
        last_words = (words.values.take(stops[rows] - back) for back in range(length, 0, -1))
        heads = look_up(graph.terms, pc.binary_join_element_wise(*last_words, space))
        is_found = (heads >= 0) & (heads != phrases[rows])
        keys.append(pack(torch.from_numpy(phrases[rows[is_found]]), torch.from_numpy(heads[is_found])))
    return torch.cat(keys).to(graph.device.torch).sort().values


@per_graph
def fragments(graph: Taxonomy) -> tuple[Tensor, Tensor]:
    """The phrases that open with a filler, as "certain drug" does, and the term that the rest of each is, or -1.

    "Multiple" and "specific" are no fillers here, since they open too many names of things.
    """
    found = torch.from_numpy(np.flatnonzero(pc.match_substring_regex(graph.terms, _FILLER))).to(graph.device.torch)
    found = found[take(graph.lemma, found) < 0]
    cores = pc.replace_substring_regex(graph.terms.take(found.cpu().numpy()), _FILLER, "")
    return found, torch.from_numpy(look_up(graph.terms, cores)).to(found.device)
