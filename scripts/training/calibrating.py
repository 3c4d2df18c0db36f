"""Fit the prior, on labels that neither the teacher nor the student has seen."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss
from torch.nn.functional import softplus

import gpu_transit as gt
from gpu_transit.compute.rows import where
from gpu_transit.pairs.triples import triples_between
from gpu_transit.scoring.default.declaring import Columns, Group
from gpu_transit.scoring.default.default_scorer import DefaultScorer
from gpu_transit.scoring.default.fitting import signals_of, vote_forest
from gpu_transit.scoring.default.network import GREATEST_INPUT, STEPS, Network
from gpu_transit.scoring.default.prior import PRIOR_FILE, Blend, Line, Prior
from gpu_transit.scoring.default.signals import CHEAP, OF_ROUTES, SIGNALS, names_in
from gpu_transit.scoring.default.unknown_terms import phrase_odds
from gpu_transit.scoring.default.words import HARDLY_READ
from gpu_transit.scoring.recipe import Recipe
from gpu_transit.taxonomy.curation import BY_SHAPE, Assumption, with_kind
from training.drawing import best_of_each
from training.lessons import LESSON
from training.sources import CURATED, MINED, TRUE, Labelled, Sources

FOLDS = 5

_PARTS = 6  # of the pairs, of which three are repeated without WordNet, one in excerpts, and one turned round
_TURNED_PAIRS = 150  # of a graph
_EXCERPT_PAIRS = 24  # on average
_EXCERPT_CHAINS = 2  # for each pair, at most
_REPEAT_WEIGHT = 0.5
_FULL_UNITS = 24
_CEILING = 0.99
_RIDGE = 2.0  # on the direct weights
_UNIT_RIDGE = 12.0
_ITERATIONS = 150
_DIGITS = 5
_SOUND = 0.85  # the least score of a mined edge that stands in for a curated one
_OF_CURATED = [*OF_ROUTES, "words", "c_broad", "c_stop", "wordnet_own", "same_head"]
_READING = tuple(name for name in SIGNALS if name != "legibility")


class Examples(NamedTuple):
    """A row for each labelled pair, and one for each time that it is repeated with less to go by."""

    columns: Columns
    stratum: np.ndarray
    hypernym: np.ndarray
    label: np.ndarray
    sampling_weight: np.ndarray
    is_repeat: np.ndarray

    @property
    def is_true(self) -> np.ndarray:
        return np.isin(self.label, ["yes", "broad", TRUE])

    def select(self, rows: np.ndarray) -> "Examples":
        return Examples({name: column[rows] for name, column in self.columns.items()}, *(one[rows] for one in self[1:]))

    @staticmethod
    def joined(parts: Sequence["Examples"]) -> "Examples":
        columns = {name: torch.cat([part.columns[name] for part in parts]) for name in parts[0].columns}
        return Examples(columns, *map(np.concatenate, zip(*(part[1:] for part in parts), strict=True)))


def kept_for_the_prior(sources: Sources, name: str) -> list[Labelled]:
    return [row for row in sources.labelled(name) if not row.stratum.startswith(LESSON)]


def examples_of(sources: Sources, name: str) -> Examples:
    graph = sources.graph(name)
    strata, hyponyms, hypernyms, labels, weights = map(np.array, zip(*kept_for_the_prior(sources, name), strict=True))
    rng = np.random.default_rng(0)
    part = rng.integers(0, _PARTS, len(labels))

    def describe(rows: np.ndarray, seen: gt.Taxonomy, votes: bool, is_turned: bool = False) -> Examples:
        """The reverse of a true pair is false."""
        lows, highs = (hypernyms[rows], hyponyms[rows]) if is_turned else (hyponyms[rows], hypernyms[rows])
        a, c = (seen.numbers(terms.tolist()) for terms in (lows, highs))
        columns = signals_of(seen, vote_forest(seen, 0) if votes else None, a, c)
        verdicts = np.full(len(a), "no") if is_turned else labels[rows]
        about = f"{name}, " + strata[rows], hypernyms[rows], verdicts, weights[rows]
        return Examples(columns, *about, np.full(len(a), seen is not graph))

    found = [describe(part >= 0, graph, votes=True)]
    for number, votes in enumerate([False, True, True]):
        rows = part == number
        found.append(describe(rows, graph.without_wordnet([*hyponyms[rows], *hypernyms[rows]]), votes))
    for rows, excerpt in _excerpts(graph, hyponyms, hypernyms, np.flatnonzero(part == 3), rng):
        found.append(describe(rows, excerpt, votes=False))
    rows = np.flatnonzero((part == 4) & found[0].is_true)[:_TURNED_PAIRS]
    strayed = _with_edges(graph, hypernyms[rows], hyponyms[rows])
    found.append(describe(rows, strayed, votes=True))
    found.append(describe(rows, strayed, votes=True, is_turned=True))
    return Examples.joined(found)


def _with_edges(graph: gt.Taxonomy, hyponyms: np.ndarray, hypernyms: np.ndarray) -> gt.Taxonomy:
    """Each is mentioned once more. Real edges that run backwards are too few among the labels to learn from."""
    stated = graph.names(graph.hyponym), graph.names(graph.hypernym), graph.count.numpy()
    added = hyponyms, hypernyms, np.ones(len(hyponyms))
    edges = pa.concat_tables(pa.table(list(columns), ["hyponym", "hypernym", "count"]) for columns in (stated, added))
    return gt.load(edges, curated=False, device="cpu")


def _excerpts(
    graph: gt.Taxonomy, hyponyms: np.ndarray, hypernyms: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, gt.Taxonomy]]:
    """Graphs of a few dozen edges, as users try first: for a few of the rows each, their edge or some chains."""
    a, c = (graph.numbers(terms[rows].tolist()) for terms in (hyponyms, hypernyms))
    triples = triples_between(graph, a, c)
    chains = best_of_each(triples.pair.numpy(), np.ones(len(triples.pair)), _EXCERPT_CHAINS, rng)
    stated = where(graph.edge(a, c) >= 0)
    owner = rows[torch.cat([triples.pair[chains], triples.pair[chains], stated])]
    edges = torch.cat([triples.lower[chains], triples.upper[chains], graph.edge(a, c)[stated]])

    linked = rng.permutation(np.unique(owner))
    for some in np.split(linked, np.unique(rng.integers(1, len(linked), len(linked) // _EXCERPT_PAIRS))):
        kept = edges[np.isin(owner, some)].unique()
        ends = {"hyponym": graph.names(graph.hyponym[kept]), "hypernym": graph.names(graph.hypernym[kept])}
        counts = graph.count[kept].sqrt().floor().numpy()  # a small corpus repeats itself less
        yield some, gt.load(pa.table({**ends, "count": counts}), curated=False, device="cpu")


def fit_network(examples: Examples, signals: list[str], units: int) -> Network:
    """With no `units` it is a plain logistic model, which has no ceiling either."""
    ceiling = _CEILING if units else 1
    table = torch.stack([examples.columns[name] for name in signals], 1)
    means, spreads = table.mean(0), table.std(0).clamp(min=1e-3)
    inputs = ((table - means) / spreads).clamp(-GREATEST_INPUT, GREATEST_INPUT)
    truth = torch.from_numpy(examples.is_true).float()
    emphasis = torch.from_numpy(np.where(examples.is_repeat, _REPEAT_WEIGHT, 1)).float()

    generator = torch.Generator().manual_seed(0)
    shapes = [], [len(signals)], [units, len(signals)], [units], [units]
    parts = [(0.1 * torch.randn(shape, generator=generator)).requires_grad_() for shape in shapes]
    bias, direct, hidden, biases, output = parts
    optimiser = torch.optim.LBFGS(parts, max_iter=_ITERATIONS, history_size=20, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        odds = bias + inputs @ direct + (inputs @ hidden.T + biases).relu() @ output
        penalty = _RIDGE * direct.square().sum() + _UNIT_RIDGE * (hidden.square().sum() + output.square().sum())
        if ceiling < 1:
            odds = odds + math.log(ceiling) - softplus(odds + math.log(1 - ceiling))
        total = (log_loss(odds, truth, emphasis, reduction="sum") + penalty) / len(truth)
        total.backward()
        return total

    optimiser.step(loss)
    is_alive = output.abs() * hidden.norm(dim=1) > 0.01
    weights = direct, hidden[is_alive], biases[is_alive], output[is_alive]
    whole = [(part * STEPS).round().int().tolist() for part in weights]
    return Network(signals, _rounded(means), _rounded(spreads), round(bias.item(), _DIGITS), *whole, ceiling)


def fit_blend(examples: Examples, signals: list[str], units: int) -> Blend:
    reading = [name for name in signals if name != "legibility"]
    blind = [name for name in signals if name not in names_in(Group.WORDS)]
    return Blend(fit_network(examples, reading, units), fit_network(examples, blind, units))


def curated_examples(sources: Sources, name: str, least_score: float = _SOUND) -> Examples:
    """Of a curated taxonomy, its own. Of a mined one, those with a chain of edges that score so much."""
    graph = sources.graph(name)
    strata, hyponyms, hypernyms, labels, weights = map(np.array, zip(*kept_for_the_prior(sources, name), strict=True))
    rows = np.arange(len(labels))
    if not graph.is_curated:
        rows, graph = _as_a_tree(graph, hyponyms, hypernyms, least_score)
    a, c = (graph.numbers(terms[rows].tolist()) for terms in (hyponyms, hypernyms))
    about = f"{name}, " + strata[rows], hypernyms[rows], labels[rows], weights[rows]
    found = Examples(signals_of(graph, None, a, c), *about, np.full(len(a), name not in CURATED))
    return found.select((found.columns["route_length"] > 0).numpy())


def _as_a_tree(
    graph: gt.Taxonomy, hyponyms: np.ndarray, hypernyms: np.ndarray, least_score: float
) -> tuple[np.ndarray, gt.Taxonomy]:
    """Some rows, and a tree of one chain for each. It shows drift where few terms have several parents."""
    triples = triples_between(graph, *(graph.numbers(terms.tolist()) for terms in (hyponyms, hypernyms)))
    edges = torch.cat([triples.lower, triples.upper])
    lows, highs = graph.hyponym[edges], graph.hypernym[edges]
    scores = Recipe({}).scorer(graph).score_pairs(lows, highs).scores.view(2, -1).amin(0).numpy()
    is_missing = (graph.edge(triples.a, triples.c) < 0)[triples.pair].numpy()
    (a, b), (_, c) = (terms.view(2, -1).tolist() for terms in (lows, highs))
    parent: dict[int, int] = {}
    rows = set()
    for chain in np.random.default_rng(0).permutation(np.flatnonzero((scores >= least_score) & is_missing)):
        if parent.get(a[chain], b[chain]) == b[chain] and parent.get(b[chain], c[chain]) == c[chain]:
            parent |= {a[chain]: b[chain], b[chain]: c[chain]}
            rows.add(int(triples.pair[chain]))
    ends = (graph.names(torch.tensor(list(terms))) for terms in (parent, parent.values()))
    tree = gt.load(pa.table(list(ends), ["hyponym", "hypernym"]), device="cpu")
    return np.array(sorted(rows)), with_kind(tree, Assumption(True, BY_SHAPE))


def fit_curated(sources: Sources) -> Blend:
    """Without the words, nothing shows that a plain table's edges are sound. So any mined chain stands for those."""
    own = [curated_examples(sources, name) for name in CURATED]
    sound = Examples.joined([*own, *(curated_examples(sources, name) for name in MINED)])
    unchecked = Examples.joined([*own, *(curated_examples(sources, name, least_score=0) for name in MINED)])
    legible = sound.select((sound.columns["legibility"] > HARDLY_READ).numpy())
    blind = [name for name in _OF_CURATED if name not in names_in(Group.WORDS)]
    return Blend(fit_network(legible, _OF_CURATED, units=0), fit_network(unchecked, blind, units=0))


