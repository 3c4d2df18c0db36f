"""`Finder`, which loads once and is asked many times."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.extraction.corpus import Corpus, corpus_files
from gpu_transit.extraction.tokens import Tokens, read_tokens
from gpu_transit.files.source import PathLike
from gpu_transit.files.term_lists import read_terms
from gpu_transit.lexicon.english import english
from gpu_transit.lexicon.plain_forms import plain_forms
from gpu_transit.lexicon.terms import as_strings, normalise
from gpu_transit.models.model import Model, load_model
from gpu_transit.options import (
    BatchOptions,
    FinderName,
    FinderOptions,
    LoadOptions,
    ModelOptions,
    check_options,
    check_range,
    choose,
    only,
)
from gpu_transit.scoring.recipe import Recipe
from gpu_transit.tasks.hypernyms import MOST_ANSWERS
from gpu_transit.tasks.hypernyms.all_evidence import AllEvidence
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.answer_vocabulary import Vocabulary, named_exactly, require_some, without_ids
from gpu_transit.tasks.hypernyms.best_answers import best_of
from gpu_transit.tasks.hypernyms.coordinates import Coordinates
from gpu_transit.tasks.hypernyms.labelled_answers import LabelledAnswers, is_answer_key
from gpu_transit.tasks.hypernyms.pattern_counts import SVM
from gpu_transit.tasks.hypernyms.sources import Asked, PatternCounts, Sources
from gpu_transit.taxonomy.finding import find_typed
from gpu_transit.taxonomy.formats.format import ENDS
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading
from gpu_transit.threads import parallel_map, thread_count
from gpu_transit.wording import counted

_MOST_TERMS = 20_000  # in a batch
_TERM_BYTES = 16_000  # for all that the sources say of it


class Finder:
    """Answers "what is X?" from a taxonomy or the output of `extract`.

    `corpus` is the text that the hmm finder trains on, and that the default also uses if it is given. `model` is an
    SVM from `save`, or a default model from `train`. `wordnet=False` ignores each asked term's own WordNet entry.
    """

    def __init__(
        self,
        source: TaxonomyLike,
        *,
        finder: str = "default",
        corpus: Corpus | Tokens | None = None,
        vocabulary: PathLike | Iterable[str] | None = None,
        wordnet: bool = True,
        text_field: str = "text",
        skip_bad_records: bool = False,
        workers: int | None = None,
        **options: Unpack[FinderOptions],
    ) -> None:
        check_options(FinderOptions, options)
        check_options(BatchOptions, {"workers": workers})
        kind = choose(FinderName, finder)
        self._uses_wordnet = wordnet
        given = options.get("model")
        model = given if given is None or isinstance(given, Model) else load_model(given)
        _check(kind, corpus, model, options)
        svm = model if model and model.method == SVM else None
        loading = begin_loading(source, **only(LoadOptions, options))
        recipe = Recipe({**only(ModelOptions, options), "model": None if svm else model})
        if not recipe.kind.gives_probabilities:
            raise InputError("`hypernyms` needs probabilities. Give a model of the default method, or leave it out.")
        allowed = read_terms(vocabulary) if isinstance(vocabulary, str | os.PathLike) else vocabulary
        graph = loading.finish()
        if kind is FinderName.DEFAULT:
            graph = recipe.make_room(graph)
        self._graph = graph = graph if wordnet else replace(graph, blind_hyponyms=True)

        with graph.device.in_use():
            coordinates = None
            verdicts = recipe.verdicts(graph)
            listed = None if allowed is None else list(allowed)
            others = [*without_ids(graph, listed or []), *(one.hypernym for one in verdicts if one.yes)]
            self._classes = classes = Classes(graph, others if kind is FinderName.DEFAULT else [])
            self._labelled = LabelledAnswers(classes, verdicts)
            if corpus:
                if not isinstance(corpus, Tokens):
                    corpus = read_tokens(
                        corpus, text_field, graph.keep_case, workers or thread_count(), skip_bad_records
                    )
                coordinates = Coordinates(classes, corpus, recipe.settings.seed)
            self._vocabulary: Vocabulary | None = None
            self._meaning: np.ndarray | None = None
            usable = np.ones(classes.size, bool)
            self._sources: Sources
            if kind is FinderName.DEFAULT:
                if listed is not None:
                    self._vocabulary = Vocabulary(classes, listed)
                    usable = self._vocabulary.allowed
                self._meaning = (self._vocabulary or classes).meaning
                is_key = is_answer_key(recipe.settings.sheets, verdicts)
                if is_key:  # with no false pair to learn from, the scorer would come to believe everything
                    recipe.settings = recipe.settings._replace(sheets=[])
                self._sources = AllEvidence(classes, usable, self._labelled, recipe.scorer(graph), svm, coordinates)
                self._sources.learn(wordnet, is_key)
            else:
                if listed is not None:
                    usable = require_some(named_exactly(classes, listed))
                self._sources = PatternCounts(classes, usable, kind, recipe.settings, svm, coordinates)
        english()

    def __call__(self, terms: str | Iterable[str], k: int = 5) -> pa.Table:
        """`hyponym, hypernym, score, source`: up to `k` rows a term, best first, with the terms in the order asked."""
        check_range("-k", k, 1, MOST_ANSWERS)
        asked = list(dict.fromkeys(filter(None, self._as_terms([terms] if isinstance(terms, str) else list(terms)))))
        size = min(self._graph.device.block_bytes // _TERM_BYTES + 1, _MOST_TERMS)
        batches = [asked[start : start + size] for start in range(0, max(len(asked), 1), size)]
        with stage("Answering"), self._graph.device.in_use():
            self._sources.expect(len(asked))
            table = pa.concat_tables(parallel_map(lambda batch: self._answer(batch, k), batches))
        answered = len(table["hyponym"].unique())
        log.info(f"{counted(len(asked), 'term')}: {answered:,} answered, {len(asked) - answered:,} with no evidence.")
        return table

    def save(self, path: PathLike) -> None:
        """Write the SVM, which `model` takes. It is plain JSON in a ZIP archive."""
        if not self._sources.svm:
            raise InputError("This finder has no SVM to save. Use --finder svm.")
        self._sources.svm.save(path)

    def _answer(self, terms: list[str], k: int) -> pa.Table:
        asked = Asked.of(self._classes, self._as_known(terms), self._uses_wordnet)
        answers = self._sources(asked)
        is_rejected = self._labelled.rejects(asked.terms, answers.row, answers.answer)
        best = best_of(answers.select(np.flatnonzero(~is_rejected)), k, self._meaning)
        columns = {
            "hyponym": pa.array(terms, pa.string()).take(best.row),
            "hypernym": self._classes.names.take(best.answer).cast(pa.string()),
            "score": best.score,
            "source": best.source,
        }
        table = self._as_the_source_spells(pa.table(columns))
        if not self._vocabulary:
            return table
        return table.set_column(1, "hypernym", pc.coalesce(self._vocabulary.spellings(best.answer), table["hypernym"]))

    def _as_known(self, terms: list[str]) -> list[str]:
        """A term that neither the graph nor WordNet has is tried in the singular, and without its article."""
        unknown = np.flatnonzero(~self._is_known(terms)).tolist()
        plain = plain_forms([terms[i] for i in unknown])
        known = list(terms)
        for i, spelling, is_known in zip(unknown, plain, self._is_known(plain), strict=True):
            if is_known:
                known[i] = spelling
        return known

    def _is_known(self, terms: list[str]) -> np.ndarray:
        is_known = self._classes.terms(terms) >= 0
        return is_known | (self._classes.lemmas(terms) >= 0) if self._uses_wordnet else is_known

    def _as_terms(self, asked: list[str]) -> list[str]:
        """An id, a name or a synonym gives its concept's term."""
        spellings = self._normalised(asked)
        if not self._graph.concepts:
            return spellings
        terms = self._graph.detail("term", find_typed(self._graph, asked)).to_pylist()
        return [term or spelling for term, spelling in zip(terms, spellings, strict=True)]

    def _as_the_source_spells(self, answers: pa.Table) -> pa.Table:
        graph = self._graph
        if not graph.concepts:
            return answers
        ends = [graph.numbers(answers[end]) for end in ENDS]
        for column, (end, numbers) in enumerate(zip(ENDS, ends, strict=True)):
            answers = answers.set_column(column, end, pc.coalesce(graph.names(numbers), answers[end]))
        return graph.with_ids(answers, *ends)

    def _normalised(self, terms: Iterable[str]) -> list[str]:
        return normalise(as_strings(terms), self._graph.keep_case).to_pylist()


def _check(kind: FinderName, corpus: Corpus | Tokens | None, model: Model | None, options: FinderOptions) -> None:
    has_labels = options.get("labels") is not None
    if kind is FinderName.HMM and not corpus:
        raise InputError("--finder hmm trains on text. Pass --corpus with the files that the taxonomy came from.")
    if corpus and kind not in (FinderName.HMM, FinderName.DEFAULT):
        raise InputError(f"--finder {kind} reads no --corpus. Use hmm or the default with it.")
    if kind in (FinderName.FREQ, FinderName.FILTERED) and (model or has_labels):
        raise InputError(f"--finder {kind} learns nothing, so it takes no --labels or --model. Use svm.")
    if options.get("judge") and kind is not FinderName.DEFAULT:
        raise InputError(f"--finder {kind} asks no --judge. Use the default with it.")
    if model and has_labels:
        raise InputError(f"{model.name} is already trained, so it takes no --labels. Leave one of the two out.")
    if model and model.method != SVM and kind is not FinderName.DEFAULT:
        raise InputError(f"{model.name} does not suit --finder {kind}. Give an SVM from --save-model, or leave it out.")
    if corpus and not isinstance(corpus, Tokens):
        corpus_files(corpus)
