// A colour and a shape for each node. Shapes, and a scale that runs from dark to light, keep the
// map readable without telling colours apart.

import { BY_CLUSTER, place } from "./address.js";
import { allColumns, confidences, data, everyone, overlap, ownColumns } from "./data.js";
import { h, shorten, tally } from "./dom.js";
import { tree } from "./tree.js";

/** @typedef {{color: string, shape: string, text?: string}} Style */
/** @typedef {{styles: Style[], styleOf: (node: number) => number}} Coloring */

export const darkMode = matchMedia("(prefers-color-scheme: dark)");
const SCALE = ["#5b2a86", "#3f5aa6", "#2587a0", "#2fae82", "#8bc94b", "#e9c824"];
const NO_VALUE = { color: "#9aa3ad", shape: "circle" };
const MOST_CATEGORIES = 11;
const LIGHTER = 0.3; // In dark mode, the dark colours get so much white.
const COLUMN = "column:";

/** @param {string} color */
export function channels(color) {
  return [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));
}

/** @param {number} number */
export function styleOfCluster(number) {
  const at = number % data.colors.length;
  const white = darkMode.matches && at % 2 === 0 ? LIGHTER : 0;
  const mixed = channels(data.colors[at]).map((value) => Math.round(value + white * (255 - value)));
  const color = `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
  return { color, shape: data.shapes[number % data.shapes.length] };
}

/** @param {Style} style */
export function marker({ color, shape }) {
  return h("i", { class: `marker ${shape}`, style: `background:${color}` });
}

/** @returns {[string, string][]} The key and the title of each way to colour the nodes. */
export function colorChoices() {
  /** @type {[string, string][]} */
  const choices = [
    [BY_CLUSTER, "cluster"],
    ["confidence", "confidence"],
  ];
  if (overlap) choices.push(["memberships", "number of clusters"]);
  for (const { name } of ownColumns) choices.push([COLUMN + name, shorten(name, 40)]);
  return choices;
}

/** @returns {Coloring} The one that the address asks for. */
export function coloring() {
  const { color, level } = place;
  const column = color.startsWith(COLUMN) ? allColumns.get(color.slice(COLUMN.length)) : null;
  if (color === "confidence") {
    const step = (/** @type {number} */ node) => 1 + Math.floor(confidences[level][node] / 5);
    return byScale(step, (code) => ((code - 1) / 20).toFixed(2));
  }
  if (color === "memberships" && overlap) {
    const { clustersOf } = overlap;
    return byScale(
      (node) => 1 + clustersOf(node).length,
      (code) => `${code - 1}`,
    );
  }
  if (column) {
    const paint = column.isOrdered ? byScale : byCategory;
    return paint(
      (node) => column.codes[node],
      (code) => column.values[code],
    );
  }
  const styles = Array.from({ length: tree.next[level] }, (_, number) => styleOfCluster(number));
  return { styles, styleOf: (node) => tree.clusterOf(level, node) };
}

/**
 * Steps that hold about equally many nodes.
 * @param {(node: number) => number} codeOf From 1 in the order of the values, or 0 for none.
 * @param {(code: number) => string} textOf
 */
function byScale(codeOf, textOf) {
  const codes = Int32Array.from(everyone, codeOf);
  const sorted = codes.filter(Boolean).sort();
  const distinct = [...new Set(sorted)];
  const even = SCALE.map((_, step) => sorted[Math.floor((step * sorted.length) / SCALE.length)]);
  const lows = distinct.length > SCALE.length ? [...new Set(even)] : distinct;
  const styles = lows.map((low, step) => ({
    color: SCALE[Math.round((step * (SCALE.length - 1)) / Math.max(lows.length - 1, 1))],
    shape: data.shapes[step % data.shapes.length],
    text: `${lows === distinct ? "" : "from "}${textOf(low)}`,
  }));
  if (sorted.length < codes.length) styles.push({ ...NO_VALUE, text: "empty" });
  const steps = codes.map((code) =>
    code ? lows.findLastIndex((low) => low <= code) : lows.length,
  );
  return { styles, styleOf: (/** @type {number} */ node) => steps[node] };
}

/**
 * The commonest values, and one colour for all the others.
 * @param {(node: number) => number} codeOf
 * @param {(code: number) => string} textOf
 */
function byCategory(codeOf, textOf) {
  const counts = tally(everyone.map(codeOf));
  const common = counts.filter(([code]) => code).slice(0, MOST_CATEGORIES);
  const ranks = new Map(common.map(([code], rank) => [code, rank]));
  const styles = common.map(([code], rank) => ({ ...styleOfCluster(rank), text: textOf(code) }));
  if (common.length < counts.length) styles.push({ ...NO_VALUE, text: "other or empty" });
  return { styles, styleOf: (/** @type {number} */ node) => ranks.get(codeOf(node)) ?? ranks.size };
}
