"""Rebuild the WordNet tables that ship in `gpu_transit/lexicon/data/`.

python scripts/build_wordnet.py                      # NLTK's own copy: nltk.download("wordnet")
python scripts/build_wordnet.py /usr/share/wordnet   # or a WordNet 3.0 folder, such as Debian's wordnet-base
"""

import argparse
import io
from collections import Counter, defaultdict
from pathlib import Path

import nltk
import pyarrow as pa
import pyarrow.parquet
from nltk.corpus.reader.wordnet import Synset, WordNetCorpusReader

DATA = Path(__file__).parents[1] / "gpu_transit/lexicon/data"
NOUN_FILES = (
    "Tops act animal artifact attribute body cognition communication event feeling food group location motive object "
    "person phenomenon plant possession process quantity relation shape state substance time"
).split()
FIRST_NOUN_FILE = 3  # lexnames(5WN)


class FolderReader(WordNetCorpusReader):
    """Debian leaves out the `lexnames` file, and NLTK would look for its own WordNet to map this one to."""

    def open(self, file: str) -> io.TextIOBase:
        if file != "lexnames":
            return super().open(file)
        names = {number: f"noun.{name}" for number, name in enumerate(NOUN_FILES, FIRST_NOUN_FILE)}
        return io.StringIO("".join(f"{number} {names.get(number, 'other')} 1\n" for number in range(45)))

    def map_wn(self, version: str = "wordnet") -> None:
        return None


def spell(name: str) -> str:
    return name.lower().replace("_", " ")


def noun_tables(wordnet: WordNetCorpusReader) -> dict[str, pa.Table]:
    synsets = sorted(wordnet.all_synsets("n"), key=lambda synset: synset.offset())
    number = {synset: i for i, synset in enumerate(synsets)}
    lemmas = [
        {
            "lemma": spell(name),
            "senses": [number[lemma.synset()] for lemma in senses],
            "counts": [lemma.count() for lemma in senses],
            "capitalised": [not lemma.name().islower() for lemma in senses],
        }
        for name in sorted(wordnet.all_lemma_names("n"), key=spell)
        # One synset may hold a lemma in two cases ("earth", "Earth"). The lower-case one speaks for it.
        for senses in [[max(same, key=lambda lemma: lemma.name()) for same in _by_synset(wordnet, name)]]
    ]
    above = {synset: set(synset.closure(_hypernyms)) | {synset} for synset in synsets}
    kinds = _kinds(above)
    rows = [
        {
            "name": spell(synset.lemma_names()[0]),
            "hypernyms": sorted({number[hypernym] for hypernym in _hypernyms(synset)}),
            "ancestors": sorted(number[ancestor] for ancestor in above[synset]),
            "instance": bool(synset.instance_hypernyms()),
            "kind": kinds[synset],
        }
        for synset in synsets
    ]
    return {"lemmas": pa.Table.from_pylist(lemmas), "synsets": pa.Table.from_pylist(rows)}


def word_table(wordnet: WordNetCorpusReader) -> pa.Table:
    """For the tagger: how often each single word is each part of speech, and the bases of irregular forms."""
    counts: dict[str, Counter] = defaultdict(Counter)
    for part, name in (("n", "noun"), ("v", "verb"), ("a", "adjective")):
        for synset in wordnet.all_synsets(part):
            for lemma in synset.lemmas():
                if "_" not in lemma.name():
                    role = name if lemma.name().islower() or part != "n" else "name"
                    counts[lemma.name().lower()][role] += lemma.count() + 1
    with wordnet.open("noun.exc") as file:
        singular = {spell(line.split()[0]): spell(line.split()[1]) for line in file}
    roles = ("noun", "name", "verb", "adjective")
    words = sorted(counts.keys() | singular.keys())
    return pa.Table.from_pylist(
        [{"word": w, **{r: counts[w][r] for r in roles}, "singular": singular.get(w)} for w in words]
    )


def _hypernyms(synset: Synset) -> list[Synset]:
    return synset.hypernyms() + synset.instance_hypernyms()


def _kinds(above: dict[Synset, set[Synset]]) -> dict[Synset, int]:
    """Lexicographer files. "Person" and "animal" are filed under Tops, so they take the file of most that is below."""
    kinds = {synset: NOUN_FILES.index(synset.lexname().removeprefix("noun.")) for synset in above}
    below = {synset: Counter[int]() for synset, kind in kinds.items() if kind == 0}
    for synset, ancestors in above.items():
        for top in below.keys() & ancestors:
            below[top][kinds[synset]] += 1
    return kinds | {
        top: kind for top, seen in below.items() for kind, count in seen.items() if count > 0.6 * seen.total()
    }


def _by_synset(wordnet: WordNetCorpusReader, name: str) -> list[list]:
    groups: dict[object, list] = {}
    for lemma in wordnet.lemmas(name, "n"):
        groups.setdefault(lemma.synset(), []).append(lemma)
    return list(groups.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?")
    if folder := parser.parse_args().folder:
        nltk.data.path.append(folder)
    wordnet = FolderReader(folder, None) if folder else nltk.corpus.wordnet
    if wordnet.get_version() != "3.0":
        parser.error(f"this is WordNet {wordnet.get_version()}; the features are defined on 3.0")

    for name, table in (noun_tables(wordnet) | {"words": word_table(wordnet)}).items():
        path = DATA / f"wordnet-{name}.parquet"
        pyarrow.parquet.write_table(table, path, compression="zstd", compression_level=19, use_dictionary=False)
        print(f"{path.name}: {len(table):,} rows, {path.stat().st_size:,} bytes")
    with wordnet.open("data.noun") as file:
        notice = [line.strip().partition(" ")[2] for line in map(next, [file] * 29)]
    (DATA / "WORDNET-LICENSE").write_text("\n".join(notice) + "\n")


if __name__ == "__main__":
    main()