def fit_alone(sources: Sources) -> Line:
    """On the pairs of each graph, asked of another that lacks one of their terms."""
    odds, truth = [], []
    for name in MINED:
        rows = kept_for_the_prior(sources, name)
        hyponyms, hypernyms, labels = (pa.array(column) for column in list(zip(*rows, strict=True))[1:4])
        for graph in (sources.graph(other) for other in MINED if other != name):
            is_unknown = ((graph.numbers(hyponyms) < 0) | (graph.numbers(hypernyms) < 0)).numpy()
            odds += phrase_odds(graph, hyponyms, hypernyms)[0][is_unknown].tolist()
            truth += np.isin(labels.to_pylist(), ["yes", "broad", TRUE])[is_unknown].tolist()
    fit = LogisticRegression().fit(np.array(odds)[:, None], truth)
    return Line(round(float(fit.intercept_[0]), _DIGITS), round(float(fit.coef_[0, 0]), _DIGITS))


def held_out(examples: Examples, signals: Sequence[str] = _READING, units: int = _FULL_UNITS) -> np.ndarray:
    """Each pair's probability, from a fit that saw no pair with its hypernym."""
    chances = np.empty(len(examples.label))
    for fitted, tested in GroupKFold(FOLDS).split(chances, groups=examples.hypernym):
        network = fit_network(examples.select(fitted), list(signals), units)
        chances[tested] = network(examples.select(tested).columns).sigmoid()
    return chances


