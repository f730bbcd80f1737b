// One node: its columns, why it is where it is, and the nodes around it.

import { place } from "./address.js";
import {
  allColumns,
  confidences,
  data,
  degrees,
  neighborsOf,
  nodeName,
  overlap,
  runnersUp,
  similarTo,
} from "./data.js";
import { counted, h, list, note, section, tally, thousands } from "./dom.js";
import { canEdit, moveNodes } from "./edits.js";
import { clusterLink, nodeLink, withCluster } from "./links.js";
import { showsOverlap } from "./map.js";
import { showsTrait, traitTable, traitTitle } from "./traits.js";
import { tree } from "./tree.js";

const BORDERLINE = 20; // Confidence, in hundredths.
const FEW_LISTED = 8;

/** @param {number} node */
function nodeColumns(node) {
  const filled = [...allColumns.values()].filter((column) => column.cell(node));
  const pairs = filled.flatMap((c) => [h("dt", {}, c.name), h("dd", {}, c.cell(node))]);
  const id = nodeName(node) !== data.ids[node] && [h("dt", {}, "id"), h("dd", {}, data.ids[node])];
  return (
    (id || pairs.length > 0) &&
    h("dl", { class: "terms", tabindex: 0, "aria-label": "Its columns" }, id, pairs)
  );
}

/**
 * The traits of a cluster that the node has too.
 * @param {number} node
 * @param {number} number
 */
function sharedTraits(node, number) {
  const traits = tree.get(place.level, number).described?.traits ?? [];
  const rows = traits
    .filter((trait) => showsTrait(trait, node))
    .map((trait) => [traitTitle(trait), [trait.figures[0]], [h("small", {}, trait.figures[1])]]);
  return traitTable([`in ${number}`, "all"], rows);
}

/**
 * @param {number} node
 * @param {number} own
 * @param {number | null} rival
 */
function reasons(node, own, rival) {
  const inCluster = (/** @type {Int32Array} */ nodes) =>
    new Map(tally([...nodes].map((other) => tree.clusterOf(place.level, other))));
  /** @type {[Int32Array, string][]} */
  const circles = [
    [neighborsOf(node), `its ${counted(neighborsOf(node).length, "neighbour")}`],
    [similarTo(node), `the ${counted(similarTo(node).length, "node")} most like it`],
  ];
  const sentences = circles
    .filter(([nodes]) => nodes.length)
    .map(([nodes, which]) => {
      const counts = inCluster(nodes);
      const there = rival === null ? "" : ` and the runner-up ${counts.get(rival) ?? "none"}`;
      return `Of ${which}, this cluster has ${counts.get(own) ?? "none"}${there}. `;
    });
  const isUnsure = confidences[place.level][node] < BORDERLINE && !tree.wasMoved(node);
  const ours = sharedTraits(node, own);
  const theirs = rival === null ? null : sharedTraits(node, rival);
  return [
    tree.wasMoved(node) && h("p", {}, "You moved it here."),
    h("p", {}, sentences, isUnsure && "It is a borderline case."),
    ours && note("It shares these traits of its cluster:"),
    ours,
    theirs && note("It shares these traits of the runner-up:"),
    theirs,
  ];
}

/** @param {number} node */
function memberships(node) {
  if (!overlap || !showsOverlap()) return null;
  const strengths = overlap.strengthsOf(node);
  const pairs = [...overlap.clustersOf(node)].map((number, at) => [number, strengths[at]]);
  pairs.sort((a, b) => b[1] - a[1]);
  const show = (/** @type {number[]} */ [number, strength]) =>
    clusterLink(number, `strength ${(strength / 100).toFixed(2)}`);
  return list(pairs, show, FEW_LISTED) ?? note("None: it is only loosely tied to the nearest.");
}

/** @param {number} node */
export function nodePanel(node) {
  const { level } = place;
  const own = tree.clusterOf(level, node);
  const next = runnersUp[level][node];
  const rival = next !== own && tree.clusters[level].has(next) ? next : null;
  const sure = tree.wasMoved(node) ? 1 : confidences[level][node] / 100;
  const neighbors = [...neighborsOf(node)];
  const cut = `The page holds ${thousands(neighbors.length)} of its ${thousands(degrees[node])}.`;
  const move = { "Move here": (/** @type {number} */ to) => moveNodes([node], to) };
  return [
    h("h2", { tabindex: -1 }, nodeName(node)),
    clusterLink(own, `confidence ${sure.toFixed(2)}`),
    rival !== null && clusterLink(rival, "runner-up"),
    section("Its clusters", memberships(node)),
    nodeColumns(node),
    section("Why it is here", reasons(node, own, rival)),
    section(
      `Neighbours (${thousands(degrees[node])})`,
      neighbors.length < degrees[node] && note(cut),
      list(neighbors, nodeLink, FEW_LISTED),
    ),
    section("Most like it", list([...similarTo(node)], nodeLink, FEW_LISTED)),
    canEdit && section("Correct it", withCluster("Move to", own, move, rival ?? own)),
  ];
}
