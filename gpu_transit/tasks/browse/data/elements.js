// Build the page's elements. Whatever comes from the taxonomy goes in as a text node, never as markup.

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

function byId(id) {
  return document.getElementById(id);
}

/** An attribute or a child that is null or false is left out. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) made.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

function counted(number, [singular, plural]) {
  return `${NUMBER.format(number)} ${number === 1 ? singular : plural}`;
}

function nameOf(hierarchy, concept) {
  const [name, sense] = hierarchy.nameAndSense(concept);
  return element("bdi", {}, name, sense && element("span", { class: "sense" }, sense));
}

function fragmentOf(hierarchy, concept) {
  return `#${encodeURIComponent(hierarchy.key(concept))}`;
}

function linkTo(hierarchy, concept) {
  return element("a", { href: fragmentOf(hierarchy, concept) }, nameOf(hierarchy, concept));
}

function bar(share) {
  const made = element("span", { class: "bar", "aria-hidden": "true" });
  made.style.setProperty("--share", share);
  return made;
}

/** The text with its spans marked. `findSpans` is given the folded text, and returns [start, end] pairs in that. */
function marked(text, findSpans) {
  let plain = "";
  const origins = [];
  for (const { 0: character, index } of text.matchAll(/./gsu)) {
    plain += folded(character);
    while (origins.length < plain.length) origins.push(index);
  }
  origins.push(text.length);

  const pieces = [];
  let done = 0;
  for (const span of findSpans(plain).sort((one, other) => one[0] - other[0])) {
    const start = Math.max(origins[span[0]], done);
    const end = origins[span[1]];
    if (end <= start) continue;
    pieces.push(text.slice(done, start), element("mark", {}, text.slice(start, end)));
    done = end;
  }
  return [...pieces, text.slice(done)];
}
