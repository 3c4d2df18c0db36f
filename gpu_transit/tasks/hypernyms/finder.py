"""`Finder`, which loads once and is asked many times."""

import os
import re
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
from gpu_transit.labelling.labels import verdicts_of
from gpu_transit.lexicon.english import english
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
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.best_answers import LABELS, WORDNET, best_of, combine, from_wordnet
from gpu_transit.tasks.hypernyms.coordinates import Coordinates
from gpu_transit.tasks.hypernyms.labelled_answers import LabelledAnswers
from gpu_transit.tasks.hypernyms.pattern_counts import SVM
from gpu_transit.tasks.hypernyms.sources import AllEvidence, PatternCounts, Sources
from gpu_transit.taxonomy.finding import all_named, find_typed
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
            self._classes = classes = Classes(graph)
            self._allowed = np.ones(classes.size, bool)
            if allowed is not None:
                self._allowed = classes.among(self._normalised(allowed := list(allowed)))
                self._allowed[all_named(graph, allowed).cpu().numpy()] = True
            if not self._allowed.any():
                raise InputError("No term of the vocabulary is in the taxonomy or WordNet. Give one term a line.")
            coordinates = None
            if corpus:
                if not isinstance(corpus, Tokens):
                    corpus = read_tokens(
                        corpus, text_field, graph.keep_case, workers or thread_count(), skip_bad_records
                    )
                coordinates = Coordinates(classes, corpus, recipe.settings.seed)
            self._sources: Sources
            if kind is FinderName.DEFAULT:
                scorer = recipe.scorer(graph)
                verdicts = scorer.verdicts
                self._sources = AllEvidence(classes, scorer, svm, coordinates)
            else:
                self._sources = PatternCounts(classes, kind, recipe.settings, svm, coordinates)
                verdicts = [one for sheet in recipe.settings.sheets for one in verdicts_of(sheet, graph)]
            self._labelled = LabelledAnswers(classes, verdicts)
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
        table = self._as_the_source_spells(table)
        log.info(f"{counted(len(asked), 'term')}: {answered:,} answered, {len(asked) - answered:,} with no evidence.")
        return table

    def save(self, path: PathLike) -> None:
        """Write the SVM, which `model` takes. It is plain JSON in a ZIP archive."""
        if not self._sources.svm:
            raise InputError("This finder has no SVM to save. Use --finder svm.")
        self._sources.svm.save(path)

    def _answer(self, terms: list[str], k: int) -> pa.Table:
        classes, sources = self._classes, self._sources
        known = self._as_known(terms)
        ids = classes.terms(known)
        lemmas = classes.lemmas(known)
        found = list(sources(known, ids))
        if sources.is_selective:
            found.insert(0, (LABELS, self._labelled.confirmed(known)))
        if self._uses_wordnet:
            most = sources.most_from_wordnet
            found.insert(0, (WORDNET, from_wordnet(classes, lemmas, most, self._allowed, sources.is_selective)))

        answers = combine(found)
        itself = np.where(ids >= 0, ids, classes.named_by(lemmas))
        is_rejected = self._labelled.rejects(known, answers)
        is_usable = (answers.answer != itself[answers.row]) & self._allowed[answers.answer] & ~is_rejected
        best = best_of(answers.select(np.flatnonzero(is_usable)), k, classes.meaning if sources.is_selective else None)
        columns = {
            "hyponym": pa.array(terms, pa.string()).take(best.row),
            "hypernym": classes.names.take(best.answer).cast(pa.string()),
            "score": best.score,
            "source": best.source,
        }
        return pa.table(columns)

    def _as_known(self, terms: list[str]) -> list[str]:
        """A term that neither the graph nor WordNet has is tried in the singular, and without its article."""
        unknown = np.flatnonzero(~self._is_known(terms)).tolist()
        plain = [_plain(terms[i]) for i in unknown]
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


def _plain(term: str) -> str:
    front, space, last = re.sub("^(the|an?) ", "", term).rpartition(" ")
    return front + space + english().singular(last)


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
