import itertools
import random

import numpy as np
import pytest
import torch
from graphs import as_table, load_rows, rows_of
from sklearn.svm import SVC

import gpu_transit as gt
from gpu_transit.models import hmm
from gpu_transit.models.svm import train_svm
from gpu_transit.scoring.default.default_scorer import DefaultScorer

COLUMNS = ["hyponym", "hypernym", "count", "left", "right", "is_a", "determiner_share", "proper"]
CITIES = "paris london rome berlin madrid vienna boston chicago tokyo cairo".split()
FRUITS = "apple pear plum mango peach cherry banana lemon apricot melon".split()


def extracted():
    """Right pairs are seen on both sides of their class, and wrong ones often, but on one side only."""
    rows = [
        (term, kind, 4, 2, 2, 1, 0.0, kind == "city")
        for kind, terms in (("city", CITIES), ("fruit", FRUITS))
        for term in terms
    ]
    rows += [(term, "world", 6, 0, 6, 0, 0.0, term in CITIES) for term in CITIES + FRUITS]
    return as_table(
        [*rows, ("zorblat", "city", 4, 2, 2, 1, 0.0, True), ("zorblat", "world", 6, 0, 6, 0, 0.0, True)], COLUMNS
    )


def answers(table):
    return table["hypernym"].to_pylist()


@pytest.fixture(scope="module")
def finder(example, default_model):
    return gt.Finder(example, model=default_model)


@pytest.mark.parametrize(
    ("name", "best"), [("freq", "world"), ("filtered", "city"), ("svm", "city"), ("default", "city")]
)
def test_each_finder_ranks_by_its_own_evidence(name, best):
    table = gt.hypernyms(extracted(), ["Zorblat", "qqq"], finder=name)
    scores = table["score"].to_pylist()
    assert (answers(table)[0], set(table["hyponym"].to_pylist())) == (best, {"zorblat"})
    assert scores == sorted(scores, reverse=True)
    assert 0 < min(scores) <= max(scores) < 1


def test_wordnet_comes_first_unless_it_is_ignored():
    assert rows_of(gt.hypernyms(extracted(), "mango", finder="freq", k=3), "hypernym", "source") == [
        ("fruit tree", "wordnet"), ("edible fruit", "wordnet"), ("world", "freq"),
    ]  # fmt: skip
    assert answers(gt.hypernyms(extracted(), ["mango", "walrus"], finder="freq", wordnet=False)) == ["world", "fruit"]


def test_without_wordnet_a_terms_own_entry_is_no_signal_either():
    rows = [(low, high, 3) for low in ("ferret", "dog", "cat") for high in ("pet", "animal")] + [("pet", "animal", 2)]
    graph = gt.load(as_table(rows))

    def ask(graph, wordnet):
        return rows_of(gt.hypernyms(graph, "ferret", wordnet=wordnet), "hypernym", "score")

    assert ask(graph, wordnet=False) == ask(graph.without_wordnet(["ferret"]), wordnet=False) != []
    assert ask(graph, wordnet=False) != ask(graph, wordnet=True)


def test_the_default_answers_from_heads_and_lookalikes(finder, caplog):
    assert rows_of(finder("enormous zorblat dogs", k=1), "hypernym", "source") == [("dog", "head")]
    drugs = [(name + "mycin", "antibiotic", 9) for name in ("strepto", "neo", "erythro", "vanco", "azithro")]
    with caplog.at_level("INFO", "gpu_transit"):
        table = gt.hypernyms(as_table(drugs), ["zorbamycin", "xq"])
    assert {("zorbamycin", "drug", "similar"), ("zorbamycin", "antibiotic", "similar")} <= set(
        rows_of(table, "hyponym", "hypernym", "source")
    )
    assert "1 with no evidence" in caplog.text


def test_a_stated_answer_grows_surer_with_its_count_and_leads_to_others():
    def scores(count):
        graph = as_table([("zorb", "gadget", count), ("gadget", "device", 40), ("lever", "device", 9)])
        return dict(rows_of(gt.hypernyms(graph, "zorb", k=20), "hypernym", "score"))

    once, often = scores(1), scores(9)
    assert max(often.values()) == often["gadget"] > once["gadget"]
    assert often["device"] > often["artifact"] > 0


def test_plurals_and_articles_are_read():
    finder = gt.Finder(as_table([("zorb", "gadget", 9), ("gadget", "device", 4)]))
    assert "gadget" in answers(finder("the zorbs", k=2))
    assert answers(finder("mice", k=1)) == ["rodent"]


def test_the_papers_scores_are_refused_as_they_are_no_probabilities(example, paper_model):
    with pytest.raises(gt.InputError, match="needs probabilities"):
        gt.Finder(example, model=paper_model)


def test_the_default_prefers_the_specific_and_skips_synonyms():
    rows = [(a, c, 9) for a in ("zorb", "ford", "sedan", "jeep") for c in ("car", "automobile", "vehicle", "thing")]
    found = answers(gt.hypernyms(as_table(rows), "zorb", k=10))
    assert len({"car", "automobile"} & set(found)) == 1
    assert "thing" not in found[:3]


