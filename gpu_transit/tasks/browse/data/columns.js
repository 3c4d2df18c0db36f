// Unpack the columns that page.py wrote.

const LINE_FEED = 10;
const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** A column of texts, each of which is decoded only when it is asked for. */
class Lines {
  #bytes;
  #starts = [0];

  constructor(buffer) {
    this.#bytes = new Uint8Array(buffer);
  }

  at(row) {
    const starts = this.#starts;
    while (starts.length <= row + 1) starts.push(this.#bytes.indexOf(LINE_FEED, starts.at(-1)) + 1);
    return UTF8.decode(this.#bytes.subarray(starts[row], starts[row + 1] - 1));
  }

  /** All of them, with line feeds between. */
  joined() {
    return UTF8.decode(this.#bytes.subarray(0, -1));
  }
}

const COLUMN_TYPES = { lines: Lines, uint8: Uint8Array, int32: Int32Array, uint32: Uint32Array, float64: Float64Array };

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

/** Null for a column that the page lacks. */
async function readColumn(name) {
  const holder = document.getElementById(`column-${name}`);
  if (!holder) return null;
  const packed = new Response(fromBase64(holder.textContent)).body;
  holder.remove();
  const buffer = await new Response(packed.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  return new COLUMN_TYPES[holder.dataset.type](buffer);
}

async function readColumns(names) {
  const columns = await Promise.all(names.map(readColumn));
  return Object.fromEntries(names.map((name, place) => [name, columns[place]]));
}

/** 0, and then the running totals. */
function offsetsOf(counts) {
  const offsets = new Uint32Array(counts.length + 1);
  for (let row = 0; row < counts.length; row++) offsets[row + 1] = offsets[row] + counts[row];
  return offsets;
}

/** For each item of rows that lie end to end, the row that it is in. */
function ownersOf(offsets) {
  const owners = new Uint32Array(offsets.at(-1));
  for (let row = 0; row + 1 < offsets.length; row++) {
    for (let item = offsets[row]; item < offsets[row + 1]; item++) owners[item] = row;
  }
  return owners;
}

function itemsOf(offsets, row) {
  return Array.from({ length: offsets[row + 1] - offsets[row] }, (_, place) => offsets[row] + place);
}
