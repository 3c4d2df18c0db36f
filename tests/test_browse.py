"""`browse`: what goes into the page, and the page itself in Chromium."""

import base64
import random
import re
import shutil
import zlib
from urllib.parse import quote

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

import gpu_transit as gt
from gpu_transit.files.write import written
from gpu_transit.scoring.recipe import Recipe
from gpu_transit.tasks import browse as task
from gpu_transit.tasks.browse import branches, match_rows

# hyponym, hypernym, score, stated, the hyponym's synonyms
CLEANED = [
    ("fruit", "food", 0.99, 40, ""),
    ("dessert", "food", 0.9, 7, ""),
    ("crème brûlée", "dessert", 0.8, 2, ""),
    ("apple", "fruit", 0.97, 12, "malus"),
    ("apple", "dessert", 0.61, 0, ""),
    ("pineapple", "fruit", 0.95, 30, "ananas"),
    ("granny smith", "apple", 0.88, 3, ""),
    ("stone", "fruit", 0.2, 50, ""),
    ("apple (company)", "company", 0.93, 9, ""),
    ("apple records", "company", 0.7, 1, ""),
    ("heart attack", "cause", 0.7, 1, ""),
    ("heart attack", "death", 0.7, 1, ""),
]
MATCHES = [
    ("d1", "apple", "fruit", "Of all the things that one may eat in a day, fruits such as apples are the best."),
    ("d2", "apple", "fruit", "Eat fruits such as Apples."),
    ("d3", "apple", "fruit", "fruits like apples"),
    ("d4", "ananas", "tropical fruit", "Ananas is a tropical fruit."),
    ("d5", "malus", "company", "Companies such as Malus grow."),
    ("d6", "heart attack", "leading cause of death", "Heart attacks are a leading cause of death."),
    ("d7", "pear", "fruit", "A pear is a fruit."),
    ("d8", "fruit", "food", "Once " + "more and " * 60 + "foods such as fruit" + " and more" * 60 + "."),
]
ONTOLOGY = """format-version: 1.2

[Term]
id: X:1
name: Place

[Term]
id: X:2
name: Bank
def: "The side of a river." []
synonym: "Shore" EXACT []
is_a: X:1

[Term]
id: X:3
name: Bank
is_a: __proto__

[Term]
id: __proto__
name: __proto__
"""
HOSTILE = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "<!--<script>",
    "__proto__",
    "constructor",
    "line\u2028break",
    "שלום עולם",
    "\u202eoverride",
    "100% #1 &amp; {{ 7 }} $& (.*",
    "🍎" + "w" * 3000,
]


def cleaned_table(rows=CLEANED):
    names = "hyponym", "hypernym", "score", "stated", "hyponym_synonyms"
    table = pa.table(dict(zip(names, zip(*rows, strict=True), strict=True)))
    table = table.add_column(4, "basis", pa.repeat("stated", len(rows)))
    return table.append_column("hypernym_synonyms", pa.repeat("", len(rows)))


def matches_table(rows=MATCHES):
    return pa.table(dict(zip(("doc", "hyponym", "hypernym", "sentence"), zip(*rows, strict=True), strict=True)))


def edge_table(pairs):
    return pa.table(dict(zip(("hyponym", "hypernym"), zip(*pairs, strict=True), strict=True)))


def columns_of(page):
    columns = {}
    for name, kind, text in re.findall(r'id="column-(\w+)" data-type="(\w+)">([^<]*)<', page.read_text()):
        data = zlib.decompress(base64.b64decode(text))
        columns[name] = data.decode().split("\n")[:-1] if kind == "lines" else np.frombuffer(data, kind).tolist()
    return columns


def edges_of(columns):
    names = np.array(columns["names"])
    return list(zip(names[columns["children"]], names.repeat(columns["childCounts"]), strict=True))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "page.html"


# What goes into the page.


