"""A catalogue with the panels that judge its candidates, which are learned at need, cached and saved."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.batch.digest import digest
from gpu_transit.compute.exact import uniform
from gpu_transit.compute.rows import where
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.source import PathLike
from gpu_transit.models.encoder import Encoder
from gpu_transit.models.model import MODEL, Model, read_model
from gpu_transit.models.vector_cache import cache_folder
from gpu_transit.options import ENCODER, PlacingOptions
from gpu_transit.placing.catalogue import Catalogue
from gpu_transit.placing.entries import Entry
from gpu_transit.placing.panel import Panel, train_panel
from gpu_transit.placing.shortlists import FEATURES, Shortlists
from gpu_transit.taxonomy.graph import Taxonomy, graph_digest
from gpu_transit.version import code_fingerprint
from gpu_transit.wording import counted

METHOD = "placement"
MOST_CONCEPTS = 1_000_000
# A term with a definition and a bare name are judged by different panels.
DEFINED = "with definitions"
BARE = "by names alone"

_MODEL = MODEL._replace(command="place --save-model")
_MOST_LESSONS = 8000  # concepts, so that learning takes time in proportion to the taxonomy
_ENOUGH_DEFINED = 0.1  # of the concepts
_VECTOR_BYTES = 24_000  # for a concept, and as much again while they are made


class Judged(NamedTuple):
    rows: Tensor
    """Of the terms that were asked about."""
    lists: Shortlists
    shares: Tensor
    panel: Panel


class Placer:
    def __init__(self, graph: Taxonomy, concepts: list[Entry], options: PlacingOptions) -> None:
        if len(graph.terms) > MOST_CONCEPTS:
            raise InputError(
                f"{graph.name} has {len(graph.terms):,} concepts, and up to {MOST_CONCEPTS:,} can be compared with. "
                "Keep some branches with `clean --root`."
            )
        self.graph = graph
        self._encoder = Encoder(str(options.get("encoder") or ENCODER), graph.device)
        self._uses_wordnet = options.get("wordnet", True)
        self._seed = options.get("seed", 0)
        self.concepts = concepts
        model = options.get("model")
        self._panels = self._panels_in(model) if model else {}
        self._given = set(self._panels)
        defined = sum(bool(concept.gloss) for concept in self.concepts)
        self._kinds = [DEFINED, BARE] if defined >= _ENOUGH_DEFINED * len(self.concepts) else [BARE]

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.graph, self.concepts, self._encoder, self._uses_wordnet)

    def judge(self, terms: list[Entry], own: Tensor, with_stated: bool = False) -> Iterator[Judged]:
        """Blocks of the terms, in no order. The rest is as for `Catalogue.shortlists`."""
        is_defined = torch.tensor([bool(term.gloss) for term in terms], dtype=torch.bool) & (DEFINED in self._kinds)
        for kind, rows in ((DEFINED, where(is_defined)), (BARE, where(~is_defined))):
            if not len(rows):
                continue
            panel = self._panel(kind)
            log.info(_account(panel, kind, was_given=kind in self._given))
            done = 0
            for lists in self.catalogue.shortlists([terms[row] for row in rows.tolist()], own[rows], with_stated):
                some = rows[done : done + len(lists.concept)]
                done += len(some)
                yield Judged(some, lists, panel.shares(lists, own[some]), panel)

    def accuracies(self) -> dict[str, float]:
        """Of the panels that were used."""
        return {kind: panel.accuracy for kind, panel in self._panels.items() if panel.accuracy is not None}

    def save(self, path: PathLike) -> None:
        self._model({kind: self._panel(kind) for kind in self._kinds}).save(path)

    def _panel(self, kind: str) -> Panel:
        if kind not in self._panels:
            inputs = graph_digest(self.graph), self.concepts, self._encoder.fingerprint, self._uses_wordnet, self._seed
            path = cache_folder("panels") / digest(*inputs, kind, code_fingerprint())
            try:
                self._panels[kind] = self._panels_in(path)[kind]
            except InputError:
                self._panels[kind] = self._learn(kind)
                with suppress(InputError):
                    self._model({kind: self._panels[kind]}).save(path)
        return self._panels[kind]

    def _learn(self, kind: str) -> Panel:
        """From concepts that are each placed as a new term would be: without synonyms, and perhaps by the bare name."""
        is_usable = self.graph.up.lengths().cpu() > 0
        if kind == DEFINED:
            is_usable &= torch.tensor([bool(concept.gloss) for concept in self.concepts])
        own = where(is_usable)
        own = own[uniform(own, self._seed + 1).argsort()[:_MOST_LESSONS]].sort().values
        if not len(own):
            return Panel.untrained()
        concepts = (self.concepts[number] for number in own.tolist())
        terms = [Entry(concept.name, concept.definition if kind == DEFINED else "") for concept in concepts]
        return train_panel(Shortlists.joined(list(self.catalogue.shortlists(terms, own))), own, self._seed)

    def _model(self, panels: dict[str, Panel]) -> Model:
        parameters = {
            "encoder": self._encoder.public_name,
            "fingerprint": self._encoder.fingerprint,
            "wordnet": self._uses_wordnet,
            "features": FEATURES,
            "panels": {kind: panel.to_json() for kind, panel in panels.items()},
        }
        return Model(METHOD, {}, parameters)

    def _panels_in(self, path: PathLike) -> dict[str, Panel]:
        model = read_model(path, _MODEL)
        stored = model.parameters
        if model.method != METHOD:
            raise InputError(f"{model.name} does not place terms. Give a model from `place --save-model`.")
        with _MODEL.reading(model.name):
            if stored["fingerprint"] != self._encoder.fingerprint:  # a name in a file is never loaded by itself
                raise InputError(
                    f"{model.name} was learned with the encoder {stored['encoder']}. Pass it as --encoder."
                )
            if stored["wordnet"] != self._uses_wordnet:
                remedy = "Leave out --no-wordnet" if stored["wordnet"] else "Pass --no-wordnet"
                raise InputError(
                    f"{model.name} was learned {'with' if stored['wordnet'] else 'without'} WordNet. {remedy}."
                )
            if tuple(stored["features"]) != FEATURES:
                raise ValueError("it has other features")
            return {kind: Panel.from_json(panel) for kind, panel in stored["panels"].items()}


@contextmanager
def placing(graph: Taxonomy, concepts: list[Entry], options: PlacingOptions) -> Iterator[Placer]:
    """A placer, with room for it on the graph's device."""
    placer = Placer(graph, concepts, options)
    held = _VECTOR_BYTES * len(graph.terms)
    with graph.device.in_use(), graph.device.reserving(f"Comparing with {graph.name}", held, building=held):
        yield placer


def _account(panel: Panel, kind: str, was_given: bool) -> str:
    if panel.accuracy is None:
        return "The taxonomy has too few edges to learn from, so the scores only rank the candidates."
    concepts = counted(panel.held_out, "concept") + (" of the model's taxonomy" if was_given else "")
    return f"Of {concepts} held out, {panel.accuracy:.0%} get their own parent first, {kind}."
