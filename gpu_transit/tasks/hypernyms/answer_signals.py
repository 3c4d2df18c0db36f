"""What the default finder weighs of each possible answer."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.offers import Offers
from gpu_transit.tasks.hypernyms.readings import ReadPairs, ReadTerms

WEIGHTS_FILE = Path(__file__).with_name("data") / "answer-weights.json"

Signals = dict[str, np.ndarray]

_SUREST = 0.999
_MOST_ODDS = 6.0
_HUGE = 7.0  # ln of the synsets under a class


class Described(NamedTuple):
    offers: Offers
    signals: Signals
    terms: ReadTerms


def signals_of(classes: Classes, offers: Offers, terms: ReadTerms, read: ReadPairs) -> Signals:
    evidence = offers.evidence
    row, answer = offers.row, offers.answer
    scored = np.maximum(evidence["pattern"], evidence["inferred"])
    is_stated = evidence["pattern"] > 0
    surest_scored = _row_maxima(scored, row, len(terms.legible))
    words = read.odds.clip(-_MOST_ODDS, _MOST_ODDS) * read.legible
    is_unstated = ~is_stated
    is_read = terms.knows_head[row] * read.legible
    in_wordnet = np.log1p(classes.members_in_wordnet[answer])
    return {
        "bias": np.ones(len(row)),
        "stated": is_stated,
        "stated odds": is_stated * logit(evidence["pattern"].clip(1 - _SUREST, _SUREST)),
        "share of mentions": np.sqrt(evidence["mentions"]),
        "inferred": evidence["inferred"],
        "sure inference": evidence["inferred"] ** 4,
        "head": evidence["head"],
        "sure head": evidence["head"] ** 4,
        "similar": np.sqrt(np.maximum(evidence["similar"], evidence["coordinate"])),
        "wordnet parent": np.sqrt(evidence["wordnet"]),
        "wordnet ancestor": np.sqrt(evidence["above"]),
        "words": words * is_unstated,
        "words of a known head": words * is_unstated * terms.knows_head[row],
        "words of a stated pair": words * is_stated,
        "relatedness": read.relatedness * read.legible * is_unstated,
        "relatedness of a known head": read.relatedness * is_read,
        "related": np.sqrt(evidence["related"]) * terms.knows_head[row],
        "above related": np.sqrt(evidence["above related"]),
        "part": evidence["part"],
        "known head": is_unstated * is_read,
        "illegible": 1 - read.legible,
        "graph says otherwise": surest_scored * (scored == 0),
        "broad": read.broad.clip(-_MOST_ODDS, _MOST_ODDS),
        "vague": classes.is_vague[answer],
        "top of wordnet": classes.is_top[answer],
        "abstraction": classes.is_abstraction[answer] & is_unstated,
        "members": np.log1p(classes.members[answer]) * is_unstated,
        "members in wordnet": in_wordnet,
        "members of a huge class": np.maximum(in_wordnet - _HUGE, 0),
        "members for a guess": in_wordnet * is_unstated * (1 - is_read),
        "class in wordnet": in_wordnet > 0,
        "no lemma": classes.lemma[answer] < 0,
    }


def weighed(signals: Signals, weights: dict[str, float]) -> np.ndarray:
    """Log-odds. The sum has a fixed order, so that an answer does not depend on its batch."""
    odds = np.zeros(len(signals["bias"]))
    for name, weight in weights.items():
        odds += weight * signals[name]
    return odds


def fit_weights(signals: Signals, truth: np.ndarray, start: dict[str, float], spread: float) -> dict[str, float]:
    """Logistic regression by Newton's method, with each weight believed to lie within `spread` of its `start`."""
    table = np.stack(list(signals.values()), 1).astype(np.float64)
    centre = np.array([start.get(name, 0.0) for name in signals])

    def loss(weights: np.ndarray) -> float:
        odds = table @ weights
        return (np.logaddexp(0, odds) - truth * odds).sum() + np.square(weights - centre).sum() / (2 * spread**2)

    def slope(weights: np.ndarray) -> np.ndarray:
        return table.T @ (expit(table @ weights) - truth) + (weights - centre) / spread**2

    def curvature(weights: np.ndarray) -> np.ndarray:
        chance = expit(table @ weights)
        return (table.T * (chance * (1 - chance))) @ table + np.eye(len(centre)) / spread**2

    from scipy.optimize import minimize

    fitted = minimize(loss, centre, jac=slope, hess=curvature, method="trust-exact").x
    return dict(zip(signals, fitted.round(4).tolist(), strict=True))


@cache
def shipped_weights() -> dict[str, float]:
    """From `scripts/build_finder.py`."""
    return json.loads(WEIGHTS_FILE.read_text())


def _row_maxima(values: np.ndarray, row: np.ndarray, rows: int) -> np.ndarray:
    maxima = np.zeros(rows)
    np.maximum.at(maxima, row, values)
    return maxima[row]