def test_a_cleaned_taxonomy_keeps_its_scores_and_counts_and_needs_no_scorer(out, monkeypatch):
    monkeypatch.delattr(Recipe, "scorer")
    gt.browse(cleaned_table(), out)
    columns = columns_of(out)
    shown = zip(edges_of(columns), columns["percents"], columns["counts"], strict=True)
    assert sorted(shown) == sorted(((low, high), round(100 * score), count) for low, high, score, count, _ in CLEANED)
    assert [columns["names"][top] for top in columns["tops"]] == ["food", "company", "cause", "death"]
    assert [low for low, high in edges_of(columns) if high == "fruit"] == ["apple", "pineapple", "stone"]


def test_a_curated_taxonomy_has_no_column_that_says_nothing(out, monkeypatch):
    monkeypatch.delattr(Recipe, "scorer")
    gt.browse(edge_table([("trout", "fish"), ("fish", "animal")]), out)
    assert set(columns_of(out)) == {"names", "tops", "childCounts", "children", "descendants"}


def test_a_mined_taxonomy_has_the_scores_that_score_gives(out, example, default_model):
    gt.browse(example, out, model=default_model)
    columns = columns_of(out)
    scores = gt.score(example, edge_table(edges_of(columns)), model=default_model)["score"].to_numpy()
    assert np.abs(100 * scores - columns["percents"]).max() < 0.51
    assert sum(columns["counts"]) == pytest.approx(float(example.count.sum()))
    assert "descendants" not in columns


@pytest.mark.parametrize("seed", range(3))
def test_descendants_count_once_and_the_tops_reach_everything(out, seed):
    draw = random.Random(seed)
    pairs = [tuple(f"t{end}" for end in draw.sample(range(60), 2)) for _ in range(75)]
    pairs += [("ring a", "ring b"), ("ring b", "ring a")]
    gt.browse(edge_table(pairs), out, curated=True)
    columns = columns_of(out)
    graph = nx.DiGraph(pairs)
    assert columns["descendants"] == [len(nx.ancestors(graph, name)) for name in columns["names"]]
    tops = {columns["names"][top] for top in columns["tops"]}
    assert tops.union(*(nx.ancestors(graph, top) for top in tops)) == set(graph)
    assert nx.is_directed_acyclic_graph(graph.subgraph(set(graph) - tops))


def test_children_stand_in_for_descendants_that_are_too_many_to_count(out, monkeypatch):
    monkeypatch.setattr(branches, "MOST_PAIRS", 100)
    gt.browse(edge_table([(f"t{level + 1}", f"t{level}") for level in range(30)]), out)
    assert "descendants" not in columns_of(out)


def docs_of(page):
    columns = columns_of(page)
    quotes = zip(edges_of(columns), columns["edgeQuotes"], strict=True)
    return {edge: columns["quoteDocs"][number] for edge, number in quotes if number >= 0}


@pytest.mark.parametrize("ending", ["jsonl", "tsv.gz", "csv", "parquet", "xlsx"])
@pytest.mark.parametrize("sheet_rows", [1, 100])
def test_an_edge_gets_its_shortest_whole_sentence(out, tmp_path, monkeypatch, ending, sheet_rows):
    monkeypatch.setattr(match_rows, "SHEET_ROWS", sheet_rows)
    written(matches_table(), tmp_path / f"matches.{ending}")
    gt.browse(cleaned_table(), out, matches=tmp_path / f"matches.{ending}")
    assert docs_of(out) == {
        ("apple", "fruit"): "d2",
        ("pineapple", "fruit"): "d4",  # by a synonym, and a modified class
        ("apple (company)", "company"): "d5",  # by a synonym of the main sense
        ("heart attack", "cause"): "d6",  # and not death
        ("fruit", "food"): "d8",
    }


def test_the_matches_of_extract_give_each_of_its_edges_a_sentence(out, tmp_path):
    (tmp_path / "text.txt").write_text("Aid goes to developing countries such as China and India.")
    gt.extract(tmp_path / "text.txt", tmp_path / "edges.tsv", matches=tmp_path / "matches.jsonl", workers=1)
    gt.browse(tmp_path / "edges.tsv", out, matches=tmp_path / "matches.jsonl", curated=True)
    assert set(docs_of(out)) == {
        (low, high) for low in ("china", "india") for high in ("country", "developing country")
    }


