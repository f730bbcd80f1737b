// Where each cluster is on the map: at a member in its densest part, not at a mean that may be empty.

import { everyone, xs, ys } from "./data.js";
import { tree } from "./tree.js";

const SAMPLE = 80;

/** @param {number[]} members */
function middleOf(members) {
  const step = Math.ceil(members.length / SAMPLE);
  const some = members.filter((_, at) => at % step === 0);
  const remoteness = some.map((node) =>
    some.reduce((sum, n) => sum + Math.sqrt(Math.hypot(xs[n] - xs[node], ys[n] - ys[node])), 0),
  );
  const node = some[remoteness.indexOf(Math.min(...remoteness))];
  const heights = some.map((n) => ys[n]).sort((a, b) => a - b);
  return { node, rise: ys[node] - heights[Math.floor(heights.length / 10)] };
}

/** @type {WeakMap<object, Map<number, {node: number, rise: number}>>} */
const anchorsByState = new WeakMap();

/**
 * For each cluster, from the largest: that member, and how far the cluster reaches above it.
 * @param {number} level
 */
export function anchorsOf(level) {
  const known = anchorsByState.get(tree.clusters[level]);
  if (known) return known;
  /** @type {Map<number, number[]>} */
  const members = new Map(tree.largestFirst(level).map(({ number }) => [number, []]));
  for (const node of everyone) members.get(tree.clusterOf(level, node))?.push(node);
  const drawn = [...members].filter(([, nodes]) => nodes.length);
  const anchors = new Map(drawn.map(([number, nodes]) => [number, middleOf(nodes)]));
  anchorsByState.set(tree.clusters[level], anchors);
  return anchors;
}
