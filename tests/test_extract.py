import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
from graphs import edges_of, rows_of
from hypothesis import given
from hypothesis import strategies as st

import gpu_transit as gt
from gpu_transit.extraction import corpus, counting
from gpu_transit.extraction.chunker import analyse
from gpu_transit.extraction.cues import CueFinder
from gpu_transit.extraction.definitions import find_definitions
from gpu_transit.extraction.matching import find_matches
from gpu_transit.extraction.patterns import Patterns
from gpu_transit.extraction.phrases import Sentence
from gpu_transit.extraction.trimming import trimmed
from gpu_transit.lexicon.english import english
from gpu_transit.lexicon.plurals import index_of_singular

FINDER = CueFinder(Patterns().forms)

SENTENCES = {
    "He writes in languages such as C++, C# and R.": "c++, c#, r > language",
    "Tools such as Node.js, .NET and AT&T Unix are old.": "node.js, .net, at&t unix > tool",
    "Banks such as the Bank of England and St. George Bank lend.": "bank of england, st. george bank > bank",
    "Painters such as J. M. W. Turner and Leonardo da Vinci drew.": "j. m. w. turner, leonardo da vinci > painter",
    "Pets such as cats scatter.": "cat > pet",
    "Companies such as Google sell ads.": "google > company",
    "Countries such as China export steel.": "china > country",
    "Farm animals such as sheep graze.": "sheep > farm animal",
    "Foods such as ice cream and goat cheese.": "ice cream, goat cheese > food",
    "Bacteria such as E. coli and Salmonella are common.": "e. coli, salmonella > bacterium",
    "Dogs like bones and treats.": "",
    "Tools such as hammers break.": "hammer > tool",
    "diseases such as flu": "flu > disease",
    "They read the news, briefs and other reports.": "news, brief > report",
    "Subjects such as physics, linguistics and statistics are hard.": "physics, linguistics, statistics > subject",
    "Keystone species such as fig trees feed birds.": "fig tree > keystone species",
    "Developing countries such as China and India grew.": "china, india > developing country",
    "Bands such as the Beatles and the Doors toured.": "beatles, doors > band",
    "Animals such as mice, wolves and geese live here.": "mouse, wolf, goose > animal",
    "I like country such as Garth Brooks.": "",
    "She enjoys jazz such as Miles Davis.": "",
    "I like country music such as Garth Brooks.": "",
    "It spread around the world including Australia.": "",
    "See a doctor about a condition such as asthma.": "asthma > condition",
    "Our dog is a bloodhound.": "",
    "It is a problem.": "",
    "A bloodhound is a type of dog.": "bloodhound > dog",
    "Ada Lovelace (born 1815) was a mathematician and writer.": "ada lovelace > mathematician, writer",
    "We counted urban birds in cities such as pigeons.": "pigeon > urban bird",
    "We counted urban birds in cities such as Paris.": "paris > city",
    "In countries such as France, people eat late.": "france > country",
    "In Spain, wolves and other predators are rare.": "wolf > predator",
    "They grow cereals such as wheat, and the farmers are rich.": "wheat > cereal",
    "Metals (such as iron (Fe) and zinc) rust.": "iron, zinc > metal",
    "Symptoms, including loss of appetite and fever, pass.": "loss of appetite, fever > symptom",
    "Use butter or other fat.": "butter > fat",
    "He met such poets as Keats and Shelley.": "keats, shelley > poet",
    "Such poets as Keats died young.": "keats > poet",
    "She likes fruits, especially mangoes.": "mango > fruit",
    "It is especially cold in winter.": "",
    "Birds such\r\nas owls\nand hawks hunt.": "owl, hawk > bird",
    "Birds such as owls\n\nHawks hunt.": "owl > bird",
    "We saw birds such as owls. Hawks and eagles were absent.": "owl > bird",
}


@pytest.mark.parametrize("sentence", SENTENCES)
def test_a_sentence_gives_its_pairs_and_no_others(sentence):
    lows, _, highs = SENTENCES[sentence].partition(" > ")
    expected = {(low, high) for low in lows.split(", ") for high in highs.split(", ") if low}
    assert {(m.hyponym.lower(), m.hypernym.lower()) for m in find_matches(sentence, FINDER) if m.hypernym} == expected