def test_a_rerun_writes_the_same_bytes_on_every_device(out, tmp_path, device):
    gt.browse(cleaned_table(), out, matches=matches_table(), device="cpu")
    gt.browse(gt.load(cleaned_table(CLEANED[::-1])).on(device), tmp_path / "again.html", matches=matches_table())
    assert out.read_bytes() == (tmp_path / "again.html").read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("hyponym\thypernym\tcount\napple\tfruit\t3\n", "has no column 'sentence'.*extract --matches"),
        ('{"id": 1, "text": "Fruits such as apples."}\n', "has no column 'sentence'"),
        ("apple\tfruit\n", "has no column 'sentence'"),
        ("hyponym\thypernym\tsentence\ntrout\tfish\tA trout is a fish.\n", "No match in .* states an edge"),
        ("hyponym\thypernym\tsentence\n", "No match in .* states an edge"),
        ("", "is empty"),
    ],
)
def test_a_wrong_file_of_matches_is_refused(out, tmp_path, content, message):
    (tmp_path / "wrong.txt").write_text(content)
    with pytest.raises(gt.InputError, match=message):
        gt.browse(cleaned_table(), out, matches=tmp_path / "wrong.txt")
    assert not out.exists()


def test_another_ending_and_too_many_edges_are_refused(out, monkeypatch):
    with pytest.raises(gt.InputError, match=r"End the name in \.html"):
        gt.browse(cleaned_table(), out.with_suffix(".tsv"))
    monkeypatch.setattr(task, "MOST_EDGES", 11)
    with pytest.raises(gt.InputError, match=r"12 edges, and a page holds at most 11.*clean --root"):
        gt.browse(cleaned_table(), out)


