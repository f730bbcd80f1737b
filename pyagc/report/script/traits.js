// What sets a cluster apart, drawn against the whole graph; and which nodes have such a trait.

import { allColumns, everyone } from "./data.js";
import { h, shorten } from "./dom.js";

/** @typedef {import("./types").Trait} Trait */

const BINS = 12;
const SIDES = /** @type {Record<string, string>} */ ({ high: "high", low: "low", mid: "middling" });

/** @param {Trait} trait */
export function traitTitle(trait) {
  const isShare = trait.measure === "share";
  const value = isShare ? trait.kind !== "present" && trait.value : SIDES[trait.value];
  return [h("small", {}, shorten(trait.column, 40)), " ", value && h("b", {}, shorten(value, 60))];
}

/**
 * Whether a node has a word, a tag or a value; or null if the page cannot tell.
 * @param {Trait} trait
 * @returns {((node: number) => boolean) | null}
 */
export function testOf({ source, kind, value, column: name, measure }) {
  const column = allColumns.get(source ?? "");
  if (!column || measure !== "share") return null;
  if (kind === "text") {
    const words = value.split(" ").map((word) => word.replace(/[^\p{L}\p{N}]/gu, "."));
    const gap = "[^\\p{L}\\p{N}]";
    const phrase = new RegExp(`(^|${gap})${words.join(`${gap}+`)}($|${gap})`, "iu");
    return (node) => phrase.test(column.cell(node));
  }
  if (column.kind === "tags") {
    const tag = kind === "present" ? name : value;
    return (node) => `; ${column.cell(node)}; `.includes(`; ${tag}; `);
  }
  if (kind === "present") return (node) => !["", "0", "no"].includes(column.cell(node));
  return (node) => column.cell(node) === value;
}

/**
 * Whether a node shows the trait. A number does if it is nearer to the cluster's than to all nodes'.
 * @param {Trait} trait
 * @param {number} node
 */
export function showsTrait(trait, node) {
  if (trait.measure === "share") return testOf(trait)?.(node) ?? false;
  const own = allColumns.get(trait.source ?? "")?.number(node) ?? Number.NaN;
  return Math.abs(own - trait.inside) < Math.abs(own - trait.overall);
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
