// Find concepts by name, synonym or id, whatever the case and the accents.

const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", _: " ", "’": "'" };
const UNPLAIN_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
const ACCENT = /[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]/g;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;

/** How well a text fits a query, the best first. */
const Fit = { SAME: 0, SAME_BUT_SENSE: 1, START: 2, WORD_STARTS: 3, INSIDE: 4, NONE: 5 };

function folded(text) {
  const unaccented = text.normalize("NFKD").toLowerCase().replace(ACCENT, "");
  return unaccented.replace(UNPLAIN_LETTER, (letter) => PLAIN_LETTERS[letter]);
}

function wordsOf(query) {
  return folded(query).split(/\s+/).filter(Boolean);
}

/** Where the word first starts a word of the text, or -1. */
function wordStart(text, word) {
  let at = text.indexOf(word);
  while (at > 0 && WORD_CHARACTER.test(text[at - 1])) at = text.indexOf(word, at + 1);
  return at;
}

function fitOf(text, phrase, words) {
  for (const word of words) if (!text.includes(word)) return Fit.NONE;
  if (text === phrase) return Fit.SAME;
  if (text.startsWith(phrase)) return text.startsWith(" (", phrase.length) ? Fit.SAME_BUT_SENSE : Fit.START;
  return words.every((word) => wordStart(text, word) >= 0) ? Fit.WORD_STARTS : Fit.INSIDE;
}

class Index {
  #hierarchy;
  #fields;

  constructor(hierarchy) {
    this.#hierarchy = hierarchy;
  }

  /** It is built when it is first needed, so that the tree does not wait for it. */
  prepare() {
    const { names, synonyms, synonymOwners, ids } = this.#hierarchy;
    this.#fields ??= [{ lines: names }, { lines: synonyms, owners: synonymOwners }, { lines: ids }]
      .filter((field) => field.lines)
      .map((field) => ({ ...field, texts: folded(field.lines.joined()).split("\n") }));
    return this.#fields;
  }

  /** The best hits, each `{ concept, fit, lines, row }`, and the number of all. */
  search(query, most) {
    const hits = this.#hits(wordsOf(query));
    const best = [];
    for (const hit of hits) {
      let place = best.length;
      while (place > 0 && this.#compare(hit, best[place - 1]) < 0) place--;
      if (place < most) best.splice(place, 0, hit);
      if (best.length > most) best.pop();
    }
    return { best, total: hits.length };
  }

  /** One for each concept: its best fit, and of equal fits a name before a synonym before an id. */
  #hits(words) {
    const phrase = words.join(" ");
    const hits = [];
    const placeOf = new Int32Array(this.#hierarchy.conceptCount).fill(-1);
    for (const { lines, owners, texts } of words.length ? this.prepare() : []) {
      for (let row = 0; row < texts.length; row++) {
        const fit = fitOf(texts[row], phrase, words);
        if (fit === Fit.NONE) continue;
        const concept = owners ? owners[row] : row;
        if (placeOf[concept] < 0) placeOf[concept] = hits.length;
        else if (hits[placeOf[concept]].fit <= fit) continue;
        hits[placeOf[concept]] = { concept, fit, lines, row, length: texts[row].length };
      }
    }
    return hits;
  }

  #compare(one, other) {
    const { names, sizes, parentCounts } = this.#hierarchy;
    const isNamed = (hit) => hit.fit === Fit.SAME && hit.lines === names;
    const weight = (hit) => sizes[hit.concept] + parentCounts[hit.concept];
    return (
      one.fit - other.fit || isNamed(other) - isNamed(one) || weight(other) - weight(one) || one.length - other.length
    );
  }
}