SINGULARS = """species:species physics:physics news:news viruses:virus bodies:body leaves:leaf women:woman
analyses:analysis bacteria:bacterium houses:house movies:movie topics:topic glasses:glass zorblats:zorblat"""


@pytest.mark.parametrize("pair", SINGULARS.split())
def test_singulars(pair):
    plural, singular = pair.split(":")
    assert english().singular(plural) == singular


def test_singulars_in_bulk_prefer_the_word_itself_and_then_the_shortest_ending():
    lemmas = ["body", "box", "cookie", "cooky", "glass", "glasses", "man"]
    found = index_of_singular(pa.array(["bodies", "boxes", "cookies", "glasses", "men", "s"]), pa.array(lemmas))
    assert [lemmas[at] if at >= 0 else None for at in found] == ["body", "box", "cookie", "glasses", None, None]


def test_text_is_tagged_without_textblob():
    script = "import sys; sys.modules['textblob'] = None; from gpu_transit.extraction.tagger import tagger; "
    script += "print(tagger().provisional_tags('the Americans quickly ate'.split()))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "DLRE"


def test_phrases_of_a_whole_sentence():
    sentence = Sentence("The old king of Spain rode two white horses to New York.")
    analyse([sentence])
    assert [sentence.spell(trimmed(sentence, p)) for p in sentence.beginning.values()] == [
        "old king",
        "Spain",
        "white horse",
        "New York",
    ]


PIECES = "such as including and other or is a an was like include cats Paris of the red running İ 中 _ 1 J."


@given(st.lists(st.sampled_from([*PIECES.split(), *"(),;:.\"'-", "'s", "\n\n"]), max_size=25))
def test_any_run_of_words_gives_offsets_inside_the_text(words):
    text = " ".join(["birds", *words, "dogs such as pugs"])
    for match in find_matches(text, FINDER):
        for start, stop in (match.hyponym_span, match.hypernym_span):
            assert text[start:stop].strip() == text[start:stop] != ""
            assert text[start:stop] in match.sentence


def write_records(path, texts, field="text"):
    path.write_text("".join(json.dumps({"id": i, field: text}) + "\n" for i, text in enumerate(texts)))
    return path


def test_counts_are_of_distinct_sentences_by_pattern(tmp_path):
    texts = ["Developing countries such as China grew."] * 1000 + [
        "Developing  countries such as\nChina grew.",
        "China and other countries agreed. China is a country.",
        "Our dog is a bloodhound. Pets such as dogs bark.",
    ]
    table = gt.extract(write_records(tmp_path / "t.jsonl", texts), tmp_path / "out.tsv")
    assert rows_of(
        table, "hyponym", "hypernym", "count", "left", "right", "is_a", "such_as", "determiner_share", "proper"
    ) == [
        ("china", "country", 3, 2, 1, 1, 1, 0, True),
        ("china", "developing country", 1, 0, 1, 0, 1, 0, True),
        ("dog", "pet", 1, 0, 1, 0, 1, 0.5, False),
    ]
    assert edges_of(gt.load(tmp_path / "out.tsv"))["china", "country"] == 3


