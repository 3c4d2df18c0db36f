"""What the teacher and the student are shown: labelled pairs of graphs, and pairs from WordNet and Wikidata."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import nltk
from build_wordnet import FolderReader, spell
from nltk.corpus.reader.wordnet import Synset, WordNetCorpusReader

from gpu_transit.lexicon.stop import stop_concepts
from training.drawing import contexts, hypernym_matrix
from training.sources import GRAPHS, TRUE, Sources

LESSON = "lesson"
"""How the strata begin that teacher and student learn from. The others are kept for the prior."""

_TOO_GENERAL = 3  # steps from WordNet's root, within which lie "abstraction" and "whole"
_USUAL_SENSES = 2
_EACH_KIND = 2  # of negative, for a term
_LOOKED_AT = 12  # synsets, to choose those from
_POSITIVES = 4


class Lesson(NamedTuple):
    """One hyponym with several candidate hypernyms."""

    graph: str
    """Empty for a term that is read alone."""
    hyponym: str
    context: tuple[str, ...]
    hypernyms: tuple[str, ...]
    labels: tuple[str, ...] = ()

    def alone(self) -> "Lesson":
        return self._replace(graph="", context=())


def grouped(sources: Sources, name: str, rows: Iterable[tuple[str, str, str]]) -> list[Lesson]:
    """From the hyponym, hypernym and label of pairs of a graph."""
    context = contexts(sources.graph(name))
    groups = defaultdict(list)
    for hyponym, hypernym, label in rows:
        if not sources.is_tested(hyponym, hypernym):
            groups[hyponym].append((hypernym, label))
    return [Lesson(name, term, context[term], *zip(*pairs, strict=True)) for term, pairs in groups.items()]


def labelled_lessons(sources: Sources, stratum: str = LESSON) -> list[Lesson]:
    """From the strata that begin so."""
    lessons = []
    for name in GRAPHS:
        rows = (row for row in sources.labelled(name) if row.stratum.startswith(stratum))
        lessons += grouped(sources, name, ((row.hyponym, row.hypernym, row.label) for row in rows))
    return lessons


def wikidata_lessons(sources: Sources, rng: random.Random) -> list[Lesson]:
    """Each class's parents are true of it, and its children and siblings are not."""
    graph = sources.graph("wikidata")
    terms = graph.terms.to_pylist()
    up = hypernym_matrix(graph)
    down = up.T.tocsr()
    parents, children, siblings = (matrix.tolil().rows for matrix in (up, down, up @ down))
    near_above = (up + up @ up + up @ up @ up).tolil().rows
    rows = []
    for term, name in enumerate(terms):
        rows += [(name, terms[other], TRUE) for other in _some(parents[term], _POSITIVES, rng)]
        for others in (children[term], siblings[term]):
            wrong = set(others) - {term, *near_above[term]}
            rows += [(name, terms[other], "no") for other in _some(wrong, 1, rng)]
    return [lesson.alone() for lesson in grouped(sources, "wikidata", rows)]


def wordnet_lessons(sources: Sources, folder: str, rng: random.Random) -> list[Lesson]:
    """One for each noun in its first sense, and more for those that are common in WordNet's corpus or in a graph."""
    nltk.data.path.append(folder)
    graph = sources.graph("hearst")
    degrees = dict(zip(graph.terms.to_pylist(), graph.up.lengths().tolist(), strict=True))
    nouns = _Nouns(FolderReader(folder, None), {term for term, degree in degrees.items() if degree > 1})
    labelled = {(row.hyponym, row.hypernym) for row in sources.labelled("hearst")}

    def may_teach(hyponym: str, hypernym: str) -> bool:
        return (hyponym, hypernym) not in labelled and not sources.is_tested(hyponym, hypernym)

    lessons = []
    for term, synset, count in nouns.usages():
        for _ in range(1 + min(count, 3) + min(degrees.get(term, 0), 5)):
            pairs = [pair for pair in nouns.pairs(term, synset, rng).items() if may_teach(term, pair[0])]
            if pairs:
                lessons.append(Lesson("", term, (), *zip(*pairs, strict=True)))
    return lessons


class _Nouns:
    def __init__(self, wordnet: WordNetCorpusReader, common: set[str]) -> None:
        self._common = common
        synsets = list(wordnet.all_synsets("n"))
        self._senses = {spell(name): wordnet.synsets(name, "n") for name in wordnet.all_lemma_names("n")}
        self._parents = {synset: synset.hypernyms() + synset.instance_hypernyms() for synset in synsets}
        self._children = {synset: synset.hyponyms() for synset in synsets}
        self._above = {synset: set(synset.closure(self._parents.get)) for synset in synsets}
        self._classes = [parent for synset in synsets for parent in self._above[synset]]
        self._stop = {"whole", *stop_concepts(True)}

    def usages(self) -> Iterator[tuple[str, Synset, int]]:
        """Each noun, its first sense, and how often that was tagged."""
        for term, senses in self._senses.items():
            yield term, senses[0], sum(lemma.count() for lemma in senses[0].lemmas() if spell(lemma.name()) == term)

    def pairs(self, term: str, synset: Synset, rng: random.Random) -> dict[str, str]:
        """Some ancestors, and hard negatives: reversed, siblings, cousins, parts and wholes, synonyms, any class."""
        parents = self._parents[synset]
        siblings = [child for parent in parents for child in self._children[parent]]
        uncles = [child for parent in parents for top in self._parents[parent] for child in self._children[top]]
        parts = synset.part_meronyms() + synset.substance_meronyms() + synset.member_meronyms()
        wholes = synset.part_holonyms() + synset.substance_holonyms() + synset.topic_domains()
        kinds = [self._children[synset], siblings, uncles, parts + wholes, rng.choices(self._classes, k=4), [synset]]
        holds = set().union(*(self._above[sense] for sense in self._senses[term]))

        wrong = [name for kind in kinds for name in self._likely_names(kind, rng)]
        wrong = [name for name in wrong if name != term and holds.isdisjoint(self._senses[name])]
        above = [one for one in self._above[synset] if len(self._above[one]) >= _TOO_GENERAL]
        right = _some(self._names(above + parents) - {term}, _POSITIVES, rng)
        return dict.fromkeys(_some(wrong, 2 * _POSITIVES, rng), "no") | dict.fromkeys(right, TRUE)

    def _likely_names(self, synsets: list[Synset], rng: random.Random) -> list[str]:
        """A few, and common ones if there are any: those are what gets asked."""
        names = self._names(rng.sample(synsets, min(len(synsets), _LOOKED_AT)))
        return _some(names & self._common or names, _EACH_KIND, rng)

    def _names(self, synsets: Iterable[Synset]) -> set[str]:
        """The nouns of which these are usual senses."""
        named = ((spell(name), synset) for synset in synsets for name in synset.lemma_names()[:_USUAL_SENSES])
        return {name for name, synset in named if synset in self._senses[name][:_USUAL_SENSES]} - self._stop


def _some(items: Iterable, most: int, rng: random.Random) -> list:
    ordered = sorted(set(items))
    return rng.sample(ordered, min(most, len(ordered)))
