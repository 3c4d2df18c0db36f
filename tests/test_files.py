"""Files as people save them give the graph of a clean one, or one error that names the cause."""

import bz2
import csv
import gzip
import json
import lzma
import os
import pty
import random
import re
import unicodedata

import pyarrow as pa
import pyarrow.parquet
import pytest
from graphs import as_table, edges_of, random_rows
from hypothesis import given
from hypothesis import strategies as st

import gpu_transit as gt
from gpu_transit.files.read import read_sheet
from gpu_transit.files.write import written
from gpu_transit.labelling.label_sheets import read_label_sheet, unguarded, write_sheet
from gpu_transit.lexicon.terms import normalise

EDGES = {("apple", "fruit"): 6, ("dog", "animal"): 2.5, ("oak", "tree"): 1, ("hammer", "tool"): 3, ("café", "place"): 4}


def lines(pattern="{0}\t{1}\t{2}", header=""):
    return header + "".join(pattern.format(*edge, count) + "\n" for edge, count in EDGES.items())


CLEAN = lines(header="hyponym\thypernym\tcount\n")
SAVED = {
    "clean": CLEAN.encode(),
    "no header": lines().encode(),
    "hypernym first, no header": lines("{1}\t{0}\t{2}").encode(),
    "other names and order": lines("{2},{1},x,{0}", "Frequency, Concept ,note,INSTANCE\n").encode(),
    "a parent category": lines("{0},{1},{2}", "Category,Parent Category,n\n").encode(),
    "a subcategory": lines("{1},{0},{2}", "Category,Subcategory,n\n").encode(),
    "qualified names": lines("{1},{0},{2}", "parent_term,child_term,n\n").encode(),
    "numbered columns": lines(header="0\t1\t2\n").encode(),
    "other relations": (lines("{0},IsA,{1},{2}", "child,relation,parent,n\n") + "tail,part_of,dog,\n").encode(),
    "unknown names": lines("{1}\t{0}\t{2}", "from\tto\tcount\n").encode(),
    "quoted csv": lines('"{0}","{1}",{2}', '"child","parent","n"\n').encode(),
    "quoted tsv": lines('"{0}"\t"{1}"\t{2}', '"child"\t"parent"\t"n"\n').encode(),
    "semicolons and decimal commas": CLEAN.replace("\t", ";").replace(".", ",").encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last newline": CLEAN.strip().encode(),
    "title": ("My taxonomy, March\n\nsource: web\t\t\n" + CLEAN).encode(),
    "comment, no header": ("# exported today\n" + lines()).encode(),
    "empty rows": ("\n" + CLEAN.replace("\n", "\n\n\t\t\n  \n")).encode(),
    "case and spaces": CLEAN.upper().replace("\t", " \t ").encode(),
    "decomposed": unicodedata.normalize("NFD", CLEAN).encode(),
    "repeats and non-edges": (CLEAN.replace("\t6", "\t4") + "Apple\tfruit\t2\nx\tX\t1\n_\ty\t1\nz\tw\t0\n").encode(),
    "comment with the delimiter": ("# source: mine, v2, final\n" + lines("{0},{1},{2}")).encode(),
    "marked header": lines(header="#hyponym\thypernym\tpair_count\n").encode(),
    "joined files": CLEAN.replace("oak", CLEAN.splitlines()[0] + "\noak").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 5),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "json lines": "".join(json.dumps({"child": a, "parent": b, "n": n}) + "\n" for (a, b), n in EDGES.items()).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_reads_as_the_clean_one(tmp_path, form):
    (tmp_path / "edges.dat").write_bytes(SAVED[form])
    graph = gt.load(tmp_path / "edges.dat")
    assert edges_of(graph) == EDGES
    assert len(graph.terms) == 10


