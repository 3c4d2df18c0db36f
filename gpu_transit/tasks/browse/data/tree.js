// The tree, by the WAI-ARIA pattern. Only the rows in sight are elements, so a hub opens as quickly as a twig.

const SPARE_ROWS = 10;
const TRAIL_STEPS = 3;
const TALLEST = 8_000_000; // pixels; browsers cut off a taller element
const TYPING_PAUSE = 700; // milliseconds, after which a letter starts another word
const ALPHABET = new Intl.Collator(undefined, { numeric: true });

/** One place of a concept in the tree. A concept with several parents has several. */
class Row {
  static made = 0;
  id = `row-${Row.made++}`;
  isOpen = false;
  children = null;

  constructor(parent, concept, edge, rank) {
    this.parent = parent;
    this.concept = concept;
    this.edge = edge;
    this.rank = rank;
    this.level = parent ? parent.level + 1 : 0;
  }

  /** Whether the same concept stands above it, so that opening it would go round a cycle. */
  get isRepeat() {
    for (let above = this.parent; above; above = above.parent) if (above.concept === this.concept) return true;
    return false;
  }
}

class Tree {
  #hierarchy;
  #onChoose;
  #view = byId("tree");
  #holder = byId("rows");
  #root = new Row(null, -1, -1, 0);
  #rows = [];
  #drawn = new Map();
  #active;
  #selected = null;
  #isAlphabetical = false;
  #typed = "";
  #typedAt = -Infinity;

