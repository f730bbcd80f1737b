// One cluster: its traits, its family, its links and its members.

import { go, place } from "./address.js";
import { marker, styleOfCluster } from "./colors.js";
import { allColumns, data, everyone, neighborsOf, overlap } from "./data.js";
import { counted, figures, h, list, note, percent, section, tally, thousands } from "./dom.js";
import { canEdit, mergeClusters, renameCluster, splitCluster } from "./edits.js";
import { clusterLink, nodeLink, withCluster } from "./links.js";
import { showsOverlap } from "./map.js";
import { memberTable } from "./members.js";
import { drawTraits } from "./traits.js";
import { tree } from "./tree.js";

/** @typedef {import("./types").Cluster} Cluster */

const FEW_LINKS = 4;
const BRIDGES = 3;

/** @param {number} weight */
export function linkWeight(weight) {
  return data.weighted ? `weight ${Number(weight.toPrecision(3))}` : counted(weight, "edge");
}

/**
 * The members with most edges into another cluster.
 * @param {number[]} members
 * @param {number} other
 */
export function bridges(members, other) {
  const isAcross = (/** @type {number} */ node) => tree.clusterOf(place.level, node) === other;
  const counts = members.map((node) => [node, neighborsOf(node).filter(isAcross).length]);
  const best = counts.filter(([, count]) => count).sort((a, b) => b[1] - a[1]);
  const links = best.slice(0, BRIDGES).map(([node]) => nodeLink(node, false));
  return links.length ? h("div", { class: "bridges" }, h("small", {}, "through"), links) : null;
}

/** @param {Cluster} cluster */
export function clusterFigures({ size, described }) {
  const isDoubtful = described !== null && described.stability < data.doubtful;
  return figures([
    [thousands(size), `${size === 1 ? "node" : "nodes"} (${percent(size / data.total)})`],
    [described?.stability.toFixed(2) ?? null, isDoubtful ? "stability: doubtful" : "stability"],
  ]);
}

/**
 * @param {Cluster} cluster
 * @param {number[]} members
 */
function clusterTraits({ described }, members) {
  if (!described) return note("Its traits are worked out when the edits are applied.");
  if (!described.traits)
    return note("Only the largest clusters have traits here: see summary.csv.");
  return [
    described.leftovers &&
      note("These are leftovers, which neither traits nor edges hold together."),
    drawTraits(described.traits, members) ?? note("No attribute sets it apart."),
  ];
}

/** @param {number[]} members */
function typesIn(members) {
  const column = allColumns.get("node_type");
  const counts = tally(column ? members.map((node) => column.cell(node)) : []);
  const parts = counts.map(([type, count]) => `${thousands(count)} of ${type}`);
  return parts.length > 0 && h("p", {}, `By type: ${parts.join(", ")}.`);
}

/** @param {number} number The nodes that belong to it too, beside their main cluster. */
function guestsOf(number) {
  const isGuest = (/** @type {number} */ node) =>
    overlap?.clustersOf(node).includes(number) && tree.clusterOf(place.level, node) !== number;
  return showsOverlap() ? everyone.filter(isGuest) : [];
}

/**
 * @param {Cluster} cluster
 * @param {number} children
 */
function corrections({ number, name }, children) {
  const field = h("input", { value: name, "aria-label": "Name", required: true });
  field.addEventListener("input", () => field.setCustomValidity(""));
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    field.setCustomValidity(renameCluster(number, field.value));
    field.reportValidity();
  };
  const merge = { Merge: (/** @type {number} */ other) => mergeClusters([number, other]) };
  const split = h(
    "button",
    { click: () => splitCluster(number) },
    `Split into its ${children} parts`,
  );
  return [
    h("form", { class: "action", submit }, field, h("button", {}, "Rename")),
    withCluster("Merge with", number, merge),
    children > 1 && h("div", { class: "action" }, split),
  ];
}

/** @param {number} number */
export function clusterPanel(number) {
  const { level } = place;
  const cluster = tree.get(level, number);
  const members = tree.members(level, number);
  const [parents, children] = [level - 1, level + 1].map((other) => tree.kin(level, number, other));
  const links = tree.links(level).get(number) ?? [];
  const guests = guestsOf(number);
  const typical = cluster.described?.typical?.filter((n) => tree.clusterOf(level, n) === number);
  const kinAt = (/** @type {number} */ at) => (/** @type {Cluster} */ each) =>
    clusterLink(each.number, thousands(each.size), at);
  const link = (/** @type {number[]} */ [other, weight]) => [
    clusterLink(other, linkWeight(weight)),
    bridges(members, other),
  ];
  const compare = { Compare: (/** @type {number} */ other) => go({ cluster: number, other }) };
  return [
    h("h2", { tabindex: -1 }, marker(styleOfCluster(number)), `${number} ${cluster.name}`),
    clusterFigures(cluster),
    typesIn(members),
    section("What sets it apart", clusterTraits(cluster, members)),
    section("Typical members", list(typical ?? [], nodeLink, 5)),
    section("Part of", list(parents, kinAt(level - 1), 1)),
    section("Its parts", children.length > 1 && list(children, kinAt(level + 1), 6)),
    section("Links to", list(links, link, FEW_LINKS)),
    section("Compare with", withCluster("Compare with", number, compare, links[0]?.[0])),
    canEdit && section("Correct it", corrections(cluster, children.length)),
    section("Members", memberTable(number, members)),
    section(`Also members (${thousands(guests.length)})`, list(guests, nodeLink, 5)),
  ];
}
