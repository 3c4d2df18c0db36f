// The graph. Concepts and edges are numbers, and a concept's edges to its children are in the order to show them.

const HIERARCHY_COLUMNS = [
  ...["names", "ids", "definitions", "synonyms", "synonymCounts"],
  ...["tops", "childCounts", "children", "descendants", "percents", "counts"],
];
const SENSE = /^(.+?)( \(.*\))$/s;

class Hierarchy {
  #childOffsets;
  #parentOffsets;
  #upEdges;
  #synonymOffsets;
  #topSet;

  static async read() {
    const facts = JSON.parse(document.getElementById("facts").textContent);
    return new Hierarchy(facts, await readColumns(HIERARCHY_COLUMNS));
  }

  constructor(facts, columns) {
    Object.assign(this, facts, columns);
    this.conceptCount = this.childCounts.length;
    this.sizes = this.descendants ?? this.childCounts;
    this.sizeNouns = this.descendants ? ["descendant", "descendants"] : ["child", "children"];
    this.#topSet = new Set(this.tops);
    this.#childOffsets = offsetsOf(this.childCounts);
    this.parents = ownersOf(this.#childOffsets);
    this.#synonymOffsets = offsetsOf(this.synonymCounts ?? new Uint32Array(this.conceptCount));
    this.synonymOwners = ownersOf(this.#synonymOffsets);
    this.#indexParents();
  }

  #indexParents() {
    const children = this.children;
    this.parentCounts = new Uint32Array(this.conceptCount);
    for (let edge = 0; edge < children.length; edge++) this.parentCounts[children[edge]]++;
    this.#parentOffsets = offsetsOf(this.parentCounts);
    const nextFree = this.#parentOffsets.slice();
    this.#upEdges = new Uint32Array(children.length);
    for (let edge = 0; edge < children.length; edge++) this.#upEdges[nextFree[children[edge]]++] = edge;
  }

  name(concept) {
    return this.names.at(concept);
  }

  /** The name, and what `clean` added to tell a sense apart: "apple" and " (company)". */
  nameAndSense(concept) {
    const name = this.name(concept);
    const parts = this.kind === "cleaned" && SENSE.exec(name);
    return parts ? parts.slice(1) : [name, ""];
  }

  /** What stands for a concept in a link. It stays the same when the page is written anew. */
  key(concept) {
    return (this.ids ?? this.names).at(concept);
  }

  /** -1 if no concept has that key. */
  withKey(key) {
    this.keys ??= (this.ids ?? this.names).joined().split("\n");
    return this.keys.indexOf(key);
  }

  synonymsOf(concept) {
    return itemsOf(this.#synonymOffsets, concept).map((synonym) => this.synonyms.at(synonym));
  }

  isDoubtful(edge) {
    return this.percents?.[edge] < this.doubtfulBelow;
  }

  isOnCycle(concept) {
    return this.parentCounts[concept] > 0 && this.#topSet.has(concept);
  }

  edgesDown(concept) {
    return itemsOf(this.#childOffsets, concept);
  }

  /** The surest first, then the oftenest stated. */
  edgesUp(concept) {
    const descending = (column, one, other) => (column ? column[other] - column[one] : 0);
    const edges = itemsOf(this.#parentOffsets, concept).map((place) => this.#upEdges[place]);
    return edges.sort((one, other) => descending(this.percents, one, other) || descending(this.counts, one, other));
  }

  parentsOf(concept) {
    return this.edgesUp(concept).map((edge) => this.parents[edge]);
  }

  /** Paths from the top down to the concept. First is the one by each surest parent, then those that leave it least. */
  paths(concept, most) {
    const waysUp = [{ way: this.#climb([concept]), fixed: 0 }];
    for (const { way, fixed } of waysUp) {
      for (let step = fixed; step < way.length - 1 && waysUp.length < most; step++) {
        for (const parent of this.parentsOf(way[step]).slice(1, 1 + most - waysUp.length)) {
          waysUp.push({ way: this.#climb([...way.slice(0, step + 1), parent]), fixed: step + 1 });
        }
      }
    }
    return waysUp.map(({ way }) => way.reverse());
  }

  /** It ends, because every concept on a cycle is a top. */
  #climb(way) {
    while (!this.#topSet.has(way.at(-1))) way.push(this.parentsOf(way.at(-1))[0]);
    return way;
  }
}
