"""The default finder's sources of evidence. Each gives a [terms, classes] matrix of strengths, from 0 to 1."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor

from gpu_transit.compute.rows import where
from gpu_transit.events import stage
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.scoring.default.senses import entries_of, senses_on
from gpu_transit.scoring.scorer import Scorer
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.own_senses import own_senses
from gpu_transit.tasks.hypernyms.scored_terms import KEPT, ScoredTerms
from gpu_transit.tasks.hypernyms.sparse_rows import LazyRows, best_in_rows, one_in_each_row, picked, row_maxima, scaled
from gpu_transit.tasks.hypernyms.spelling import Lookalikes, endings, other_parts

_FOLLOWED = 8  # of a term's hypernyms, the surest
_PROFILE = 10  # hypernyms of a term, for the terms that look like it
# How often each kind of reasoning holds when its premises do.
_THROUGH_THE_GRAPH = 0.55
_THROUGH_WORDNET = 0.9
_HEAD = 0.85
_LAST_WORD = 0.9  # beside a longer ending
_ABOVE_THE_HEAD = 0.75
_ABOVE_THE_HEAD_IN_THE_GRAPH = 0.7
_CONTRADICTED_HEAD = 0.5
_HALF_ATTESTED = 5  # mentions


class Evidence:
    """Only the terms that a question leads to are scored, and each of them once."""

    def __init__(self, classes: Classes, scorer: Scorer, pattern_chance: Tensor | None) -> None:
        self._classes = classes
        graph = classes.graph
        senses = senses_on(graph.device.torch)
        by_term = len(graph.terms), classes.size
        by_lemma = len(wordnet().lemmas), classes.size
        self._scored = ScoredTerms(scorer, pattern_chance, classes.size)
        self._counts = classes.by_edge(graph.count)
        self._known = LazyRows(by_term, self._stated_or_inferred)
        self._onward = LazyRows(by_term, self._above_classes)
        self._above_noun = LazyRows(by_lemma, partial(self._in_wordnet, senses.as_hyponym))
        self._above_class = LazyRows(by_lemma, partial(self._in_wordnet, senses.as_hypernym))
        concepts = where(graph.down.lengths() > 0)
        self._class_entry = np.full(len(graph.terms), -1)
        self._class_entry[concepts.cpu().numpy()] = entries_of(graph, concepts).lemma.cpu().numpy()
        with stage("Grouping terms by spelling"):
            self._lookalikes = Lookalikes(classes, self._profiles)

    def __call__(self, terms: list[str], ids: np.ndarray, lemmas: np.ndarray) -> dict[str, csr_array]:
        """`mentions` is a class's share of the term's credible mentions. `attested` is `pattern`, if they are many."""
        longest, last = endings(terms, self._classes)
        heads = np.where(longest < len(self._class_entry), longest, -1)
        groups = self._lookalikes.groups_of(terms)
        self._known.fill(np.concatenate([ids, heads, self._lookalikes.members_needed(groups)]))  # in one pass
        known = self._known(ids)
        stated = self._scored.stated(ids)
        mentions = stated.multiply(picked(self._counts, ids)).tocsr()
        senses = own_senses(self._classes, lemmas, mentions)
        return {
            "wordnet": senses.direct,
            "above": senses.above,
            "pattern": stated,
            "mentions": scaled(mentions, 1 / (mentions.sum(1) + 1)),
            "attested": stated.multiply(_saturating(mentions)).tocsr(),
            "inferred": self._scored.inferred(ids).maximum(self._through(known)),
            "head": self._by_head(longest, last, heads, known),
            "part": self._by_part(other_parts(terms, longest, self._classes)),
            "similar": self._lookalikes(groups),
        }

    def score_everything(self) -> None:
        """For many questions, which would otherwise each pay for a pass of their own."""
        self._known.fill()
        self._onward.fill(np.flatnonzero((self._classes.graph.down.lengths() > 0).cpu().numpy()))
        self._lookalikes.fill()

    def _stated_or_inferred(self, terms: np.ndarray) -> csr_array:
        return best_in_rows(self._scored.stated(terms) + self._scored.inferred(terms), KEPT)

    def _in_wordnet(self, sense_chances: Tensor, lemmas: np.ndarray) -> csr_array:
        return best_in_rows(self._classes.ancestors(sense_chances, lemmas), KEPT)

    def _above_classes(self, terms: np.ndarray) -> csr_array:
        """What being under each implies. A modified class lies under its head too: a "large dog" is a dog."""
        classes = self._classes
        entry = self._class_entry[terms]
        head = np.where(classes.lemma[terms] < 0, classes.named_by(entry), -1)
        in_wordnet = self._above_class(entry) + one_in_each_row(head, classes.size, classes.discount(head))
        in_graph = best_in_rows(self._known(terms), _FOLLOWED)
        return best_in_rows((_THROUGH_WORDNET * in_wordnet).maximum(_THROUGH_THE_GRAPH * in_graph), KEPT // 2)

    def _through(self, known: csr_array) -> csr_array:
        """What terms' surest hypernyms lie under. The weights favour the surest, and add up to its chance."""
        surest = best_in_rows(known, _FOLLOWED)
        cubes = surest.power(3)
        return self._onward.after(scaled(cubes, row_maxima(surest) / np.maximum(cubes.sum(1), 1e-30)))

    def _profiles(self, terms: np.ndarray) -> csr_array:
        known = self._known(terms)
        return best_in_rows(known.maximum(self._through(known)), _PROFILE)

    def _by_part(self, lemmas: np.ndarray) -> csr_array:
        parts = self._classes.named_by(lemmas)
        named = one_in_each_row(parts, self._classes.size, self._classes.discount(parts))
        return named.maximum(best_in_rows(self._above_noun(lemmas, _ABOVE_THE_HEAD), _FOLLOWED))

    def _by_head(self, longest: np.ndarray, last: np.ndarray, heads: np.ndarray, known: csr_array) -> csr_array:
        """A "tropical storm" is a storm, and whatever storms are. But "Palm Springs" is a city."""
        classes = self._classes
        last = np.where(last != longest, last, -1)
        named = one_in_each_row(longest, classes.size, classes.discount(longest))
        named += one_in_each_row(last, classes.size, _LAST_WORD * classes.discount(last))
        above = self._above_noun(np.where(longest >= 0, classes.lemma[longest], -1))
        above = above.maximum(self._known(heads, _ABOVE_THE_HEAD_IN_THE_GRAPH))
        found = _HEAD * named.maximum(_ABOVE_THE_HEAD * above)
        # Where the text says what a term is, and that is nothing like its head, the head is not to be trusted.
        disagreement = row_maxima(known) - row_maxima(known.multiply(found > 0.1).tocsr())
        return scaled(found, 1 - _CONTRADICTED_HEAD * disagreement)


def _saturating(mentions: csr_array) -> csr_array:
    shares = mentions.data / (mentions.data + _HALF_ATTESTED)
    return csr_array((shares, mentions.indices, mentions.indptr), mentions.shape)
