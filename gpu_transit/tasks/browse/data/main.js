// Tie the parts together. The URL's fragment says which concept is shown, so links and the history just work.

const PAGE_TITLE = document.title;
const NARROW = matchMedia("(max-width: 720px)"); // as in page.css

/** A narrow window shows the tree or the panel, not both. */
function setView(view) {
  document.body.dataset.view = view;
  byId("show-tree").setAttribute("aria-pressed", view === "tree");
  byId("show-panel").setAttribute("aria-pressed", view === "panel");
}

function fragmentText() {
  const fragment = location.hash.slice(1);
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

class Page {
  #hierarchy;
  #index;
  #tree;
  #panel;
  #quotes;

  constructor(hierarchy) {
    this.#hierarchy = hierarchy;
    this.#index = new Index(hierarchy);
    this.#tree = new Tree(hierarchy, (concept) => this.#go(concept));
    this.#panel = new Panel(hierarchy, this.#index);
    new Combobox(hierarchy, this.#index, (concept) => this.#go(concept));
    byId("size-heading").textContent = hierarchy.sizeNouns[1];
    byId("order").addEventListener("change", (event) => this.#tree.order(event.target.value === "name"));
    byId("collapse").addEventListener("click", () => this.#tree.collapse());
    byId("show-panel").addEventListener("click", () => setView("panel"));
    byId("show-tree").addEventListener("click", () => {
      setView("tree");
      this.#tree.centre();
      byId("tree").focus();
    });
    addEventListener("hashchange", () => this.show());
  }

  async start() {
    await this.show();
    requestAnimationFrame(() => setTimeout(() => this.#index.prepare()));
  }

  #go(concept) {
    const fragment = fragmentOf(this.#hierarchy, concept);
    if (location.hash !== fragment) history.pushState(null, "", fragment);
    this.show();
  }

  /** A link that someone typed may have a name or a synonym in place of the key. -1 if nothing has it. */
  #conceptOf(text) {
    const concept = this.#hierarchy.withKey(text);
    if (concept >= 0) return concept;
    const [hit] = this.#index.search(text, 1).best;
    return hit?.fit === Fit.SAME ? hit.concept : -1;
  }

  async show() {
    if (fragmentText()) this.#quotes ??= readColumns(QUOTE_COLUMNS);
    const quotes = await this.#quotes;
    const text = fragmentText();
    const concept = text ? this.#conceptOf(text) : -1;
    const holder = byId("panel");
    const takesFocus = holder.contains(document.activeElement) || (NARROW.matches && text);
    if (concept < 0) {
      const remark = text && ["This taxonomy has no concept “", element("bdi", {}, text), "”."];
      holder.replaceChildren(this.#panel.overview(PAGE_TITLE, remark));
      document.title = PAGE_TITLE;
    } else {
      holder.replaceChildren(this.#panel.concept(concept, quotes));
      document.title = `${this.#hierarchy.name(concept)} · ${PAGE_TITLE}`;
    }
    this.#tree.select(concept);
    setView(text ? "panel" : "tree");
    holder.scrollTop = 0;
    if (takesFocus) (NARROW.matches && !text ? byId("tree") : holder).focus();
  }
}

try {
  await new Page(await Hierarchy.read()).start();
} catch (error) {
  const remedy = "Open it in a current browser, or write it again with gpu-transit browse.";
  byId("panel").replaceChildren(element("p", { class: "warning" }, `The page could not be read (${error}). ${remedy}`));
  setView("panel");
}