def test_answers_do_not_depend_on_the_other_terms_or_on_k(finder, example, default_model):
    terms = example.terms.to_pylist()[:2500]
    together = finder(terms, k=15).to_pylist()
    by_term = {term: list(rows) for term, rows in itertools.groupby(together, lambda row: row["hyponym"])}
    assert list(by_term) == [term for term in terms if term in by_term]
    assert all(row["hyponym"] != row["hypernym"] for row in together)
    for k in (1, 2, 5):
        assert finder(terms, k=k).to_pylist() == [row for rows in by_term.values() for row in rows[:k]]
    for term in terms[::811]:
        assert gt.hypernyms(example, term, k=15, model=default_model).to_pylist() == by_term[term]


def test_one_term_does_not_cost_the_whole_graph(example, default_model, monkeypatch):
    described, real = [], DefaultScorer.for_hyponyms
    monkeypatch.setattr(DefaultScorer, "for_hyponyms", lambda self, terms: described.append(terms) or real(self, terms))
    assert len(gt.hypernyms(example, "dog", model=default_model)) == 5
    assert 0 < sum(map(len, described)) < len(example.terms) / 20


@pytest.mark.parametrize("wordnet", [True, False])
def test_an_answer_that_the_labels_reject_is_not_given(example, wordnet):
    first = answers(gt.hypernyms(example, "horse", k=2, wordnet=wordnet))
    labels = as_table([("horse", c, "no") for c in first], ["hyponym", "hypernym", "label"])
    later = answers(gt.hypernyms(example, "horse", k=50, wordnet=wordnet, labels=labels))
    assert len(later) > 3
    assert not set(first) & set(later)


def test_a_vocabulary_limits_the_answers(example, default_model, tmp_path):
    (tmp_path / "v.txt").write_text("Animal\nplant\n")
    (tmp_path / "t.txt").write_text("horse\tConcept\n\nHorse\n")
    table = gt.hypernyms(example, terms_file=tmp_path / "t.txt", vocabulary=tmp_path / "v.txt", model=default_model)
    assert answers(table)[0] == "Animal"
    assert set(answers(table)) <= {"Animal", "plant"}


def test_a_vocabulary_matches_plurals_and_case_and_keeps_its_spelling():
    graph = as_table([("zorb", "gadget", 9), ("zorb", "gadgets", 5), ("zorb", "power tools", 9), ("zorb", "mouse", 4)])
    listed = ["GADGETS", "Power Tool", "Mice"]
    assert sorted(answers(gt.hypernyms(graph, "zorb", vocabulary=listed))) == sorted(listed)
    assert answers(gt.hypernyms(graph, "zorb", vocabulary=listed, finder="freq")) == ["gadgets"]


def test_a_vocabulary_that_the_graph_lacks_is_ranked_by_the_words(device):
    graph = load_rows([("zorb", "gadget", 9), ("gadget", "device", 4)], device)
    listed = ["Orchestral Instruments", "Freshwater Creatures", "Office Furniture"]
    table = gt.hypernyms(graph, ["oboe", "trout", "desk"], vocabulary=listed, k=1, wordnet=False)
    assert answers(table) == listed


def test_the_graph_orders_wordnets_senses():
    def scores(*classes):
        graph = as_table([("python", one, 30) for one in classes] + [("zorb", "gadget", 2)])
        return dict(rows_of(gt.hypernyms(graph, "python", k=99), "hypernym", "score"))

    of_snakes, of_myths = scores("snake", "reptile"), scores("mythical being", "imaginary being")
    assert 1 > of_snakes["boa"] > of_snakes["mythical monster"]
    assert of_myths["mythical monster"] > of_snakes["mythical monster"]
    assert of_myths["boa"] < of_snakes["boa"]


def test_related_nouns_answer_for_a_word_whose_entry_is_ignored(device):
    graph = load_rows([("zorb", "gadget", 9), ("gadget", "device", 4)], device)
    assert "musical instrument" in answers(gt.hypernyms(graph, "oboe", wordnet=False))


def test_lists_of_answers_teach_the_classes_for_other_terms(device):
    graph = load_rows(rows_of(extracted(), *COLUMNS[:3]), device)
    rows = [(term, "Zone Q", "yes") for term in CITIES[1:]] + [(term, "aisle 9", "yes") for term in FRUITS[1:]]
    labels = as_table(rows, ["hyponym", "hypernym", "label"])
    table = gt.hypernyms(graph, [CITIES[0], FRUITS[0], CITIES[1]], labels=labels, k=1)
    assert rows_of(table, "hypernym", "source") == [
        ("zone q", "precedent"),
        ("aisle 9", "precedent"),
        ("zone q", "labels"),
    ]


