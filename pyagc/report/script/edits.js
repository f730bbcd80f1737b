// The edits made in the page: a list that `pyagc edit RUN --from edits.json` applies.

import { announce, go, place } from "./address.js";
import { data, xs, ys } from "./data.js";
import { byId, counted } from "./dom.js";
import { download } from "./files.js";
import { tree } from "./tree.js";

/** @type {import("./types").Edit[]} */
export const edits = [];
export const canEdit = data.earlierEdits !== null;
let downloaded = "[]";

function hasUnsaved() {
  return edits.length > 0 && JSON.stringify(edits) !== downloaded;
}

function showEdits() {
  const levels = new Set(edits.map((edit) => edit.level));
  const [first] = levels;
  const flag = levels.size === 1 && first !== data.level ? ` --level ${first}` : "";
  byId("edits").hidden = !edits.length;
  byId("edit-count").textContent = counted(edits.length, "edit");
  byId("edit-state").textContent = hasUnsaved() ? "not downloaded yet" : "downloaded";
  byId("edit-command").textContent = `pyagc edit RUN --from edits.json${flag}`;
}

/** @param {import("./types").Edit} edit */
function make(edit) {
  edits.push(edit);
  tree.replay(edits);
  showEdits();
}

/**
 * @param {number} number
 * @param {string} typed
 * @returns {string} Why the name cannot be given, or nothing.
 */
export function renameCluster(number, typed) {
  const name = typed
    .split(/[\s\p{Cc}]+/u)
    .join(" ")
    .trim();
  const same = tree.largestFirst(place.level).find((each) => each.given && each.name === name);
  if (!name) return "Type a name.";
  if (same && same.number !== number) return `Cluster ${same.number} has that name.`;
  make({ op: "rename", level: place.level, names: { [number]: name } });
  announce();
  return "";
}

/** @param {number[]} clusters They take the number of the first. */
export function mergeClusters(clusters) {
  make({ op: "merge", level: place.level, clusters });
  go({ cluster: clusters[0] });
}

/** @param {number} cluster */
export function splitCluster(cluster) {
  const { level } = place;
  const children = tree.kin(level, cluster, level + 1);
  const parts = children.map((_, at) => (at ? tree.next[level] + at - 1 : cluster));
  make({ op: "split", level, cluster, into: "next_level", parts });
  announce();
}

/**
 * At finer levels, the nodes join the part of `to` that is nearest to them on the map.
 * @param {number[]} chosen
 * @param {number} to
 */
export function moveNodes(chosen, to) {
  const { level } = place;
  const moving = chosen.filter((node) => tree.clusterOf(level, node) !== to).sort((a, b) => a - b);
  if (!moving.length) return;
  const distance = (/** @type {number} */ node) =>
    Math.hypot(xs[node] - xs[moving[0]], ys[node] - ys[moving[0]]);
  const [nearest] = tree.members(level, to).sort((a, b) => distance(a) - distance(b));
  const within = tree.clusterOf(tree.finest, nearest);
  const nodes = moving.map((node) => (data.wholeIds ? Number(data.ids[node]) : data.ids[node]));
  make({ op: "move", level, nodes, to, within });
  announce();
}

function undoEdit() {
  edits.pop();
  tree.replay(edits);
  if (!edits.length && byId("edits").contains(document.activeElement)) byId("map").focus();
  showEdits();
  announce();
}

function downloadEdits() {
  // The run's own edits stay as text, since JavaScript would round a long id.
  const lines = [...(data.earlierEdits ?? []), ...edits.map((edit) => JSON.stringify(edit))];
  const head = `{"format": "pyagc-edits", "format_version": ${data.editsVersion}, "whole": true, "edits": [`;
  download("edits.json", "application/json", `${head}\n${lines.join(",\n")}\n]}\n`);
  downloaded = JSON.stringify(edits);
  showEdits();
}

export function setUpEdits() {
  byId("undo").addEventListener("click", undoEdit);
  byId("download-edits").addEventListener("click", downloadEdits);
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof HTMLInputElement && event.target.type !== "checkbox";
    const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
    if (isUndo && !isTyping && edits.length) undoEdit();
  });
  addEventListener("beforeunload", (event) => {
    if (hasUnsaved()) event.preventDefault();
  });
}
