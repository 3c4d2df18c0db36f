// What stands beside the tree: a concept, or an overview of the whole.

const MOST_PATHS = 50;
const MOST_NAMESAKES = 20;
const FIRST_PATHS = 3;
const FIRST_PARENTS = 8;
const FIRST_CHILDREN = 25;
const FIRST_SYNONYMS = 12;
const MORE_AT_ONCE = 200;
const LARGEST_BRANCHES = 12;
const KINDS = {
  mined: "Mined from text and not cleaned, so a path of several steps may be false.",
  cleaned: "Made by gpu-transit clean.",
  curated: "Curated, so its edges are taken as facts.",
};
const KEYS = [
  [["/"], "Search"],
  [["↑", "↓", "Home", "End"], "Move in the tree, or type the start of a name"],
  [["→", "←"], "Open or close a branch"],
  [["*"], "Open a whole level"],
  [["Enter"], "Show the concept"],
];

/** Fill `holder` with the first few items, and return a button that adds more. */
function paged(holder, items, first, draw) {
  const button = element("button", { type: "button", class: "more" });
  let shown = 0;
  const show = (number) => {
    const added = items.slice(shown, shown + number).map(draw);
    holder.append(...added);
    shown += added.length;
    const left = items.length - shown;
    button.hidden = left === 0;
    button.textContent = `Show ${Math.min(left, MORE_AT_ONCE)} more`;
    if (left > MORE_AT_ONCE) button.textContent += ` of ${NUMBER.format(left)}`;
    return added;
  };
  holder.replaceChildren();
  show(items.length === first + 1 ? first + 1 : first); // the button would take as much room as the last item
  button.addEventListener("click", () => show(MORE_AT_ONCE)[0].querySelector("a")?.focus({ preventScroll: true }));
  return button;
}

function section(id, title, tally, ...children) {
  const heading = element("h3", {}, title, tally && [" ", element("span", { class: "size" }, tally)]);
  return element("section", { id }, heading, ...children);
}

function note(...children) {
  return element("p", { class: "note" }, ...children);
}

class Panel {
  #hierarchy;
  #index;

  constructor(hierarchy, index) {
    this.#hierarchy = hierarchy;
    this.#index = index;
  }

  /** `remark` says why a link led here. */
  overview(title, remark) {
    const hierarchy = this.#hierarchy;
    const figure = (number, label) => element("li", {}, element("b", {}, NUMBER.format(number)), ` ${label}`);
    const keys = KEYS.flatMap(([names, effect]) => [
      element("dt", {}, ...names.map((name) => element("kbd", {}, name))),
      element("dd", {}, effect),
    ]);
    return element(
      "article",
      {},
      remark && element("p", { class: "warning", role: "alert" }, remark),
      element("h2", { dir: "auto" }, title),
      note(this.#legend()),
      element(
        "ul",
        { class: "figures" },
        figure(hierarchy.conceptCount, "concepts"),
        figure(hierarchy.children.length, "edges"),
        figure(hierarchy.tops.length - hierarchy.onCycles, "without a parent"),
        hierarchy.onCycles > 0 && figure(hierarchy.onCycles, "on a cycle"),
      ),
      this.#largestBranches(),
      section("keys", "Keys", "", element("dl", {}, keys)),
    );
  }

  #legend() {
    const { kind, onCycles, percents, doubtfulBelow } = this.#hierarchy;
    const sentences = [KINDS[kind]];
    if (onCycles > 0) sentences.push("Concepts on a cycle stand at the top, beside the roots.");
    if (percents?.some((percent) => percent < doubtfulBelow)) {
      sentences.push(`Children that score under ${doubtfulBelow / 100} come last, in italics.`);
    }
    return sentences.join(" ");
  }

