// The search box, by the WAI-ARIA pattern for a combobox with a list.

const MOST_RESULTS = 50;

class Combobox {
  #hierarchy;
  #index;
  #onChoose;
  #input = byId("search");
  #popup = byId("popup");
  #list = byId("results");
  #hits = [];
  #active = 0;

  constructor(hierarchy, index, onChoose) {
    this.#hierarchy = hierarchy;
    this.#index = index;
    this.#onChoose = onChoose;
    const input = this.#input;
    const fields = ["name", hierarchy.synonyms && "synonym", hierarchy.ids && "id"].filter(Boolean);
    input.placeholder = `Search by ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(fields)}`;
    input.disabled = false;
    input.addEventListener("input", () => this.#search());
    input.addEventListener("click", () => this.#search());
    input.addEventListener("blur", () => this.#setOpen(false));
    input.addEventListener("keydown", (event) => this.#press(event));
    this.#popup.addEventListener("mousedown", (event) => event.preventDefault()); // the input keeps the focus
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
      event.preventDefault();
      input.focus();
      input.select();
    });
  }

  #search() {
    const words = wordsOf(this.#input.value);
    const { best, total } = this.#index.search(this.#input.value, MOST_RESULTS);
    this.#hits = best;
    this.#list.replaceChildren(...best.map((hit, place) => this.#option(hit, place, words)));
    this.#setOpen(words.length > 0);
    const found = total ? counted(total, ["concept", "concepts"]) : "No concept found";
    byId("found").textContent = total > best.length ? `The best ${best.length} of ${found}` : found;
    this.#activate(0);
  }

  #option(hit, place, words) {
    const hierarchy = this.#hierarchy;
    const { concept } = hit;
    const spanOf = (word, plain) => {
      const start = wordStart(plain, word) >= 0 ? wordStart(plain, word) : plain.indexOf(word);
      return start < 0 ? [] : [[start, start + word.length]];
    };
    const fitting = marked(hit.lines.at(hit.row), (plain) => words.flatMap((word) => spanOf(word, plain)));
    const [parent] = hierarchy.parentsOf(concept);
    const size = hierarchy.sizes[concept];
    const id = hit.lines === hierarchy.ids ? fitting : hierarchy.ids?.at(concept);
    const context = [
      hit.lines === hierarchy.synonyms && element("span", {}, "also ", element("bdi", {}, fitting)),
      parent !== undefined && element("span", {}, "under ", nameOf(hierarchy, parent)),
      id && element("bdi", {}, id),
    ];
    const option = element(
      "div",
      { id: `result-${place}`, role: "option" },
      element("bdi", { class: "name" }, hit.lines === hierarchy.names ? fitting : hierarchy.name(concept)),
      size > 0 && element("span", { class: "size" }, counted(size, hierarchy.sizeNouns)),
      element("span", { class: "context" }, context),
    );
    option.addEventListener("click", () => this.#choose(hit));
    return option;
  }

  #setOpen(isOpen) {
    this.#popup.hidden = !isOpen;
    this.#input.setAttribute("aria-expanded", isOpen);
    this.#input.removeAttribute("aria-activedescendant");
  }

  /** It wraps round at both ends. */
  #activate(place) {
    const options = [...this.#list.children];
    if (!options.length) return;
    this.#active = (place + options.length) % options.length;
    options.forEach((option, at) => option.setAttribute("aria-selected", at === this.#active));
    this.#input.setAttribute("aria-activedescendant", options[this.#active].id);
    options[this.#active].scrollIntoView({ block: "nearest" });
  }

  #choose(hit) {
    this.#setOpen(false);
    this.#onChoose(hit.concept);
  }

  #press(event) {
    if (event.isComposing) return;
    const isOpen = !this.#popup.hidden;
    if (event.key === "ArrowDown") {
      if (!isOpen) this.#search();
      else if (!event.altKey) this.#activate(this.#active + 1);
    } else if (event.key === "ArrowUp" && event.altKey) {
      this.#setOpen(false);
    } else if (event.key === "ArrowUp") {
      if (!isOpen) this.#search();
      this.#activate(this.#active - 1);
    } else if (event.key === "Enter" && isOpen && this.#hits.length) {
      this.#choose(this.#hits[this.#active]);
    } else if (event.key === "Escape") {
      if (!isOpen) this.#input.value = "";
      this.#setOpen(false);
    } else {
      return;
    }
    event.preventDefault();
  }
}
