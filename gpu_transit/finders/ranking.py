"""From several sources' evidence to each term's best answers."""

import numpy as np
import pyarrow as pa
import torch
from scipy.sparse import csr_array

from gpu_transit.finders.classes import Classes, by_row_and_value, rank_in_runs
from gpu_transit.lexicon.wordnet import wordnet

_RARE = 8
_AGREEMENT = 0.5  # sources overlap, so a second one counts for this much of an independent witness


def from_wordnet(
    classes: Classes, lemmas: np.ndarray, most: int, allowed: np.ndarray | None, common_only: bool
) -> csr_array:
    """[terms, classes] The direct hypernyms of each lemma's senses. They are sure, and the commonest sense is first."""
    nouns, asked = wordnet(), np.flatnonzero(lemmas >= 0)
    owner, entry = nouns.senses.entries(torch.from_numpy(lemmas[asked]))
    if common_only:  # "dog" as an insult: never seen in a corpus where the first sense often is
        first = nouns.sense_counts[nouns.senses.offsets[lemmas[asked]]][owner]
        owner, entry = (column[(nouns.sense_counts[entry] + 1) * _RARE > first] for column in (owner, entry))
    sense = nouns.senses.columns[entry]
    link, synset = nouns.hypernyms.follow(sense)
    row, answer = asked[owner[link].numpy()], classes.of_synset[synset.numpy()]
    usable = (classes.worth[synset.numpy()] == 1) & (classes.lemma[answer] != lemmas[row])
    usable &= True if allowed is None else allowed[answer]
    row, answer = row[usable], answer[usable]
    once = np.sort(np.unique(row * classes.size + answer, return_index=True)[1])
    row, answer, rank = row[once], answer[once], rank_in_runs(row[once])
    kept = rank < most
    return csr_array((1 - rank[kept] * 1e-6, (row[kept], answer[kept])), (len(lemmas), classes.size))


def best_answers(
    classes: Classes,
    sources: list[tuple[str, csr_array]],
    itself: np.ndarray,
    allowed: np.ndarray | None,
    k: int,
    varied: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, pa.Array]:
    """The term, class, probability and strongest source of each answer. If `varied`, a meaning is answered once."""
    parts = [matrix.tocoo() for _, matrix in sources]
    row, answer, value = (np.concatenate([getattr(part, name) for part in parts]) for name in ("row", "col", "data"))
    source = np.repeat(np.arange(len(parts)), [part.nnz for part in parts])
    usable = (value > 1e-4) & (answer != itself[row]) & (True if allowed is None else allowed[answer])
    keys = row[usable].astype(np.int64) << 32 | answer[usable]
    order = np.argsort(keys, kind="stable")
    keys, value, source = keys[order], np.minimum(value[usable][order], 1), source[usable][order]

    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    group = np.cumsum(np.diff(keys, prepend=-1) != 0) - 1
    best = np.maximum.reduceat(value, starts)
    strongest = np.minimum.reduceat(np.where(value == best[group], source, len(parts)), starts)
    doubt = np.multiply.reduceat(np.where(source == strongest[group], 1, 1 - _AGREEMENT * value), starts)
    names = np.array([name for name, _ in sources])
    # WordNet's own answers come first, in its order.
    score = np.where(names[strongest] == "wordnet", best, np.minimum(1 - (1 - best) * doubt, 0.9989)).round(6)

    row, answer = keys[starts] >> 32, keys[starts] & 0xFFFFFFFF
    order = by_row_and_value(row, score)
    if varied:
        order = order[rank_in_runs(row[order]) < 3 * k]
        meanings = row[order] << 32 | classes.meaning[answer[order]]
        order = order[np.sort(np.unique(meanings, return_index=True)[1])]
    order = order[rank_in_runs(row[order]) < k]
    return row[order], answer[order], score[order], pa.array(names).take(strongest[order])
