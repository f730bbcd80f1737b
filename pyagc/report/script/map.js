// The map: edges, then nodes, then names.

import { place } from "./address.js";
import { anchorsOf } from "./anchors.js";
import { camera } from "./camera.js";
import { coloring, marker } from "./colors.js";
import { data, everyone, neighborsOf, nodeCount, overlap, similarTo, xs, ys } from "./data.js";
import { byId, fill, h, shorten } from "./dom.js";
import { stamper } from "./dots.js";
import { edits } from "./edits.js";
import { drawLabels } from "./labels.js";
import { tree } from "./tree.js";

const FEW_EDGES = 12_000; // Counted from both ends. Up to so many, all are drawn.
const LINKS_A_CLUSTER = 2;
const MOST_LINKS = 120;
const DIMMED = 0.18;
const MOST_DENSITY = 2;

export const canvas = /** @type {HTMLCanvasElement} */ (byId("map"));
const pen = /** @type {CanvasRenderingContext2D} */ (
  canvas.getContext("2d", { willReadFrequently: true })
);
const edgeEnds = everyone.reduce((sum, node) => sum + neighborsOf(node).length, 0);

/** What does not change with the view. */
let scene = {
  styles: coloring().styles,
  styleOf: new Int32Array(),
  isLit: new Uint8Array(),
  links: /** @type {number[][]} */ ([]),
};
let isAsked = false;

/** Whether the memberships still fit the clusters on show. */
export function showsOverlap() {
  return overlap !== null && place.level === data.level && !edits.length;
}

/** The nodes that the selection is about, or null for all. */
export function chosenNodes() {
  const { node, cluster, other, level } = place;
  if (node !== null) return [node, ...(neighborsOf(node).length ? neighborsOf : similarTo)(node)];
  if (cluster === null) return null;
  const isIn = (/** @type {number} */ number) => number === cluster || number === other;
  const isGuest = (/** @type {number} */ n) => showsOverlap() && overlap?.clustersOf(n).some(isIn);
  return everyone.filter((n) => isIn(tree.clusterOf(level, n)) || isGuest(n));
}

/** The heaviest links between clusters: two nodes to draw each between, and its share. */
function clusterLinks() {
  const anchors = anchorsOf(place.level);
  const found = new Map();
  for (const [from, others] of tree.links(place.level)) {
    if (place.cluster !== null && from !== place.cluster) continue;
    for (const [to, weight] of others.slice(
      0,
      LINKS_A_CLUSTER * (place.cluster === null ? 1 : 3),
    )) {
      const ends = [Math.min(from, to), Math.max(from, to)];
      found.set(`${ends}`, [...ends.map((end) => anchors.get(end)?.node), weight]);
    }
  }
  const heaviest = [...found.values()].sort((a, b) => b[2] - a[2]).slice(0, MOST_LINKS);
  return heaviest.map(([from, to, weight]) => [from, to, weight / heaviest[0][2]]);
}

/** Take in a new selection, colouring or edit. */
export function refreshMap() {
  const { styles, styleOf } = coloring();
  const chosen = chosenNodes();
  const isLit = new Uint8Array(nodeCount).fill(chosen ? 0 : 1);
  for (const node of chosen ?? []) isLit[node] = 1;
  const links = place.node === null ? clusterLinks() : [];
  scene = { styles, styleOf: Int32Array.from(everyone, styleOf), isLit, links };
  const keys = styles.filter((style) => style.text !== undefined);
  fill(
    byId("legend"),
    keys.map((style) => h("li", {}, marker(style), shorten(style.text ?? "", 30))),
  );
  drawMap();
}

/** Draw with the next frame, however often this is asked until then. */
export function drawSoon() {
  if (!isAsked) requestAnimationFrame(drawMap);
  isAsked = true;
}