def test_odd_terms_are_text(tmp_path):
    terms = [
        "nan",
        "null",
        "NA",
        "none",
        "007",
        "1e5",
        '12" single',
        '"so-called',
        "#hashtag",
        '=HYPERLINK("x")',
        "<script>",
    ]
    for order in (terms, terms[8:] + terms[:8]):
        (tmp_path / "t.tsv").write_text("".join(f"{term}\t007\n" for term in order))
        assert edges_of(gt.load(tmp_path / "t.tsv", columns="hypernym,hyponym")) == {
            ("007", term.lower()): 1 for term in terms if term != "007"
        }


@pytest.mark.parametrize(
    ("content", "edge"),
    [
        ('hyponym\thypernym\n"washington, dc"\t"12"" single"\n', ("washington, dc", '12" single')),
        ('{"hyponym": "2020-01-01", "hypernym": "date"}\n', ("2020-01-01", "date")),
        ("hyponym,hypernym,note,note,\n" + "a,b," + "x" * 200_000 + ",,\n", ("a", "b")),
    ],
    ids=["a spreadsheet's quotes", "a date in JSON", "a long cell"],
)
def test_cells_keep_their_text(tmp_path, content, edge):
    (tmp_path / "t").write_text(content)
    assert edges_of(gt.load(tmp_path / "t")) == {edge: 1}


def test_columns_and_case(tmp_path):
    (tmp_path / "t").write_text("1\tFruit\tApple\t3\n2\tFruit\tapple\t4\n")
    graph = gt.load(tmp_path / "t", columns="skip,hypernym,hyponym,count", keep_case=True)
    assert edges_of(graph) == {("Apple", "Fruit"): 3, ("apple", "Fruit"): 4}
    assert graph.matrix().to_dense().tolist() == [[0, 3, 0], [0, 0, 0], [0, 4, 0]]
    assert bool((graph.lemma >= 0).all())


@given(st.lists(st.text("aZ_ \t\n\u00a0\u2003éÉe\u0301ß中", max_size=8)), st.booleans())
def test_normalisation(terms, keep_case):
    def plain(term):
        term = unicodedata.normalize("NFC", term)
        return " ".join((term if keep_case else term.lower()).replace("_", " ").split())

    assert normalise(pa.array(["cut off", *terms])[1:], keep_case).to_pylist() == [plain(term) for term in terms]


BAD = [
    (b"", "is empty"),
    (b"\n \n", "is empty"),
    (b"hyponym\thypernym\n", "no rows|0 rows"),
    (gzip.compress(CLEAN.encode() * 9000)[:-900], "cut off"),
    (lzma.compress(CLEAN.encode())[:-20], "cut off"),
    (b"PAR1 and then nothing", "cut off"),
    (b"<!DOCTYPE html>\n<html><body>404, not found</body></html>", "web page"),
    (b"apple fruit 3\n", "one column"),
    (CLEAN.encode("utf-16"), "not UTF-8"),
    (CLEAN.encode("latin1"), "line 6: the text is not UTF-8"),
    (CLEAN.encode() + b"\npear\tfru", "line 8: expected 3 columns and found 2"),
    (CLEAN.encode() + b"pear\tfruit\t1\t2\n", "line 7: expected 3 columns and found 4"),
    (CLEAN.encode() + b"pear\tfruit\t\n", "line 7: the count is missing"),
    (CLEAN.encode() + b"pear\tfruit\t1,234\n", "line 7: the comma"),
    *(
        (CLEAN.encode() + b"\n\t\t\npear\tfruit\t%s\n" % n, "line 9: the count")
        for n in (b"-3", b"abc", b"inf", b"nan")
    ),
    (b"p\tq\t1\nq\tr\t2\n", "cannot tell.*--columns"),
    ((lines() + lines("{1}\t{0}\t{2}")).encode(), "cannot tell.*--columns"),
    (b"7\tapple\tfruit\n2\tdog\tanimal\n", "--columns"),
    (b'hyponym,hypernym\napple,fruit\ndog,"animal\noak,tree\n', "line 3: a quote mark is not closed"),
    (b"hyponym;hypernym;count\napple;fruit;12\ndog;animal;2.500\n", "line 3: the point"),
    (b"hyponym\thypernym\tcount\napple\tfruit\t12\ndog\tanimal\t2.500\n", "line 3: the point"),
    (b"0\tpoodle\n1\tdog\tanimal\n2\toak\ttree\n", "line 1: expected 3 columns"),
    (b'[{"child": "a",\n "parent" "b"}]', 'line 2: this is not JSON.*starts:  "parent"'),
    (b'{"child": "a", "parent": "b"}\n{"child": "a" "b"}\n', "line 2: this is not JSON"),
    (b'[{"colour": "red"}]', "no records with parents or children"),
    (b"format-version: 1.2\n[Term]\nid: a\nis a b\n", "line 4: this is not valid OBO.*starts: is a b"),
    (b'{"@context": "https://example.invalid/c", "@id": "urn:a"}', "nothing is fetched"),
    (b"Prefix(:=<urn:a>)\nOntology()", "functional syntax"),
    (b"dog,oak,rose\ncat,elm,lily\n", "3 columns.*level,level,level"),
    (b"hyponym,hypernym\na,a\n", "no edges"),
]


