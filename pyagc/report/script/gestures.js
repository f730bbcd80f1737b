// The map by mouse, touch and keys.

import { go, place } from "./address.js";
import { camera } from "./camera.js";
import { nodeCount, nodeName, nodeText, xs, ys } from "./data.js";
import { byId, fill, h, shorten } from "./dom.js";
import { labelAt } from "./labels.js";
import { canvas, dotRadius, drawSoon } from "./map.js";
import { tree } from "./tree.js";

const STEP = 1.6;
const KEY_PIXELS = 60;
const DRAG_PIXELS = 5;
const WHEEL_PIXELS = 350; // Scrolling so far zooms by a factor of e.

/** @type {Map<number, number[]>} Where each finger is. */
const pointers = new Map();
let dragged = 0;
/** Whether the selection came from the map, which then stays as it is. */
export const picking = { isOnMap: false };

/** @param {MouseEvent} event */
function pointOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/**
 * @param {number[]} point
 * @param {number} reach
 */
function nodeNear([x, y], reach) {
  const [left, top] = camera.toScreen(0, 0);
  const { scale } = camera;
  let best = null;
  let least = reach ** 2;
  for (let node = 0; node < nodeCount; node++) {
    const squared = (left + xs[node] * scale - x) ** 2 + (top + ys[node] * scale - y) ** 2;
    if (squared < least) [best, least] = [node, squared];
  }
  return best;
}

/** @param {Partial<import("./types").Place>} wanted */
function pick(wanted) {
  picking.isOnMap = true;
  go(wanted);
  picking.isOnMap = false;
}

/** @param {PointerEvent} event What a click here would select. */
function targetOf(event) {
  const [x, y] = pointOf(event);
  const label = labelAt(x, y)?.wanted;
  if (label?.cluster !== undefined) return label;
  const node = nodeNear([x, y], dotRadius() + (event.pointerType === "touch" ? 16 : 6));
  return node === null ? (label ?? {}) : { node };
}

/** @param {PointerEvent} event */
function hover(event) {
  const [x, y] = pointOf(event);
  const { node = null, cluster } = targetOf(event);
  const tooltip = byId("tooltip");
  canvas.style.cursor = node === null && cluster === undefined ? "" : "pointer";
  tooltip.hidden = node === null;
  if (node === null) return;
  const { number, name } = tree.get(place.level, tree.clusterOf(place.level, node));
  const lines = [shorten(nodeText(node), 120), `Cluster ${number}: ${shorten(name, 50)}`];
  fill(
    tooltip,
    h("b", {}, shorten(nodeName(node), 60)),
    ...lines.map((line) => h("div", {}, line)),
  );
  const isLow = y + 14 + tooltip.offsetHeight > camera.height;
  tooltip.style.left = `${Math.max(Math.min(x + 12, camera.width - tooltip.offsetWidth), 0)}px`;
  tooltip.style.top = `${isLow ? y - 8 - tooltip.offsetHeight : y + 14}px`;
}

/** @param {PointerEvent} event One finger pans, and two also zoom. */
function drag(event) {
  const from = pointers.get(event.pointerId);
  if (!from) return hover(event);
  const to = pointOf(event);
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  pointers.set(event.pointerId, to);
  dragged += Math.hypot(to[0] - from[0], to[1] - from[1]);
  camera.pan((to[0] - from[0]) / pointers.size, (to[1] - from[1]) / pointers.size);
  if (other) {
    const [before, now] = [from, to].map(([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1);
    camera.zoomBy(now / before, (to[0] + other[0]) / 2, (to[1] + other[1]) / 2);
  }
  drawSoon();
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => camera.pan(KEY_PIXELS, 0),
  ArrowRight: () => camera.pan(-KEY_PIXELS, 0),
  ArrowUp: () => camera.pan(0, KEY_PIXELS),
  ArrowDown: () => camera.pan(0, -KEY_PIXELS),
  "+": () => camera.zoomBy(STEP),
  "=": () => camera.zoomBy(STEP),
  "-": () => camera.zoomBy(1 / STEP),
  0: () => camera.frame(),
  Enter: () => pick({ node: nodeNear([camera.width / 2, camera.height / 2], Infinity) }),
};

export function setUpGestures() {
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    dragged = pointers.size > 1 ? Infinity : 0;
    byId("tooltip").hidden = true;
  });
  canvas.addEventListener("pointermove", drag);
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && dragged < DRAG_PIXELS) pick(targetOf(event));
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => Object.assign(byId("tooltip"), { hidden: true }));
  canvas.addEventListener("wheel", (event) => {
    if (event.deltaY > 0 && camera.zoom === 1) return; // All is in view, so the page scrolls on.
    event.preventDefault();
    const [x, y] = pointOf(event);
    camera.zoomBy(Math.exp(-event.deltaY / WHEEL_PIXELS), x, y);
    drawSoon();
  });
  canvas.addEventListener("keydown", (event) => {
    if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS[event.key]();
    drawSoon();
  });
  for (const button of byId("zoom").querySelectorAll("button")) {
    button.addEventListener("click", () => {
      KEYS[button.value]();
      drawSoon();
    });
  }
  new ResizeObserver(drawSoon).observe(canvas);
}