def describe_stratum(examples: Examples, chances: np.ndarray, stratum: str) -> str:
    rows = (examples.stratum == stratum) & ~examples.is_repeat
    weight = np.where(rows, examples.sampling_weight, 0)
    added = chances >= DefaultScorer.threshold

    def mean_of_added(values: np.ndarray) -> float:
        return weight @ (added * values) / max(weight @ added, 1e-9)

    ap = average_precision_score(examples.is_true, chances, sample_weight=weight)
    recall = weight @ (added & examples.is_true) / (weight @ examples.is_true)
    return (
        f"{stratum}: {rows.sum():,} pairs, AP {ap:.3f}; {(rows & added).sum()} added, "
        f"{mean_of_added(examples.is_true):.1%} true (expected {mean_of_added(chances):.1%}), "
        f"{mean_of_added(examples.label == 'no'):.1%} no, recall {recall:.3f}"
    )


def write_prior(sources: Sources, examples: Examples) -> None:
    is_candidate = (examples.columns["chained_once"] > 0) & (examples.columns["edge"] == 0)
    prior = Prior(
        screen=fit_blend(examples.select(is_candidate.numpy()), list(CHEAP), units=0),
        full=fit_blend(examples, list(SIGNALS), _FULL_UNITS),
        alone=fit_alone(sources),
        curated=fit_curated(sources),
    )
    PRIOR_FILE.write_bytes(msgspec.json.encode(prior) + b"\n")


def _rounded(values: Tensor) -> list[float]:
    return [round(value, _DIGITS) for value in values.tolist()]