/** The radius of a dot, which follows the room that each node has. */
export function dotRadius() {
  const room = Math.sqrt((camera.width * camera.height) / nodeCount);
  return Math.min(Math.max(0.15 * room * camera.zoom ** 0.7, 0.9), 6);
}

/**
 * @param {Iterable<number>} nodes
 * @param {number} opacity
 */
function drawEdges(nodes, opacity, once = false) {
  pen.globalAlpha = opacity;
  pen.lineWidth = 1 / (canvas.width / camera.width);
  pen.beginPath();
  for (const node of nodes) {
    const [x, y] = camera.toScreen(xs[node], ys[node]);
    for (const other of neighborsOf(node)) {
      if (once && other < node) continue;
      const [toX, toY] = camera.toScreen(xs[other], ys[other]);
      pen.moveTo(x, y);
      pen.lineTo(toX, toY);
    }
  }
  pen.stroke();
}

function drawLinks() {
  pen.globalAlpha = 0.13;
  pen.lineCap = "round";
  for (const [from, to, share] of scene.links) {
    const [x, y] = camera.toScreen(xs[from], ys[from]);
    const [toX, toY] = camera.toScreen(xs[to], ys[to]);
    pen.lineWidth = 1 + 7 * share;
    pen.beginPath();
    pen.moveTo(x, y);
    pen.quadraticCurveTo((x + toX) / 2 + (toY - y) / 8, (y + toY) / 2 - (toX - x) / 8, toX, toY);
    pen.stroke();
  }
  pen.lineCap = "butt";
}

/**
 * @param {number} density Pixels to a CSS pixel.
 * @returns {number[]} The nodes in view that are not dimmed.
 */
function drawNodes(density) {
  const image = pen.getImageData(0, 0, canvas.width, canvas.height);
  const [left, top] = camera.toScreen(0, 0).map((value) => value * density);
  const scale = camera.scale * density;
  const radius = dotRadius();
  const inView = [];
  for (const isLit of [0, 1]) {
    const size = isLit && place.node !== null ? Math.max(radius, 3.5) : radius;
    const stamp = stamper(image, scene.styles, size * density, isLit ? 0.92 : DIMMED);
    for (let node = 0; node < nodeCount; node++) {
      if (scene.isLit[node] !== isLit) continue;
      const x = left + xs[node] * scale;
      const y = top + ys[node] * scale;
      if (x < 0 || y < 0 || x > image.width || y > image.height) continue;
      stamp(x, y, scene.styleOf[node]);
      if (isLit) inView.push(node);
    }
  }
  pen.putImageData(image, 0, 0);
  return inView;
}

export function drawMap() {
  isAsked = false;
  const density = Math.min(devicePixelRatio, MOST_DENSITY);
  camera.width = Math.max(canvas.clientWidth, 1);
  camera.height = Math.max(canvas.clientHeight, 1);
  const [width, height] = [camera.width, camera.height].map((side) => Math.ceil(side * density));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const look = getComputedStyle(canvas);
  pen.setTransform(density, 0, 0, density, 0, 0);
  Object.assign(pen, { globalAlpha: 1, fillStyle: look.backgroundColor, strokeStyle: look.color });
  pen.fillRect(0, 0, width, height);
  const opacity = Math.min(4 / Math.sqrt(edgeEnds), 0.25) / (place.node === null ? 1 : 3);
  if (edgeEnds <= FEW_EDGES) drawEdges(everyone, opacity, true);
  drawLinks();
  if (place.node !== null) drawEdges([place.node], 0.55);
  const inView = drawNodes(density);
  if (place.node !== null) {
    const [x, y] = camera.toScreen(xs[place.node], ys[place.node]);
    Object.assign(pen, { globalAlpha: 1, lineWidth: 2 });
    pen.beginPath();
    pen.arc(x, y, Math.max(dotRadius(), 3.5) + 4, 0, 2 * Math.PI);
    pen.stroke();
  }
  drawLabels(inView, Math.max(dotRadius(), 3));
}