  #largestBranches() {
    const hierarchy = this.#hierarchy;
    const { tops, sizes, children } = hierarchy;
    const branches = tops.length > 1 ? tops : hierarchy.edgesDown(tops[0]).map((edge) => children[edge]);
    const largest = [...branches.slice(0, LARGEST_BRANCHES)].filter((concept) => sizes[concept] > 0);
    const most = Math.max(...largest.map((concept) => sizes[concept]));
    const items = largest.map((concept) => {
      const size = element("span", { class: "size" }, NUMBER.format(sizes[concept]));
      return element("li", {}, linkTo(hierarchy, concept), bar(sizes[concept] / most), size);
    });
    const tally = `by ${hierarchy.sizeNouns[1]}`;
    return items.length > 0 && section("branches", "Largest branches", tally, element("ol", {}, items));
  }

  concept(concept, quotes) {
    const hierarchy = this.#hierarchy;
    const definition = hierarchy.definitions?.at(concept);
    return element(
      "article",
      {},
      element("h2", {}, nameOf(hierarchy, concept)),
      hierarchy.ids && element("p", { id: "identifier" }, element("bdi", {}, hierarchy.ids.at(concept))),
      definition && element("p", { id: "definition", dir: "auto" }, definition),
      hierarchy.isOnCycle(concept) && note("It is on a cycle: going up from it leads back to it."),
      this.#synonyms(concept),
      this.#namesakes(concept),
      this.#paths(concept),
      this.#edges("Parents", hierarchy.edgesUp(concept), hierarchy.parents, { quotes, first: FIRST_PARENTS }),
      this.#edges("Children", hierarchy.edgesDown(concept), hierarchy.children, {
        quotes,
        first: FIRST_CHILDREN,
        descendants: hierarchy.descendants?.[concept],
      }),
    );
  }

  #chips(id, label, items, draw) {
    if (!items.length) return null;
    const list = element("ul", { "aria-label": label });
    const more = paged(list, items, FIRST_SYNONYMS, (item) => element("li", {}, draw(item)));
    return element("div", { id, class: "chips" }, element("span", { "aria-hidden": "true" }, label), list, more);
  }

  #synonyms(concept) {
    return this.#chips("synonyms", "Also called", this.#hierarchy.synonymsOf(concept), (synonym) =>
      element("bdi", {}, synonym),
    );
  }

  #namesakes(concept) {
    const hierarchy = this.#hierarchy;
    const bareName = (one) => hierarchy.nameAndSense(one)[0].toLowerCase();
    const found = this.#index.search(bareName(concept), MOST_NAMESAKES).best.map((hit) => hit.concept);
    const namesakes = found.filter((other) => other !== concept && bareName(other) === bareName(concept));
    return this.#chips("namesakes", "Other senses", namesakes, (other) => {
      const [parent] = hierarchy.parentsOf(other);
      const needsParent = parent !== undefined && !hierarchy.nameAndSense(other)[1];
      return [linkTo(hierarchy, other), needsParent && note(" under ", nameOf(hierarchy, parent))];
    });
  }

  #paths(concept) {
    const hierarchy = this.#hierarchy;
    const paths = hierarchy.paths(concept, MOST_PATHS + 1);
    if (paths[0].length === 1) return null;
    const step = (one) => element("li", {}, one === concept ? nameOf(hierarchy, one) : linkTo(hierarchy, one));
    const holder = element("div");
    const more = paged(holder, paths.slice(0, MOST_PATHS), FIRST_PATHS, (path) => element("ol", {}, path.map(step)));
    if (paths.length === 1) return section("paths", "Path", "", holder);
    const tally = paths.length > MOST_PATHS ? `over ${MOST_PATHS}` : `${paths.length}`;
    return section("paths", "Paths", tally, holder, more);
  }

  /** `ends` gives each edge's other concept. */
  #edges(title, edges, ends, { quotes, first, descendants = 0 }) {
    if (!edges.length) return null;
    const hierarchy = this.#hierarchy;
    const columns = this.#columns(edges, ends);
    const headings = columns.map(({ heading, help }) => element("th", { scope: "col", title: help }, heading));
    const head = element("tr", {}, element("th", { scope: "col" }, "Concept"), headings);
    const body = element("tbody");
    const table = element("table", { "aria-label": title }, element("thead", { hidden: !columns.length }, head), body);
    const row = (edge) =>
      element(
        "tr",
        { class: hierarchy.isDoubtful(edge) && "doubtful" },
        element("th", { scope: "row" }, linkTo(hierarchy, ends[edge]), quoteOf(quotes, edge)),
        columns.map(({ heading, cell }) => element("td", { "data-heading": heading }, cell(edge))),
      );
    const footing = element("div");
    const fill = (shown) => {
      const more = paged(body, shown, first, row);
      footing.replaceChildren(shown.length ? more : note("None has that in its name."));
    };
    fill(edges);

    let tally = NUMBER.format(edges.length);
    if (descendants > edges.length) tally += ` · ${counted(descendants, hierarchy.sizeNouns)} in all`;
    const filter = edges.length > FIRST_CHILDREN && this.#filter(title, edges, ends, fill);
    return section(title.toLowerCase(), title, tally, filter, table, footing);
  }

  #filter(title, edges, ends, fill) {
    const label = `Filter ${title.toLowerCase()}`;
    const input = element("input", { type: "search", placeholder: label, "aria-label": label, dir: "auto" });
    input.addEventListener("input", () => {
      const words = wordsOf(input.value);
      const [names] = this.#index.prepare();
      fill(edges.filter((edge) => words.every((word) => names.texts[ends[edge]].includes(word))));
    });
    return input;
  }

  /** Those that say something of these edges. */
  #columns(edges, ends) {
    const { children, sizes, sizeNouns, percents, counts } = this.#hierarchy;
    const columns = [];
    if (ends === children && edges.some((edge) => sizes[ends[edge]] > 0)) {
      const cell = (edge) => sizes[ends[edge]] > 0 && NUMBER.format(sizes[ends[edge]]);
      columns.push({ heading: "Under it", help: `Its ${sizeNouns[1]}`, cell });
    }
    if (counts) {
      const cell = (edge) =>
        counts[edge] ? NUMBER.format(counts[edge]) : element("span", { class: "tag" }, "inferred");
      columns.push({ heading: "Count", help: "How often the source states the edge", cell });
    }
    if (percents) {
      const cell = (edge) => [bar(percents[edge] / 100), (percents[edge] / 100).toFixed(2)];
      columns.push({ heading: "Score", help: "The probability that the edge is true", cell });
    }
    return columns;
  }
}