  constructor(hierarchy, onChoose) {
    this.#hierarchy = hierarchy;
    this.#onChoose = onChoose;
    this.#open(this.#root);
    this.#active = this.#root.children[0];
    if (this.#root.children.length === 1) this.#open(this.#active);
    this.#view.addEventListener("scroll", () => this.#draw());
    this.#view.addEventListener("click", (event) => this.#click(event));
    this.#view.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#draw()).observe(this.#view);
    this.#layOut();
  }

  /** Select the concept, where it is already open if it is. -1 selects nothing. */
  select(concept) {
    if (this.#selected?.concept !== concept || !this.#isShown(this.#selected)) {
      this.#selected = concept < 0 ? null : (this.#nearestRow(concept) ?? this.#openDownTo(concept));
    }
    if (this.#selected) {
      this.#active = this.#selected;
      this.#open(this.#selected);
    }
    this.#layOut();
    if (this.#selected) this.centre();
  }

  /** Bring the active row near the middle, unless it is in sight. */
  centre() {
    const top = this.#active.index * this.#rowHeight;
    const height = this.#view.clientHeight;
    if (top < this.#scrolled || top + this.#rowHeight > this.#scrolled + height) this.#scrollTo(top - height / 3);
    this.#draw();
  }

  collapse() {
    for (const row of this.#rows) row.isOpen = false;
    while (this.#active.level > 1) this.#active = this.#active.parent;
    this.#layOut();
    this.centre();
  }

  order(isAlphabetical) {
    this.#isAlphabetical = isAlphabetical;
    const reached = [this.#root];
    for (const row of reached) {
      this.#sort(row.children);
      for (const child of row.children) if (child.children) reached.push(child);
    }
    if (!this.#selected) this.#active = this.#root.children[0];
    this.#layOut();
    this.centre();
  }

  // The rows.

  #canOpen(row) {
    return row === this.#root || (this.#hierarchy.childCounts[row.concept] > 0 && !row.isRepeat);
  }

  #open(row) {
    if (!this.#canOpen(row)) return;
    row.isOpen = true;
    if (row.children) return;
    const hierarchy = this.#hierarchy;
    row.children = row.parent
      ? hierarchy.edgesDown(row.concept).map((edge, rank) => new Row(row, hierarchy.children[edge], edge, rank))
      : Array.from(hierarchy.tops, (top, rank) => new Row(row, top, -1, rank));
    this.#sort(row.children);
  }

  #sort(siblings) {
    if (this.#isAlphabetical) {
      for (const row of siblings) row.name ??= this.#hierarchy.name(row.concept);
      siblings.sort((one, other) => ALPHABET.compare(one.name, other.name));
    } else {
      siblings.sort((one, other) => one.rank - other.rank);
    }
    siblings.forEach((row, place) => (row.place = place));
  }

  #isShown(row) {
    return this.#rows[row.index] === row;
  }

  #nearestRow(concept) {
    const distance = (row) => Math.abs(row.index - this.#active.index);
    const places = this.#rows.filter((row) => row.concept === concept);
    return places.sort((one, other) => distance(one) - distance(other))[0];
  }

  #openDownTo(concept) {
    let row = this.#root;
    for (const step of this.#hierarchy.paths(concept, 1)[0]) {
      this.#open(row);
      row = row.children.find((child) => child.concept === step);
    }
    return row;
  }

  #layOut() {
    this.#rows = [];
    const waiting = this.#root.children.toReversed();
    while (waiting.length) {
      const row = waiting.pop();
      row.index = this.#rows.push(row) - 1;
      if (row.isOpen) for (const child of row.children.toReversed()) waiting.push(child);
    }
    this.#draw();
  }

  // Scrolling. Beyond TALLEST, a pixel of the scroll bar's range stands for several of the rows'.

  get #rowHeight() {
    return parseFloat(getComputedStyle(this.#holder).lineHeight);
  }

  get #scale() {
    const height = this.#rows.length * this.#rowHeight;
    return height > TALLEST ? (height - this.#view.clientHeight) / (TALLEST - this.#view.clientHeight) : 1;
  }

  get #scrolled() {
    return this.#view.scrollTop * this.#scale;
  }

  #scrollTo(top) {
    this.#view.scrollTop = top / this.#scale;
  }

  // Drawing.

  #draw() {
    const rowHeight = this.#rowHeight;
    this.#holder.style.height = `${Math.min(this.#rows.length * rowHeight, TALLEST)}px`;
    const scrolled = this.#scrolled;
    const shift = this.#view.scrollTop - scrolled;
    const first = Math.max(Math.floor(scrolled / rowHeight) - SPARE_ROWS, 0);
    const last = Math.ceil((scrolled + this.#view.clientHeight) / rowHeight) + SPARE_ROWS;
    // A screen reader needs the active row even when it is out of sight.
    const wanted = [...new Set([...this.#rows.slice(first, last), this.#active])];
    wanted.sort((one, other) => one.index - other.index);

    const drawn = new Map(wanted.map((row) => [row, this.#drawn.get(row) ?? this.#newItem(row)]));
    for (const [row, item] of this.#drawn) if (!drawn.has(row)) item.remove();
    this.#drawn = drawn;
    let next = this.#holder.firstChild;
    for (const [row, item] of drawn) {
      this.#update(item, row, row.index * rowHeight + shift);
      if (item === next) next = item.nextSibling;
      else this.#holder.insertBefore(item, next);
    }
    this.#view.setAttribute("aria-activedescendant", this.#active.id);
    this.#drawTrail(this.#rows[Math.round(scrolled / rowHeight)]);
  }

  /** The nearest concepts above the first row in sight, which have scrolled away. */
  #drawTrail(row) {
    const names = [];
    for (let above = row?.parent; above?.parent && names.length < TRAIL_STEPS; above = above.parent) {
      names.unshift(element("li", {}, nameOf(this.#hierarchy, above.concept)));
    }
    byId("trail").replaceChildren(...(names.length ? names : [element("li", {}, "Top level")]));
  }

  #newItem(row) {
    const hierarchy = this.#hierarchy;
    const name = hierarchy.name(row.concept);
    const size = hierarchy.sizes[row.concept];
    const isDoubtful = hierarchy.isDoubtful(row.edge);
    // In a mined graph nearly every large class is on a cycle, so there only the repeats are tagged.
    const isTagged = hierarchy.kind === "mined" ? row.isRepeat : hierarchy.isOnCycle(row.concept);
    const remarks = [size && counted(size, hierarchy.sizeNouns), isDoubtful && "doubtful", isTagged && "on a cycle"];
    const attributes = {
      id: row.id,
      role: "treeitem",
      class: isDoubtful && "doubtful",
      title: name,
      "aria-label": name,
      "aria-description": remarks.filter(Boolean).join(", "),
      "aria-level": row.level,
      "aria-setsize": row.parent.children.length,
    };
    const item = element(
      "div",
      attributes,
      element("span", { class: "twisty" }),
      nameOf(hierarchy, row.concept),
      isTagged && element("span", { class: "tag" }, "cycle"),
      size > 0 && element("span", { class: "size" }, NUMBER.format(size)),
    );
    item.style.setProperty("--depth", row.level - 1);
    return item;
  }

  #update(item, row, top) {
    item.style.top = `${top}px`;
    item.classList.toggle("active", row === this.#active);
    item.setAttribute("aria-posinset", row.place + 1);
    item.setAttribute("aria-selected", row === this.#selected);
    if (this.#canOpen(row)) item.setAttribute("aria-expanded", row.isOpen);
  }

  // The mouse and the keyboard.

  #click(event) {
    const [row] = [...this.#drawn].find(([, item]) => item.contains(event.target)) ?? [];
    if (!row) return;
    this.#active = row;
    if (event.target.matches(".twisty") && this.#canOpen(row)) this.#toggle(row);
    else this.#choose(row);
  }

  #toggle(row) {
    if (row.isOpen) row.isOpen = false;
    else this.#open(row);
    this.#layOut();
  }

  #choose(row) {
    this.#selected = row;
    this.#onChoose(row.concept);
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.key === "/") return;
    const row = this.#active;
    const page = Math.max(Math.floor(this.#view.clientHeight / this.#rowHeight) - 1, 1);
    const isTyping = event.timeStamp - this.#typedAt < TYPING_PAUSE;
    const actions = new Map([
      ["ArrowDown", () => this.#moveTo(row.index + 1)],
      ["ArrowUp", () => this.#moveTo(row.index - 1)],
      ["PageDown", () => this.#moveTo(row.index + page)],
      ["PageUp", () => this.#moveTo(row.index - page)],
      ["Home", () => this.#moveTo(0)],
      ["End", () => this.#moveTo(Infinity)],
      ["ArrowRight", () => (row.isOpen ? this.#moveTo(row.index + 1) : this.#toggle(row))],
      ["ArrowLeft", () => (row.isOpen ? this.#toggle(row) : this.#moveTo(row.parent.index ?? row.index))],
      ["Enter", () => this.#choose(row)],
      ["*", () => this.#openSiblings(row)],
    ]);
    if (!isTyping) actions.set(" ", () => this.#choose(row));

    if (actions.has(event.key)) {
      this.#typedAt = -Infinity;
      actions.get(event.key)();
    } else if ([...event.key].length === 1) {
      this.#typed = (isTyping ? this.#typed : "") + folded(event.key);
      this.#typedAt = event.timeStamp;
      this.#moveToTyped();
    } else {
      return;
    }
    event.preventDefault();
  }

  #moveTo(index) {
    this.#active = this.#rows[Math.min(Math.max(index, 0), this.#rows.length - 1)];
    const top = this.#active.index * this.#rowHeight;
    const leastScroll = top + this.#rowHeight - this.#view.clientHeight;
    this.#scrollTo(Math.min(Math.max(this.#scrolled, leastScroll), top));
    this.#draw();
  }

  #openSiblings(row) {
    for (const sibling of row.parent.children) this.#open(sibling);
    this.#layOut();
    this.centre();
  }

  /** A first letter moves on to the next name that starts with it. More letters may stay on the same. */
  #moveToTyped() {
    const rows = this.#rows;
    const start = this.#active.index + (this.#typed.length === 1 ? 1 : 0);
    for (let step = 0; step < rows.length; step++) {
      const row = rows[(start + step) % rows.length];
      if (folded(this.#hierarchy.name(row.concept)).startsWith(this.#typed)) return this.#moveTo(row.index);
    }
  }
}
