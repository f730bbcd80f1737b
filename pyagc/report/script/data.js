// The nodes, unpacked. A node is its position in these arrays.

import { byId } from "./dom.js";

/** @type {import("./types").Payload} */
export const data = JSON.parse(byId("data").textContent ?? "");

/** @param {import("./types").Packed} packed */
export function unpack({ width, bytes }) {
  const text = atob(bytes);
  const numbers = new Int32Array(text.length / width);
  for (let i = 0; i < text.length; i++) {
    numbers[Math.floor(i / width)] |= text.charCodeAt(i) << (8 * (i % width));
  }
  return numbers;
}

/**
 * A function that gives each node's own part of one long list.
 * @param {import("./types").Packed} counts
 * @param {import("./types").Packed} items
 */
function unpackLists(counts, items) {
  const all = unpack(items);
  const starts = [0];
  for (const count of unpack(counts)) starts.push(starts[starts.length - 1] + count);
  return (/** @type {number} */ node) => all.subarray(starts[node], starts[node + 1]);
}

export const nodeCount = data.ids.length;
export const everyone = data.ids.map((_, node) => node);
export const nodeOfId = new Map(data.ids.map((id, node) => [id, node]));
export const xs = Float32Array.from(unpack(data.x), (x) => x / data.grid);
export const ys = Float32Array.from(unpack(data.y), (y) => y / data.grid);
export const degrees = unpack(data.degrees);
export const neighborsOf = unpackLists(data.neighbors.counts, data.neighbors.items);
export const similarTo = unpackLists(data.similar.counts, data.similar.items);
export const confidences = data.levels.map((level) => unpack(level.confidence));
export const runnersUp = data.levels.map((level) => unpack(level.runnerUp));
export const overlap = data.memberships && {
  clustersOf: unpackLists(data.memberships.counts, data.memberships.items),
  strengthsOf: unpackLists(data.memberships.counts, data.memberships.strengths),
};

/** A column of the user's. Its distinct values are in order, and the first is the empty one. */
class Column {
  /** @param {import("./types").PackedColumn} packed */
  constructor({ name, kind, values, codes, own }) {
    this.name = name;
    this.kind = kind;
    this.values = values;
    this.own = own;
    this.codes = unpack(codes);
    this.isOrdered = kind === "number" || kind === "date";
  }

  /** @param {number} node */
  cell(node) {
    return this.values[this.codes[node]];
  }

  /** @param {number} node A date is in seconds from 1970, as in a trait. */
  number(node) {
    const cell = this.cell(node);
    if (this.kind !== "date") return cell ? Number(cell) : Number.NaN;
    return Date.parse(cell.includes("T") ? `${cell}Z` : cell) / 1000;
  }
}

export const allColumns = new Map(data.columns.map((each) => [each.name, new Column(each)]));
export const ownColumns = [...allColumns.values()].filter((column) => column.own);

/** @param {number} node */
export function nodeName(node) {
  return allColumns.get(data.nameColumn ?? "")?.cell(node) || data.ids[node];
}

/** @param {number} node What it says of itself, if it has a column of text. */
export function nodeText(node) {
  return allColumns.get(data.textColumn ?? "")?.cell(node) ?? "";
}
