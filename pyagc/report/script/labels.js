// Names on the map. None collide; as one zooms in, finer clusters and then nodes take over.

import { place } from "./address.js";
import { anchorsOf } from "./anchors.js";
import { camera } from "./camera.js";
import { marker, styleOfCluster } from "./colors.js";
import { degrees, nodeCount, nodeName, nodeText, xs, ys } from "./data.js";
import { byId, fill, h, shorten } from "./dom.js";
import { tree } from "./tree.js";

/** @typedef {import("./types").Box & {wanted: Partial<import("./types").Place>}} Label */

const ZOOM_A_LEVEL = 2.2;
const FEW_NODES = 220; // In view, from which nodes are named.
const MOST_COVERED = { cluster: 0.15, node: 0.3 }; // Of the map.
const LINE = 20;
const SMALL = 56; // A cluster that is lower than this has its name above it, not on it.
const NARROW = 560;
const FONTS = { cluster: "600 12px system-ui, sans-serif", node: "11px system-ui, sans-serif" };
const PADDING = { cluster: 28, node: 6 };

const ruler = /** @type {CanvasRenderingContext2D} */ (h("canvas").getContext("2d"));
/** @type {Label[]} */
let placed = [];
let covered = 0;

/**
 * @param {number} left
 * @param {number} top
 */
export function labelAt(left, top) {
  return placed.find((b) => b.left <= left && left <= b.right && b.top <= top && top <= b.bottom);
}

/**
 * @param {"cluster" | "node"} kind
 * @param {string} text
 * @param {number} anchor
 * @param {number[]} shifts How far below the node the middle of the label may be.
 * @param {Label["wanted"]} wanted
 */
function tryLabel(kind, text, anchor, shifts, wanted) {
  const [x, y] = camera.toScreen(xs[anchor], ys[anchor]);
  const isInView = x >= 0 && y >= 0 && x <= camera.width && y <= camera.height;
  if (!isInView || covered > MOST_COVERED[kind] * camera.width * camera.height) return null;
  ruler.font = FONTS[kind];
  const width = Math.ceil(ruler.measureText(text).width) + PADDING[kind];
  const left = Math.max(Math.min(x - width / 2, camera.width - width), 0);
  for (const shift of shifts) {
    const top = Math.max(Math.min(y + shift - LINE / 2, camera.height - LINE), 0);
    const box = { left, top, right: left + width, bottom: top + LINE, wanted };
    const collides = (/** @type {Label} */ other) =>
      other.left < box.right && left < other.right && other.top < box.bottom && top < other.bottom;
    if (placed.some(collides)) continue;
    placed.push(box);
    covered += width * LINE;
    const style = `left:${left}px;top:${top}px;width:${width}px;font:${FONTS[kind]}`;
    return h("span", { class: kind, style }, text);
  }
  return null;
}

/** @param {number} level */
function clusterLabels(level) {
  const longest = camera.width < NARROW ? 18 : 30;
  const focus = place.cluster === null ? null : [place.cluster, place.other];
  const anchors = [...anchorsOf(level)].filter(
    ([, { node }]) => !focus || focus.includes(tree.clusterOf(place.level, node)),
  );
  return anchors.map(([number, { node, rise }]) => {
    const text = `${number} ${shorten(tree.get(level, number).name, longest)}`;
    const above = rise * camera.scale + LINE;
    const shifts = above < SMALL ? [-above, above, 0] : [0, -LINE, LINE];
    const label = tryLabel("cluster", text, node, shifts, { level, cluster: number });
    label?.prepend(marker(styleOfCluster(number)));
    return label;
  });
}

/**
 * @param {number} node
 * @param {number} radius
 */
function nodeLabel(node, radius) {
  const name = nodeName(node);
  const text = shorten((/^\d+$/.test(name) && nodeText(node)) || name, 28);
  const away = radius + LINE / 2;
  return tryLabel("node", text, node, [away, -away], { node });
}

/**
 * @param {number[]} inView The nodes in view that are not dimmed, from the chosen one.
 * @param {number} radius
 */
export function drawLabels(inView, radius) {
  [placed, covered] = [[], 0];
  const depth = Math.floor(Math.log(camera.zoom) / Math.log(ZOOM_A_LEVEL));
  const isClose = inView.length <= FEW_NODES && (depth > 0 || nodeCount <= FEW_NODES);
  const labels = place.node === null ? [] : [nodeLabel(place.node, 2 * radius)];
  const showsClusters = place.node === null && !(isClose && place.level + depth > tree.finest);
  if (showsClusters) labels.push(...clusterLabels(Math.min(place.level + depth, tree.finest)));
  if (isClose || place.node !== null) {
    const others = inView.filter((node) => node !== place.node).slice(0, FEW_NODES);
    others.sort((a, b) => degrees[b] - degrees[a]);
    labels.push(...others.map((node) => nodeLabel(node, radius)));
  }
  fill(byId("labels"), labels);
}
