"""The graphs that the scorer learns from, their labels, and the test pairs that it must never learn from."""

import csv
import gzip
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

import gpu_transit as gt
from gpu_transit.lexicon.english import english

LABEL_FILES = Path(__file__).parents[1] / "data"
LABELS = ("yes", "broad", "vague", "no")
TRUE = "true"
"""A label that says `yes` or `broad`, and not which."""

MINED = ("hearst", "wikipedia", "medquad", "debian")
GRAPHS = (*MINED, "wikidata")
"""Those that teacher and student learn from. In that of Wikidata, a name is one term."""
CURATED = {
    "wikidata-classes": "wikidata-subclasses.tsv.gz",
    "disease-ontology": "disease-ontology-cancer.obo.gz",
    "shopify": "shopify-de.json.gz",
}

Pair = tuple[str, str]


class Labelled(NamedTuple):
    stratum: str
    """How it was drawn."""
    hyponym: str
    hypernym: str
    label: str
    sampling_weight: float


class Sources:
    """`data` is the folder that docs/student.md describes. What is made from it is kept in `work`."""

    def __init__(self, data: Path, work: Path) -> None:
        self.data = data
        self.work = work
        work.mkdir(parents=True, exist_ok=True)
        self.graph = cache(self._graph)

    def labelled(self, name: str) -> list[Labelled]:
        """Those of a graph's labels whose terms it has, less any test pair."""
        terms = {term_hash(term): term for term in self.graph(name).terms.to_pylist()}
        rows = (
            row._replace(hyponym=terms[row.hyponym], hypernym=terms[row.hypernym])
            for row in read_hashed(name)
            if row.hyponym in terms and row.hypernym in terms
        )
        return [row for row in rows if not self.is_tested(row.hyponym, row.hypernym)]

    def is_tested(self, hyponym: str, hypernym: str) -> bool:
        """Whether a test set has the pair, either way round, in the singular or the plural."""
        return _unordered(hyponym, hypernym) in self._test_pairs

    @cached_property
    def _test_pairs(self) -> set[Pair]:
        return {_unordered(*pair) for pair in _test_pairs(self.data)}

    def _graph(self, name: str) -> gt.Taxonomy:
        if name == "hearst":
            return gt.load(self.data / "hearst/hearst_counts.txt.gz", device="cpu")
        if name in CURATED:
            names = self.data / "curated/wikidata-labels.tsv.gz" if name == "wikidata-classes" else None
            return gt.load(self.data / "curated" / CURATED[name], names=names, device="cpu")
        if name == "wikidata":
            classes = self.graph("wikidata-classes")
            ends = {"hyponym": classes.names(classes.hyponym), "hypernym": classes.names(classes.hypernym)}
            return gt.load(pa.table(ends), curated=False, device="cpu")
        edges = self.work / f"{name}.tsv"
        if not edges.exists():
            gt.extract(self._texts(name), edges)
        return gt.load(edges, device="cpu")

    def _texts(self, name: str) -> list[Path]:
        if name != "debian":
            return sorted(self.data.glob(f"text/{name}*.jsonl.gz"))
        documents = self.work / "debian.jsonl"
        descriptions = _long_descriptions(self.data / "debian/Translation-en")
        documents.write_text("".join(json.dumps({"text": text}) + "\n" for text in descriptions))
        return [documents]


def term_hash(term: str) -> str:
    """The graphs cannot be redistributed, so a label file gives each term by this."""
    return hashlib.blake2b(term.encode(), digest_size=5).hexdigest()


def read_hashed(name: str) -> list[Labelled]:
    path = LABEL_FILES / f"labels-{name}.tsv.gz"
    rows = read_rows(path) if path.exists() else []
    return [Labelled(**row | {"sampling_weight": float(row["sampling_weight"])}) for row in rows]


def add_labels(name: str, rows: Iterable[Labelled]) -> None:
    """A pair that is labelled already keeps its label."""
    hashed = [row._replace(hyponym=term_hash(row.hyponym), hypernym=term_hash(row.hypernym)) for row in rows]
    by_pair = {(row.hyponym, row.hypernym): row for row in hashed + read_hashed(name)}
    lines = ["\t".join(Labelled._fields)]
    lines += ["\t".join([*row[:-1], f"{row.sampling_weight:g}"]) for row in sorted(by_pair.values())]
    text = "\n".join(lines) + "\n"
    (LABEL_FILES / f"labels-{name}.tsv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def read_rows(path: Path) -> list[dict[str, str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _long_descriptions(index: Path) -> Iterator[str]:
    """They are the indented lines of each package's record, where a lone full stop ends a paragraph."""
    for record in index.read_text(encoding="utf-8").split("\n\n"):
        lines = [line.strip() for line in record.splitlines() if line.startswith(" ")]
        yield " ".join("\n\n" if line == "." else line for line in lines)


def _test_pairs(data: Path) -> Iterator[Pair]:
    for path in [*data.glob("judged/*.tsv"), *data.glob("placement/*/taxonomy.tsv")]:
        yield from ((row["hyponym"], row["hypernym"]) for row in read_rows(path))
    for path in data.glob("hypernymy/*.tsv"):
        yield from ((row["word1"], row["word2"]) for row in read_rows(path))
    for path in [*data.glob("placement/*/validation.tsv"), *data.glob("placement/*/test.tsv")]:
        yield from ((row["term"], parent) for row in read_rows(path) for parent in row["parents"].split("|"))
    for path in data.glob("semeval2018/*.data.txt"):
        gold = path.with_name(path.name.replace(".data.", ".gold."))
        for asked, answers in zip(path.read_text().splitlines(), gold.read_text().splitlines(), strict=True):
            yield from ((asked.split("\t")[0], answer) for answer in answers.split("\t"))
    for line in (data / "judged/sentences.jsonl").read_text().splitlines():
        for pair in json.loads(line)["pairs"]:
            yield tuple(phrase.replace("[", "").replace("]", "") for phrase in pair)
            yield tuple(" ".join(re.findall(r"\[(.*?)\]", phrase)) for phrase in pair)


def _unordered(one: str, other: str) -> Pair:
    first, second = sorted([_plain(one), _plain(other)])
    return first, second


@cache
def _plain(term: str) -> str:
    front, space, last = term.lower().replace("_", " ").strip().rpartition(" ")
    return front + space + english().singular(last)
