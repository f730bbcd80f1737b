// The clusters at every level, with a preview of edits. The rules are those of
// pyagc/partition/editing, and a test holds the two to the same result.
//
// An atom is a cluster of the finest level as the page was written. No edit cuts one, so a node's
// atom and each atom's cluster say everything, also of the nodes that a sample leaves out.

import { data, everyone, nodeOfId, unpack } from "./data.js";

/** @typedef {import("./types").Cluster} Cluster */
/** @typedef {import("./types").Edit} Edit */

const firstAtoms = unpack(data.atoms);

class Tree {
  constructor() {
    this.finest = data.levels.length - 1;
    this.atoms = firstAtoms.slice();
    this.atomSizes = [...data.atomSizes];
    this.owners = data.levels.map((level) => [...level.owners]);
    this.next = data.levels.map((level) => level.next);
    /** @type {Map<number, Cluster>[]} */
    this.clusters = data.levels.map(
      (level) =>
        new Map(level.clusters.map((each) => [each.number, { ...each, size: 0, described: each }])),
    );
    this.count();
  }

  /** @param {Edit[]} edits Replaces all earlier ones. */
  replay(edits) {
    Object.assign(this, new Tree());
    for (const edit of edits) {
      if (edit.op === "rename") this.rename(edit.level, edit.names);
      if (edit.op === "merge") this.merge(edit.level, edit.clusters);
      if (edit.op === "split") this.split(edit.level, edit.cluster, edit.parts);
      if (edit.op === "move") this.move(edit.nodes, edit.within);
      this.count();
    }
  }

  /**
   * @param {number} level
   * @param {number} node
   */
  clusterOf(level, node) {
    return this.owners[level][this.atoms[node]];
  }

  /**
   * @param {number} level
   * @param {number} number
   */
  get(level, number) {
    return /** @type {Cluster} */ (this.clusters[level].get(number));
  }

  /** @param {number} level */
  largestFirst(level) {
    return [...this.clusters[level].values()].sort(
      (a, b) => b.size - a.size || a.number - b.number,
    );
  }

  /**
   * @param {number} level
   * @param {number} number
   */
  members(level, number) {
    return everyone.filter((node) => this.clusterOf(level, node) === number);
  }

  /**
   * The clusters of the level `other` that share nodes with one of `level`, from the largest.
   * @param {number} level
   * @param {number} number
   * @param {number} other
   */
  kin(level, number, other) {
    if (other < 0 || other > this.finest) return [];
    const isInside = (/** @type {number} */ atom) =>
      this.atomSizes[atom] > 0 && this.owners[level][atom] === number;
    const found = new Set(this.owners[other].filter((_, atom) => isInside(atom)));
    return this.largestFirst(other).filter((cluster) => found.has(cluster.number));
  }

  /**
   * The weight of the edges from each cluster to each other, from the heaviest.
   * @param {number} level
   * @returns {Map<number, [number, number][]>}
   */
  links(level) {
    const sums = new Map([...this.clusters[level].keys()].map((number) => [number, new Map()]));
    for (const [first, second, weight] of data.links) {
      const ends = [this.owners[level][first], this.owners[level][second]];
      if (ends[0] === ends[1] || !ends.every((end) => sums.has(end))) continue;
      for (const [from, to] of [ends, [ends[1], ends[0]]]) {
        sums.get(from)?.set(to, (sums.get(from)?.get(to) ?? 0) + weight);
      }
    }
    return new Map([...sums].map(([from, to]) => [from, [...to].sort((a, b) => b[1] - a[1])]));
  }

  /** @param {number} node */
  wasMoved(node) {
    return this.atoms[node] !== firstAtoms[node];
  }

  /** Work out the sizes, and drop the clusters that are empty. */
  count() {
    this.clusters.forEach((clusters, level) => {
      for (const cluster of clusters.values()) cluster.size = 0;
      this.atomSizes.forEach((size, atom) => {
        if (size) this.get(level, this.owners[level][atom]).size += size;
      });
      for (const cluster of clusters.values()) if (!cluster.size) clusters.delete(cluster.number);
    });
  }

  /**
   * @param {number} level
   * @param {Record<string, string>} names
   */
  rename(level, names) {
    for (const [number, name] of Object.entries(names)) {
      Object.assign(this.get(level, Number(number)), { name, given: true });
    }
  }

  /**
   * @param {number} level
   * @param {number[]} numbers
   */
  merge(level, numbers) {
    const parts = numbers.map((number) => this.get(level, number));
    const given = parts.find((part) => part.given);
    const name = given?.name ?? parts.map((part) => part.name).join(" + ");
    Object.assign(parts[0], { name, given: Boolean(given), described: null });
    this.owners[level] = this.owners[level].map((c) => (numbers.includes(c) ? numbers[0] : c));
    for (let coarser = level - 1; coarser >= 0; coarser--) this.nest(coarser);
  }

  /** @param {number} level Each cluster of the next finer level goes to where most of it is. */
  nest(level) {
    const finer = this.owners[level + 1];
    const shares = new Map(finer.map((child) => [child, new Map()]));
    this.owners[level].forEach((parent, atom) => {
      const own = shares.get(finer[atom]);
      own?.set(parent, (own.get(parent) ?? 0) + this.atomSizes[atom]);
    });
    const homes = new Map(
      [...shares].map(([child, own]) => [
        child,
        [...own].sort((a, b) => b[1] - a[1] || a[0] - b[0]),
      ]),
    );
    this.owners[level] = finer.map((child) => homes.get(child)?.[0][0]);
  }

  /**
   * @param {number} level
   * @param {number} number
   * @param {number[]} parts The number of each child, from the largest.
   */
  split(level, number, parts) {
    const whole = this.get(level, number);
    this.kin(level, number, level + 1).forEach((child, place) => {
      const name =
        place === 0 && whole.given ? { name: whole.name, given: true } : { given: false };
      this.clusters[level].set(parts[place], { ...child, ...name, number: parts[place] });
      this.owners[level + 1].forEach((owner, atom) => {
        if (owner === child.number) this.owners[level][atom] = parts[place];
      });
    });
    this.next[level] += parts.length - 1;
  }

  /**
   * @param {(string | number)[]} ids
   * @param {number} within A cluster of the finest level.
   */
  move(ids, within) {
    const owners = this.owners[this.finest];
    const atom = owners.findIndex((owner, at) => owner === within && this.atomSizes[at] > 0);
    for (const id of ids) {
      const node = /** @type {number} */ (nodeOfId.get(`${id}`));
      this.atomSizes[this.atoms[node]] -= 1;
      this.atomSizes[atom] += 1;
      this.atoms[node] = atom;
    }
  }
}

export const tree = new Tree();