def test_matches_slice_the_original_text(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_BATCH_BYTES", 64)
    text = "Ünïcödé 中文 😀 first.\r\n\r\n" * 9 + "Keystone species such as fig trees feed birds."
    (tmp_path / "t.txt").write_bytes(text.encode())
    gt.extract(tmp_path / "t.txt", matches=tmp_path / "m.jsonl", workers=1)
    [match] = map(json.loads, (tmp_path / "m.jsonl").read_text().splitlines())
    assert [text[match[f"{end}_start"] : match[f"{end}_end"]] for end in ("hyponym", "hypernym")] == [
        "fig trees",
        "Keystone species",
    ]
    assert (match["hyponym"], match["hypernym"], match["pattern"]) == ("fig tree", "keystone species", "such_as")
    assert match["sentence"] == "Keystone species such as fig trees feed birds."


def test_every_format_and_number_of_workers_gives_one_result(tmp_path, monkeypatch):
    texts = random.Random(0).choices([text for text in SENTENCES if text.endswith(".")], k=200)
    expected = gt.extract(write_records(tmp_path / "a.jsonl", texts), workers=1)
    monkeypatch.setattr(corpus, "_BATCH_BYTES", 700)
    monkeypatch.setattr(counting, "_COMPACT_FROM", 20)
    (tmp_path / "plain.gz").write_bytes(gzip.compress("\n\n".join(texts).encode("utf-8-sig")))
    (tmp_path / "wiki/AA").mkdir(parents=True)
    for part in (0, 1):
        records = (f'<doc id="{i}" title="T">\nTitle\n\n{text}\n</doc>\n' for i, text in enumerate(texts[part::2]))
        (tmp_path / f"wiki/AA/wiki_0{part}").write_bytes("".join(records).encode())
    (tmp_path / "wiki/.DS_Store").write_bytes(b"\0\1")
    pyarrow.parquet.write_table(pa.table({"body": [*texts, None]}), tmp_path / "t.parquet")
    write_records(tmp_path / "b.jsonl", texts, "body")
    for name, workers in (("plain.gz", 1), ("wiki", 3), ("t.parquet", 2), ("b.jsonl", 2)):
        assert gt.extract(tmp_path / name, text_field="body", workers=workers).equals(expected), name


def test_the_command_reads_a_pipe_without_importing_torch():
    script = "import sys; from gpu_transit.cli.main import run; run(); print('torch' in sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script, "extract", "-", "--device", "cpu"],
        input=gzip.compress(b"diseases such as flu"),
        capture_output=True,
    )
    assert [line.split("\t")[:3] for line in result.stdout.decode().splitlines()[1:]] == [
        ["flu", "disease", "1"],
        ["False"],
    ]


def test_an_endless_line_is_read_in_bounded_windows(tmp_path):
    (tmp_path / "t.txt").write_text(("cats, " * 20_000 + "and other animals such as dogs, ") * 40)
    gt.extract(tmp_path / "t.txt", matches=tmp_path / "m.parquet", workers=1)
    matches = pyarrow.parquet.read_table(tmp_path / "m.parquet")
    assert set(matches["hypernym"].to_pylist()) == {"animal"}
    assert max(map(len, matches["sentence"].to_pylist())) <= 3000
    assert len(matches) < 40 * 1000


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("t.jsonl", b'{"text": "cut', "line 2: this is not one JSON object"),
        ("t.jsonl", b'{"body": "x"}', "line 2: there is no text in 'text'.*body"),
        ("t.jsonl", b'{"text": "\\ud800"}', "line 2: the text is not UTF-8"),
        ("t.txt", b"caf\xe9s such as bars", "line 2: the text is not UTF-8"),
    ],
)
def test_a_bad_record_stops_the_run_or_is_counted(tmp_path, caplog, name, bad, message):
    good = b'{"text": "Pets such as cats."}' if name.endswith("jsonl") else b"Pets such as cats."
    (tmp_path / name).write_bytes(good + b"\n" + bad + b"\n")
    with pytest.raises(gt.InputError, match=f"{name}, {message}"):
        gt.extract(tmp_path / name, tmp_path / "o.tsv", matches=tmp_path / "m.jsonl")
    assert [path.name for path in tmp_path.iterdir()] == [name]
    with caplog.at_level("INFO", "gpu_transit"):
        assert rows_of(gt.extract(tmp_path / name, skip_bad_records=True), "hyponym") == [("cat",)]
    assert "skipped 1 bad" in caplog.text


@pytest.mark.parametrize("text", ["", "Nothing to see here."])
def test_no_matches_give_an_empty_table(tmp_path, caplog, text):
    (tmp_path / "t.txt").write_text(text)
    with caplog.at_level("INFO", "gpu_transit"):
        gt.extract(tmp_path / "t.txt", tmp_path / "o.tsv")
    assert (tmp_path / "o.tsv").read_text().count("\n") == 1
    assert "no matches" in caplog.text


