// An edge's sentence, with its two terms marked.

const QUOTE_COLUMNS = ["edgeQuotes", "quoteSentences", "sentences", "quoteHyponyms", "quoteHypernyms", "quoteDocs"];
const CONTEXT = 90; // characters that are kept on either side of a term, in a long sentence
const LONG_SENTENCE = 280;
const LEAST_STEM = 3;
const CHANGING_LETTERS = 2; // at the end of a singular, as in bacterium and therapy
const VOWEL_PLURALS = [[/oo(th|t|se)$/, "ee$1"], [/ouse$/, "ice"], [/man$/, "men"], [/person$/, "people"]];

/** Where a term stands in a folded sentence, which may have it in the plural. */
function spansOf(term, sentence) {
  const words = folded(term).match(/[\p{L}\p{N}]+/gu);
  if (!words) return [];
  const last = words.pop();
  const stem = last.slice(0, Math.max(LEAST_STEM, last.length - CHANGING_LETTERS));
  const front = words.map((word) => `${word}(?:e?s)?[^\\p{L}\\p{N}]+`).join("");
  const vowelPlural = VOWEL_PLURALS.reduce((word, [singular, plural]) => word.replace(singular, plural), last);
  for (const ending of [`(?:${last}(?:e?s)?|${vowelPlural})`, `${stem}\\p{L}{0,5}`]) {
    const found = [...sentence.matchAll(new RegExp(`(?<![\\p{L}\\p{N}])${front}${ending}(?![\\p{L}\\p{N}])`, "gu"))];
    if (found.length) return found.map((match) => [match.index, match.index + match[0].length]);
  }
  return [];
}

/** The closest two that do not overlap, or else one. */
function closestSpans(lowerSpans, upperSpans) {
  let closest = [...lowerSpans, ...upperSpans].slice(0, 1);
  let leastGap = Infinity;
  for (const lower of lowerSpans) {
    for (const upper of upperSpans) {
      const gap = Math.max(upper[0] - lower[1], lower[0] - upper[1]);
      if (gap < 0 || gap >= leastGap) continue;
      leastGap = gap;
      closest = [lower, upper];
    }
  }
  return closest;
}

/** A piece of a long sentence, with only the words next to a marked term. */
function shortened(piece, place, pieces) {
  if (typeof piece !== "string") return piece;
  const isLast = place === pieces.length - 1;
  const isOnly = pieces.length === 1;
  const front = place > 0 || isOnly ? piece.slice(0, isOnly ? LONG_SENTENCE : CONTEXT).replace(/\S*$/, "") : "";
  const back = isLast ? "" : piece.slice(-CONTEXT).replace(/^\S*/, "");
  return front.length + back.length + CONTEXT / 2 < piece.length ? `${front}…${back}` : piece;
}

/** Null if the edge has no sentence. */
function quoteOf(quotes, edge) {
  const quote = quotes.edgeQuotes?.[edge] ?? -1;
  if (quote < 0) return null;
  const sentence = quotes.sentences.at(quotes.quoteSentences[quote]);
  const hyponym = quotes.quoteHyponyms.at(quote);
  const hypernym = quotes.quoteHypernyms.at(quote);
  const pieces = marked(sentence, (plain) => closestSpans(spansOf(hyponym, plain), spansOf(hypernym, plain)));
  const doc = quotes.quoteDocs.at(quote);
  return element(
    "blockquote",
    {},
    element("span", { dir: "auto" }, sentence.length > LONG_SENTENCE ? pieces.map(shortened) : pieces),
    doc && [" ", element("cite", { dir: "auto" }, doc)],
  );
}