@pytest.mark.parametrize(("content", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_input_names_the_file_and_the_cause(tmp_path, content, message):
    (tmp_path / "bad.tsv").write_bytes(content)
    with pytest.raises(gt.InputError, match=f"bad.tsv.*({message})"):
        gt.load(tmp_path / "bad.tsv")


@pytest.mark.parametrize(
    "content",
    [
        "p\tq\t1\nq\tr\t2\n",
        "a\tb\tc\td\n",
        "hyponym,hypernym\na,a\n",
        "hyponym,hypernym,x\na,a,1\n",
        "hyponym,hypernym,count\na,b,many\n",
        "0\tfruit\tapple\n1\tanimal\tdog\n2\ttree\toak\n3\ttool\thammer\n",
    ],
)
def test_columns_is_recommended_only_for_the_main_taxonomy(tmp_path, content):
    (tmp_path / "bad.tsv").write_text(content)
    with pytest.raises(gt.InputError, match="--columns"):
        gt.load(tmp_path / "bad.tsv")
    graph = gt.load(as_table(random_rows(0)))
    for option in ("train_on", "labels"):
        with pytest.raises(gt.InputError, match=r"bad\.tsv") as error:
            gt.complete(graph, **{option: tmp_path / "bad.tsv"})
        assert "--columns" not in str(error.value)


@pytest.mark.parametrize(
    "ending", ["tsv", "csv", "parquet", "jsonl", "TSV.GZ", "csv.bz2", "tsv.zst", "jsonl.xz", "parquet.gz", "xlsx"]
)
def test_what_is_written_reads_back(tmp_path, ending):
    table = as_table([('12" single', "a, b; c"), ("007", "nan"), ("=1+1", "中_x0041_\x1b")], ["hyponym", "hypernym"])
    written(table, tmp_path / f"out.{ending}")
    assert read_sheet(tmp_path / f"out.{ending}", lambda cells, below: "hyponym" in cells).table.equals(table)
    assert [path.name for path in tmp_path.iterdir()] == [f"out.{ending}"]


def csv_rows(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


def would_run(cell):
    is_number_or_sign = re.fullmatch(r"[-+]((\d+\.?\d*|\.\d+)(e[-+]?\d+)?)?", cell)
    return cell.startswith(tuple("=+-@\t\r")) and not is_number_or_sign


@pytest.mark.parametrize("seed", range(5))
def test_csv_holds_no_formula_and_reads_back_exactly(tmp_path, seed):
    rng = random.Random(seed)
    cells = ["".join(rng.choices("'''=+-@\t\r\n1.e a,\"中", k=rng.randrange(6))) for _ in range(3000)]
    table = pa.table({"id": list(map(str, range(len(cells)))), "=text": cells, "'@kinds": cells})
    written(table.set_column(2, "'@kinds", table[2].dictionary_encode()), tmp_path / "o.csv")
    header, *rows = csv_rows(tmp_path / "o.csv")
    assert header == ["id", "'=text", "''@kinds"]
    assert not any(would_run(cell) for row in rows for cell in row)
    assert [row[1] for row in rows] == [f"'{cell}" if would_run(cell.lstrip("'")) else cell for cell in cells]
    assert read_sheet(tmp_path / "o.csv", lambda cells, below: "id" in cells).table.equals(table)


@pytest.mark.parametrize("ending", ["tsv", "jsonl", "parquet"])
def test_other_formats_have_no_guard(tmp_path, ending):
    table = pa.table({"id": ["=1+1", "'=1+1"], "=x": ["@a", "-b"]})
    written(table, tmp_path / f"o.{ending}")
    assert b"''=1+1" not in (tmp_path / f"o.{ending}").read_bytes()
    assert read_sheet(tmp_path / f"o.{ending}", lambda cells, below: "id" in cells).table.equals(table)


def test_score_passes_guarded_columns_through(tmp_path):
    rows = pa.table({"hyponym": ["=a", "dog"], "hypernym": ["animal", "'-b"], "=note": ["'=x", None], "n": [-1, 2]})
    graph = gt.load(as_table(random_rows(0)))
    gt.score(graph, rows, tmp_path / "once.csv")
    again = gt.score(graph, tmp_path / "once.csv", tmp_path / "twice.csv")
    assert csv_rows(tmp_path / "once.csv")[1][:4] == ["'=a", "animal", "''=x", "-1"]
    assert csv_rows(tmp_path / "twice.csv") == csv_rows(tmp_path / "once.csv")
    assert again["=note"].to_pylist() == ["'=x", ""]


@pytest.mark.parametrize("ending", ["csv", "tsv"])
def test_a_label_sheet_has_one_guard(tmp_path, ending):
    terms = ["=1+1", "'=1+1", "-5", "007", "'s", "true"]
    path = tmp_path / f"sheet.{ending}"
    write_sheet(as_table([(term, "x", "yes") for term in terms], ["hyponym", "hypernym", "label"]), path)
    cells = [re.split("[,\t]", line)[0].strip('"') for line in path.read_text().splitlines()[1:]]
    assert cells == [f"'{term}" for term in terms]
    assert unguarded(read_label_sheet(path).ends()[0]).to_pylist() == terms


def test_escape_codes_are_spelled_out_only_for_a_terminal(tmp_path):
    table = pa.table({"\x1b[2J": ["red\x1b[31m\x9b 中"], "n": [1]})
    screen, terminal = pty.openpty()
    written(table, os.ttyname(terminal))
    shown = b""
    while shown.count(b"\n") < 2:
        shown += os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert shown.decode().splitlines() == ["\\u001b[2J\tn", "red\\u001b[31m\\u009b 中\t1"]
    written(table, tmp_path / "o.tsv")
    assert (tmp_path / "o.tsv").read_text() == "\x1b[2J\tn\nred\x1b[31m\x9b 中\t1\n"


def test_tsv_is_unquoted_with_one_line_a_row(tmp_path):
    written(
        pa.table({"term": ['12" single', "two\nlines\there"], "n": [1.5, None], "list": [[1], []]}), tmp_path / "o.tsv"
    )
    assert (tmp_path / "o.tsv").read_text() == 'term\tn\tlist\n12" single\t1.5\t[1]\ntwo lines here\t\t[]\n'


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(writer, table):
        raise OSError(28, "No space left on device")

    (tmp_path / "o.parquet").write_text("old")
    monkeypatch.setattr(pyarrow.parquet.ParquetWriter, "write_table", full_disk)
    with pytest.raises(gt.InputError, match="No space left"):
        written(pa.table({"a": [1]}), tmp_path / "o.parquet")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("o.parquet", "old")]