def test_a_user_can_add_patterns(tmp_path):
    (tmp_path / "t.txt").write_text("Two metals, namely tin and lead, are soft.")
    (tmp_path / "p.yaml").write_text("- {name: namely, forms: [C namely E]}")
    table = gt.extract(tmp_path / "t.txt", patterns=tmp_path / "p.yaml")
    assert rows_of(table, "hyponym", "hypernym", "namely") == [("lead", "metal", 1), ("tin", "metal", 1)]
    for content, message in (
        ("- {name: x, forms: [C C]}", "not a form"),
        ("!!python/object/apply:print [1]", "line 1"),
    ):
        (tmp_path / "p.yaml").write_text(content)
        with pytest.raises(gt.InputError, match=f"p.yaml.*{message}"):
            gt.extract(tmp_path / "t.txt", patterns=tmp_path / "p.yaml")


def matches_with(tmp_path, text, **forms):
    """Each match as "pattern: hyponym > hypernym", with one added pattern for each keyword."""
    (tmp_path / "t.txt").write_text(text)
    patterns = [{"name": name, "forms": [form]} for name, form in forms.items()]
    gt.extract(tmp_path / "t.txt", patterns=patterns, matches=tmp_path / "m.jsonl", workers=1)
    rows = map(json.loads, (tmp_path / "m.jsonl").read_text().splitlines())
    return sorted(f"{row['pattern']}: {row['hyponym']} > {row['hypernym']}" for row in rows)


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("C I mean E", "We sell metals, I mean tin."),
        ("C I mean E", "we sell metals, i mean tin."),
        ("C i mean E", "We sell metals, I mean tin."),
        ("C For Example E", "We sell metals, for example tin."),
        ("C, e.g., E", "We sell metals, e.g., tin."),
        ("C that is, say, E", "We sell metals, that is, say, tin."),
        ("Certain C LIKE E", "Certain metals LIKE tin are soft."),
        ("as C as E", "We sell them as metals as tin."),
        ("E among the C", "We count tin among the metals."),
    ],
)
def test_an_added_form_matches(tmp_path, form, text):
    assert matches_with(tmp_path, text, mine=form) == ["mine: tin > metal"]


@pytest.mark.parametrize(
    ("forms", "text", "expected"),
    [
        (
            {"a": "such C like E", "b": "such C namely E"},
            "We met such poets as Keats. We sell such metals like tin. We saw such birds, namely owls.",
            ["a: tin > metal", "b: owl > bird", "like: tin > metal", "such_c_as: keats > poet"],
        ),
        ({"a": "C such as E"}, "We saw birds such as owls.", ["a: owl > bird", "such_as: owl > bird"]),
        ({"a": "C such as the E"}, "We saw birds such as the owl.", ["a: owl > bird", "such_as: owl > bird"]),
        ({"a": "E such as C"}, "We saw birds such as owls.", ["a: bird > owl", "such_as: owl > bird"]),
        ({"such_as": "C such as E"}, "We saw birds such as owls.", ["such_as: owl > bird"]),
        (
            {"a": "C versus E", "b": "E versus C"},
            "We tried metals versus tin. We tried oak versus trees.",
            ["a: tin > metal", "b: oak > tree"],
        ),
        (
            {"a": "including C namely E"},
            "We saw birds including owls. We sell it all, including metals, namely tin.",
            ["a: tin > metal", "including: owl > bird"],
        ),
        (
            {"a": "C such E"},
            "We met such poets as Keats. We sell metals such tin.",
            ["a: tin > metal", "such_c_as: keats > poet"],
        ),
    ],
)
def test_forms_that_share_words_all_match(tmp_path, forms, text, expected):
    assert matches_with(tmp_path, text, **forms) == expected


