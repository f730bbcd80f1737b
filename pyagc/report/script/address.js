// What is selected. It lives in the address, so that back, forward and a copied link all work.

import { data, nodeOfId } from "./data.js";
import { tree } from "./tree.js";

/** @typedef {import("./types").Place} Place */

export const BY_CLUSTER = "cluster";

/** @type {Place} */
export const place = {
  level: data.level,
  node: null,
  cluster: null,
  other: null,
  color: BY_CLUSTER,
};

/** Read the address. What it names but the page does not have is left out. */
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const asked = Number(given.get("level") ?? data.level);
  const level = data.levels[asked] ? asked : data.level;
  const cluster = (/** @type {string} */ key) => {
    const number = Number(given.get(key) ?? Number.NaN);
    return tree.clusters[level].has(number) ? number : null;
  };
  place.level = level;
  place.node = nodeOfId.get(given.get("node") ?? "") ?? null;
  place.cluster = cluster("cluster");
  place.other =
    place.cluster === null || cluster("with") === place.cluster ? null : cluster("with");
  place.color = given.get("color") ?? BY_CLUSTER;
}

/** @param {Partial<Place>} wanted The level and the colours stay, unless it has others. */
export function addressOf(wanted) {
  const to = { ...place, node: null, cluster: null, other: null, ...wanted };
  const parts = new URLSearchParams();
  if (to.node !== null) parts.set("node", data.ids[to.node]);
  if (to.cluster !== null) parts.set("cluster", `${to.cluster}`);
  if (to.other !== null) parts.set("with", `${to.other}`);
  if (to.level !== data.level) parts.set("level", `${to.level}`);
  if (to.color !== BY_CLUSTER) parts.set("color", to.color);
  return `#${parts}`;
}

/** @param {string} address */
export function visit(address) {
  location.hash = address;
  announce();
}

/** @param {Partial<Place>} wanted */
export function go(wanted) {
  visit(addressOf(wanted));
}

/** Tell the page that the selection or the clusters have changed. */
export function announce() {
  readAddress();
  document.dispatchEvent(new Event("explore"));
}