# The page in a browser.


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Reader:
    """Someone at the page. Each step returns once the page has caught up."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def search(self, query):
        self.page.fill("#search", query)
        return self.texts("[role=option] .name")

    def active(self, widget="#tree"):
        return self.page.locator(f"#{self.page.get_attribute(widget, 'aria-activedescendant')}")

    def active_name(self):
        return self.active().get_attribute("aria-label")

    def rows(self):
        return self.texts("[role=treeitem] > bdi")

    def sees(self, title):
        self.page.locator("h2").get_by_text(title, exact=True).wait_for()
        self.settle()

    def overflows(self):
        parts = "[document.documentElement, ...document.querySelectorAll('main, nav, #popup')]"
        return self.page.evaluate(f"{parts}.some((part) => part.scrollWidth > part.clientWidth)")


@pytest.fixture
def visit(browser, out):
    """Every visit must pass without an error, a breach of the policy or a request for anything but the page."""
    page = browser.new_page()
    page.set_default_timeout(20_000)
    troubles = []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.url.startswith(out.as_uri()) or troubles.append(request.url))

    def opened(taxonomy, fragment="", width=1200, **options):
        gt.browse(taxonomy, out, **options)
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(f"{out.as_uri()}#{quote(fragment)}")
        page.wait_for_selector("article", state="attached")
        return Reader(page)

    yield opened
    page.close()
    assert troubles == []


def test_a_concept_shows_its_paths_edges_and_sentences(visit):
    reader = visit(cleaned_table(), "apple", matches=matches_table())
    assert reader.texts("#synonyms li") == ["malus"]
    assert reader.texts("#namesakes li") == ["apple (company)"]
    assert reader.texts("#paths li") == ["food", "fruit", "apple", "food", "dessert", "apple"]
    assert reader.texts("#parents tbody :is(a, td)") == ["fruit", "12", "0.97", "dessert", "inferred", "0.61"]
    assert reader.texts("#children tbody :is(a, td)") == ["granny smith", "3", "0.88"]
    assert reader.texts("blockquote") == ["Eat fruits such as Apples. d2"]
    assert reader.texts("blockquote mark") == ["fruits", "Apples"]
    assert reader.texts("[role=treeitem][aria-selected=true] > bdi") == ["apple"]

    reader.page.click("#namesakes a")
    reader.sees("apple (company)")
    assert reader.texts("blockquote mark") == ["Companies", "Malus"]
    reader.page.go_back()
    reader.sees("apple")
    reader.page.go_forward()
    reader.sees("apple (company)")

    reader.search("food")
    reader.press("Enter")
    reader.sees("food")
    assert re.fullmatch(r"…[a-z ]{80,90}foods such as fruit[a-z ]{80,90}…", reader.texts("blockquote > span")[0])


def test_the_tree_works_by_keyboard(visit):
    reader = visit(cleaned_table())
    reader.page.focus("#tree")
    assert reader.rows() == ["food", "company", "cause", "death"]
    steps = [
        ("ArrowRight", "food"),
        ("ArrowRight", "fruit"),
        ("*", "fruit"),
        ("ArrowDown", "apple"),
        ("PageDown", "death"),
        ("Home", "food"),
        ("p", "pineapple"),
        ("ArrowRight", "pineapple"),
        ("ArrowLeft", "fruit"),
        ("ArrowLeft", "fruit"),
        ("ArrowDown", "dessert"),
        ("End", "death"),
        ("ArrowLeft", "death"),
        ("ArrowUp", "cause"),
    ]
    for key, name in steps:
        reader.press(key)
        assert reader.active_name() == name, key
    assert reader.rows() == ["food", "fruit", "dessert", "apple", "crème brûlée", "company", "cause", "death"]

    reader.press("Home", "c", "r", "e", "Enter")
    reader.sees("crème brûlée")
    states = [reader.active().get_attribute(f"aria-{name}") for name in "level posinset setsize selected".split()]
    assert states == ["3", "2", "2", "true"]
    assert reader.active().get_attribute("aria-expanded") is None
    reader.page.click("#collapse")
    reader.page.select_option("#order", "name")
    assert reader.rows() == ["cause", "company", "death", "food"]


def test_search_is_ranked_and_works_by_keyboard(visit):
    reader = visit(cleaned_table())
    assert reader.search("APPLE") == ["apple", "apple (company)", "apple records", "pineapple"]
    assert reader.search("brulee  creme") == ["crème brûlée"]
    assert reader.texts("[role=option] mark") == ["crème", "brûlée"]
    assert reader.search("anan") == ["pineapple"]
    assert (reader.search("zebra"), reader.texts("#found")) == ([], ["No concept found"])

    reader.press("Escape")
    assert (reader.page.is_visible("#popup"), reader.page.input_value("#search")) == (False, "zebra")
    reader.press("Escape")
    reader.page.focus("#tree")
    reader.press("/", *"apple", "ArrowUp")
    assert reader.active("#search").locator(".name").text_content() == "pineapple"
    reader.press("ArrowDown", "ArrowDown", "Enter")
    reader.sees("apple (company)")
    assert reader.page.get_attribute("#search", "aria-expanded") == "false"
    assert reader.active_name() == "apple (company)"


def test_namesakes_are_told_apart_by_their_ids(visit, tmp_path):
    (tmp_path / "places.obo").write_text(ONTOLOGY)
    reader = visit(tmp_path / "places.obo", "shore")
    assert reader.texts("h2, #identifier, #definition") == ["Bank", "X:2", "The side of a river."]
    assert reader.texts("#namesakes li") == ["Bank under __proto__"]
    assert reader.texts("td") == []
    assert reader.search("x:3") == ["Bank"]
    reader.press("Enter")
    reader.settle()
    assert (reader.page.url.partition("#")[2], reader.texts("#parents a")) == ("X%3A3", ["__proto__"])
    reader.page.click("#parents a")
    reader.sees("__proto__")

    reader.page.evaluate("location.hash = '%zz'")
    assert reader.page.text_content(".warning") == "This taxonomy has no concept “%zz”."


def test_a_cycle_opens_once_round(visit):
    reader = visit(edge_table([("a", "b"), ("b", "c"), ("c", "a"), ("leaf", "c")]), "leaf", curated=True)
    assert reader.texts("#paths li") == ["c", "leaf"]
    reader.page.click("#collapse")
    reader.page.focus("#tree")
    reader.press("Home", *["ArrowRight"] * 20)
    assert reader.rows() == ["a", "c", "b", "a", "leaf", "b", "c"]
    assert reader.active().locator(".tag").text_content() == "cycle"


@pytest.mark.parametrize("size", [20_000, pytest.param(400_000, marks=pytest.mark.slow)])
def test_a_hub_is_drawn_only_where_it_is_in_sight(visit, size):
    """The larger is taller than an element may be."""
    reader = visit(edge_table([(f"t{number:06}", "hub") for number in range(size)]), "t015000")
    tree = reader.page.locator("#tree").bounding_box()

    def is_in_sight(row):
        reader.settle()
        box = row.bounding_box()
        return tree["y"] - 2 <= box["y"] <= tree["y"] + tree["height"] - box["height"] + 2

    assert reader.active().get_attribute("aria-posinset") == "15001"
    assert reader.texts("#trail li") == ["hub"]
    assert is_in_sight(reader.active())
    assert len(reader.rows()) < 60
    reader.page.focus("#tree")
    reader.press("End")
    assert (reader.active_name(), is_in_sight(reader.active())) == (f"t{size - 1:06}", True)

    reader.press("ArrowLeft", "Enter")
    reader.sees("hub")
    reader.page.click("#children .more")
    assert reader.texts("#children a") == [f"t{number:06}" for number in range(225)]
    reader.page.fill("#children input", "T01999")
    assert reader.texts("#children a") == [f"t01999{digit}" for digit in range(10)]


def test_terms_stay_text_and_fit_a_narrow_window(visit, tmp_path):
    file = tmp_path / "<img src=x>.parquet"
    written(cleaned_table([(term, "top", 0.9, 2, term + "!") for term in HOSTILE]), file)
    matches = matches_table([(term, term, "top", f"Tops such as {term}.") for term in HOSTILE])
    reader = visit(file, "top", width=360, matches=matches)
    names = [" ".join(term.lower().replace("_", " ").split()) for term in HOSTILE]
    as_written = [" ".join(term.split()) for term in HOSTILE]
    assert sorted(reader.texts("#children a")) == sorted(names)
    assert sorted(reader.texts("cite")) == sorted(as_written)
    assert reader.texts("h1") == [file.name]
    assert not reader.overflows()
    for term, name, spelled in zip(HOSTILE, names, as_written, strict=True):
        assert reader.search(term)[0] == name
        assert not reader.overflows()
        reader.press("Enter")
        reader.settle()
        assert reader.texts("h2, #synonyms li") == [name, spelled + "!"]
        assert not reader.overflows()
    assert reader.page.locator("img, body script:not([type])").count() == 0


def test_a_narrow_window_shows_the_tree_or_the_concept(visit):
    reader = visit(cleaned_table(), width=360)

    def visible():
        reader.settle()
        return [part for part in ("nav", "main") if reader.page.is_visible(part)]

    reader.page.click("[aria-label=food] .twisty")
    assert visible() == ["nav"]
    reader.page.click("[aria-label=fruit] bdi")
    assert (visible(), reader.texts("h2")) == (["main"], ["fruit"])
    reader.page.click("#show-tree")
    reader.press("ArrowDown", "Enter")
    assert (visible(), reader.texts("h2")) == (["main"], ["apple"])


def test_the_policy_lets_nothing_else_run_or_load(out):
    gt.browse(cleaned_table(), out)
    policy = re.search('Content-Security-Policy" content="(.*?)"', out.read_text())[1]
    assert re.match(r"default-src 'none'; script-src 'sha256-\S+'; style-src 'sha256-\S+';", policy)
    assert "http" not in re.sub(r"text/plain.*|http-equiv", "", out.read_text())