def test_a_sentence_that_two_patterns_match_counts_once(tmp_path):
    (tmp_path / "t.txt").write_text("We saw birds such as owls.")
    table = gt.extract(tmp_path / "t.txt", patterns=[{"name": "mine", "forms": ["C such as E"]}], workers=1)
    assert rows_of(table, "hyponym", "count", "right", "such_as", "mine") == [("owl", 1, 1, 1, 1)]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ({"forms": ["C namely"]}, "one C for the class and one E"),
        ({"forms": ["C like vitamin C E"]}, "one C for the class and one E"),
        ({"forms": ["C , E"]}, "at least one word"),
        ({"forms": ["C namely E too"]}, "must end with"),
        ({"forms": ["such E as C"]}, "must start with"),
        ({"forms": ["all such C as E"]}, "must start with"),
        ({"forms": ["C (namely E"]}, "Leave it out"),
        ({"forms": ["C viz. E"]}, "Leave it out"),
        ({"forms": []}, "has no forms"),
        ({"forms": ["C namely E"], "plural": "false"}, "plural must be true or false"),
    ],
)
def test_a_form_that_cannot_work_is_refused(pattern, message):
    with pytest.raises(gt.InputError, match=message):
        Patterns([{"name": "mine", **pattern}])


def test_quality_on_judged_sentences(data, tmp_path):
    gold = data / "judged/sentences.jsonl"
    gt.extract(gold, matches=tmp_path / "m.jsonl")
    judge = [sys.executable, Path(__file__).parents[1] / "scripts/judge.py", "sentences", gold, tmp_path / "m.jsonl"]
    figures = json.loads(subprocess.check_output(judge))
    assert figures["f1"] >= 0.78
    assert figures["precision"] >= 0.8


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He has multiple sclerosis (MS).", [("MS", "multiple sclerosis")]),
        ("Take nonsteroidal anti-inflammatory drugs (NSAIDs).", [("NSAIDs", "nonsteroidal anti-inflammatory drugs")]),
        ("A scan by MRI (magnetic resonance imaging) helps.", [("MRI", "magnetic resonance imaging")]),
        ("It is alopecia areata (AA; see below).", [("AA", "alopecia areata")]),
        (
            "The World Health Organization (WHO) fights tuberculosis (TB).",
            [("WHO", "World Health Organization"), ("TB", "tuberculosis")],
        ),
        ("It is neurofibromatosis type 1 (NF1).", [("NF1", "neurofibromatosis type 1")]),
        ("It is non-small cell carcinoma (SCC).", []),
        ("They met in Paris (USA).", []),
        ("We saw many, and several (MS).", []),
        ("Ask the FDA (see the form and data above).", []),
        ("Some fruit (Fig) is sweet.", []),
        ("(MS) İİ (MS) A (", []),
    ],
)
def test_definitions_of_abbreviations(text, expected):
    assert list(find_definitions(text)) == expected


DEFINING = [
    "Drugs such as proton pump inhibitors help. Diseases such as multiple sclerosis and mitral stenosis last.",
    "Proton pump inhibitors such as omeprazole help. Countries such as the United States pay.",
    "Take Proton Pump Inhibitors (PPIs) in the United States (US).",
    "Both multiple sclerosis (MS) and MS (mitral stenosis) are seen by computed tomography (CT).",
    "Pills such as omeprazole (OM) help otitis media (OM). Children get otitis media (OM).",
]


@pytest.mark.parametrize("shards", [0, 2])
def test_abbreviations_are_written_once_for_each_term(tmp_path, monkeypatch, shards):
    monkeypatch.setattr(corpus, "_BATCH_BYTES", 150)
    monkeypatch.setattr("gpu_transit.extraction.workers.LEAST_BYTES", 1)
    monkeypatch.setattr(counting, "_COMPACT_FROM", 1)
    text = write_records(tmp_path / "t.jsonl", DEFINING)
    out = tmp_path / "out.parquet"
    if shards:
        paths = [tmp_path / f"{number}.shard" for number in range(shards)]
        for number, path in enumerate(paths, 1):
            gt.extract(text, path, shard=f"{number}/{shards}", workers=1)
        gt.merge(paths, out)
    else:
        gt.extract(text, out, workers=2)
    table = pyarrow.parquet.read_table(out)
    assert table.column_names[-2:] == ["hyponym_synonyms", "hypernym_synonyms"]
    cells = [cell for end in ("hyponym", "hypernym") for cell in rows_of(table, end, f"{end}_synonyms") if cell[1]]
    assert sorted(cells) == [
        ("mitral stenosis", "MS"),
        ("multiple sclerosis", "MS"),
        ("proton pump inhibitor", "PPI"),
        ("united states", "US"),
    ]
