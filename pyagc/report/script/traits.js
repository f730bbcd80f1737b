// What sets a cluster apart, drawn against the whole graph; and which nodes have such a trait.

import { allColumns, everyone } from "./data.js";
import { h, shorten } from "./dom.js";

/** @typedef {import("./types").Trait} Trait */

const BINS = 12;
const MOST_OPEN = 0.05;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;
const SIDES = /** @type {Record<string, string>} */ ({ high: "high", low: "low", mid: "middling" });

/** @param {Trait} trait */
export function traitTitle(trait) {
  const isShare = trait.measure === "share";
  const value = isShare ? trait.kind !== "present" && trait.value : SIDES[trait.value];
  return [h("small", {}, shorten(trait.column, 40)), " ", value && h("b", {}, shorten(value, 60))];
}

/** @param {string} value A word counts with its English plural, as in the description. */
function phraseOf(value) {
  const gap = "[^\\p{L}\\p{N}]";
  const words = value.split(" ").map((word) => word.replace(/[^\p{L}\p{N}\p{M}]/gu, "."));
  if (UNSPACED.test(value)) return new RegExp(words.join(`${gap}*`), "iu");
  const stems = words.map((word) => `${word.replace(/(?<=...)s$/, "")}(e?s)?`);
  return new RegExp(`(^|${gap})${stems.join(`${gap}+`)}($|${gap})`, "iu");
}

/**
 * Whether a cell has a word, a tag or a value; or null if the page has no such cells.
 * @param {Trait} trait
 * @returns {((cell: string) => boolean) | null}
 */
function testOf({ source, kind, value, column: name }) {
  const column = allColumns.get(source ?? "");
  if (!column) return null;
  if (kind === "text") {
    const phrase = phraseOf(value);
    return (cell) => phrase.test(cell);
  }
  if (column.kind === "tags") {
    const tag = kind === "present" ? name : value;
    return (cell) => `; ${cell}; `.includes(`; ${tag}; `);
  }
  if (kind === "present") return (cell) => !["", "0", "no"].includes(cell);
  return (cell) => cell === value;
}

/**
 * The share of the filled cells that have a trait; or null if cut cells leave that open.
 * @param {Trait} trait
 * @param {number[]} nodes
 */
export function shareOf(trait, nodes) {
  const [test, column] = [testOf(trait), allColumns.get(trait.source ?? "")];
  if (!test || !column) return null;
  const all = nodes.map((node) => column.cell(node));
  const cells = trait.kind === "present" ? all : all.filter(Boolean);
  const open = cells.filter((cell) => cell.endsWith("…") && !test(cell));
  if (open.length > MOST_OPEN * cells.length) return null;
  return cells.filter(test).length / (cells.length || 1);
}

/**
 * Whether a node shows the trait. A high or low number does if it is nearer to the cluster's than
 * to all nodes'.
 * @param {Trait} trait
 * @param {number} node
 */
export function showsTrait(trait, node) {
  const column = allColumns.get(trait.source ?? "");
  if (!column) return false;
  if (trait.measure === "share") return testOf(trait)?.(column.cell(node)) ?? false;
  const own = column.number(node);
  return trait.value !== "mid" && Math.abs(own - trait.inside) < Math.abs(own - trait.overall);
}

/**
 * @param {number} share
 * @param {number} [overall] Marked by a tick.
 */
export function bar(share, overall) {
  const tick = overall !== undefined && h("u", { style: `left:${100 * overall}%` });
  return h("span", { class: "bar" }, h("i", { style: `width:${100 * share}%` }), tick);
}

/**
 * Where the members lie among all nodes, in bins that hold equally many of those.
 * @param {Trait} trait
 * @param {number[]} members
 */
function spreadOf(trait, members) {
  const codes = allColumns.get(trait.source ?? "")?.codes;
  if (!codes) return trait.value === "mid" ? "" : trait.value === "high" ? "▲" : "▼";
  const ordered = everyone.filter((node) => codes[node]).sort((a, b) => codes[a] - codes[b]);
  const sizes = new Map();
  for (const node of members) sizes.set(codes[node], (sizes.get(codes[node]) ?? 0) + 1);
  const all = new Map();
  for (const node of ordered) all.set(codes[node], (all.get(codes[node]) ?? 0) + 1);
  const counts = new Array(BINS).fill(0);
  ordered.forEach((node, rank) => {
    const share = (sizes.get(codes[node]) ?? 0) / all.get(codes[node]);
    counts[Math.floor((BINS * rank) / ordered.length)] += share;
  });
  const most = Math.max(...counts) || 1;
  const even = counts.reduce((sum, count) => sum + count) / BINS;
  const bins = counts.map((count) => h("i", { style: `height:${(100 * count) / most}%` }));
  const level = h("u", { style: `bottom:${(100 * even) / most}%` });
  return h("span", { class: "bins", title: "From the lowest nodes to the highest" }, bins, level);
}

/**
 * @param {string[]} header
 * @param {import("./dom.js").Child[][][]} rows Each a title and then its cells.
 */
export function traitTable(header, rows) {
  if (!rows.length) return null;
  const head = h("tr", {}, h("td"), ...header.map((text) => h("th", { scope: "col" }, text)));
  const lines = rows.map(([title, ...cells]) =>
    h("tr", {}, h("th", { scope: "row" }, title), ...cells.map((cell) => h("td", {}, cell))),
  );
  return h("table", { class: "traits" }, h("thead", {}, head), h("tbody", {}, lines));
}

/**
 * @param {Trait[]} traits
 * @param {number[]} members
 */
export function drawTraits(traits, members) {
  const rows = traits.map((trait) => [
    traitTitle(trait),
    [trait.measure === "share" ? bar(trait.inside, trait.overall) : spreadOf(trait, members)],
    [trait.figures[0]],
    [h("small", {}, trait.figures[1])],
  ]);
  return traitTable(["", "here", "all"], rows);
}