def test_an_svm_learns_from_labels_and_is_saved(tmp_path):
    contrary = as_table(
        [(a, c, c == "world") for a, c in rows_of(extracted(), *COLUMNS[:2])[:40]], [*COLUMNS[:2], "label"]
    )
    trained = gt.hypernyms(extracted(), "zorblat", finder="svm", labels=contrary, save_model=tmp_path / "m")
    assert answers(trained) == ["world", "city"]
    assert gt.hypernyms(extracted(), "zorblat", finder="svm", model=tmp_path / "m").equals(trained)
    with pytest.raises(gt.InputError, match="needs left, right"):
        gt.hypernyms(extracted().select(COLUMNS[:3]), "zorblat", finder="svm", model=tmp_path / "m")


def test_an_svm_says_which_features_a_plain_taxonomy_lacks(caplog):
    gt.hypernyms(extracted().select(COLUMNS[:3]), "zorblat", finder="svm")
    assert "lacks left, right, is_a, determiner_share" in caplog.text


def test_stored_svm_follows_the_librarys_decisions(device):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 3))
    yes = table[:, 0] ** 2 + rng.normal(size=300) * 0.5 > 1
    chance = (
        train_svm(device, table, yes, 0).probability(device, torch.from_numpy(table).to(device.torch)).cpu().numpy()
    )
    scaled = (table - table.mean(0)) / table.std(0)
    decisions = SVC(gamma=1 / 3, class_weight="balanced").fit(scaled, yes).decision_function(scaled)
    assert np.corrcoef(np.log(chance / (1 - chance)), decisions)[0, 1] > 0.9999
    assert chance.mean() == pytest.approx(yes.mean(), abs=0.03)


def test_the_hmm_agrees_with_hmmlearn(device, monkeypatch):
    lengths = torch.tensor([5, 1, 0, 9, 9, 2, 30], device=device.torch)
    tokens = torch.randint(7, [56], generator=torch.Generator().manual_seed(0)).to(device.torch)
    model = hmm.Hmm.random(torch.ones(7, device=device.torch), 3, seed=1)
    monkeypatch.setitem(hmm.BATCH_TOKENS, device.torch.type, 20)
    batches = hmm.pack_sentences(device, lengths, 3)
    assert len(batches) > 1

    peer = pytest.importorskip("hmmlearn.hmm").CategoricalHMM(3, n_features=7, n_iter=1, init_params="")
    start, transition, emission = (table.cpu().double().numpy() for table in model)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = start, transition, emission.T
    data = tokens.cpu().numpy()[:, None], [n for n in lengths.tolist() if n]
    improved, log_likelihood = model.improved(tokens, batches, smoothing=0)
    assert log_likelihood == pytest.approx(peer.score(*data), rel=1e-5)
    for positions, states in model.in_context(tokens, batches):
        assert states[:, 3:6].cpu().numpy() == pytest.approx(
            peer.predict_proba(*data)[positions.cpu().numpy()], abs=1e-5
        )
    peer.fit(*data)
    for ours, theirs in zip(improved, (peer.startprob_, peer.transmat_, peer.emissionprob_.T), strict=True):
        assert ours.cpu().numpy() == pytest.approx(theirs, abs=1e-5)


def test_the_hmm_answers_for_a_phrase_that_is_in_no_pattern(device, tmp_path):
    rng = random.Random(0)
    lines = [f"We flew to {rng.choice([*CITIES, 'quuxville']).title()} on time." for _ in range(400)]
    lines += [f"They peel a {rng.choice(FRUITS)} and eat it." for _ in range(400)]
    (tmp_path / "t.txt").write_text(" ".join(rng.sample(lines, 800)))
    graph = load_rows(rows_of(extracted(), *COLUMNS[:3]), device)
    table = gt.hypernyms(graph, "Quuxville", finder="hmm", corpus=tmp_path / "t.txt", workers=1)
    assert {"location", "region"} <= set(answers(table))
    assert max(table["score"].to_pylist()) <= 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"finder": "hmm"}, "Pass --corpus"),
        ({"finder": "best"}, "not a finder"),
        ({"finder": "filtered"}, "no left and right"),
        ({"k": 0}, "out of range"),
    ],
)
def test_bad_options_are_refused(example, options, message):
    with pytest.raises(gt.InputError, match=message):
        gt.hypernyms(example, "dog", **options)


def test_a_model_keeps_its_labels_for_the_answers_whatever_their_terms(example, tmp_path):
    rows = [("zorb dog", "dog", "no"), ("horse", "equine", "no"), ("horse", "idea", "yes"), ("dog", "animal", "yes")]
    gt.train(example, tmp_path / "m", labels=as_table(rows, ["hyponym", "hypernym", "label"]))
    found = rows_of(gt.hypernyms(example, ["zorb dog", "horse"], model=tmp_path / "m"), "hyponym", "hypernym", "source")
    assert ("horse", "idea", "labels") in found
    assert not {row[:2] for row in found} & {row[:2] for row in rows[:2]}
