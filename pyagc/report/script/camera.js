// Which part of the map is in view. Nodes lie from 0 to 1, and the screen is in CSS pixels.

import { everyone, xs, ys } from "./data.js";

const MARGIN = 0.92;
const MOST_ZOOM = 400;
const OUTLIERS = 0.01; // Of a cluster, so many at each side may stay out of its frame.

/**
 * @param {number[]} nodes
 * @param {number} spared
 */
function boundsOf(nodes, spared) {
  const skipped = Math.floor(spared * nodes.length);
  const [across, down] = [xs, ys].map((all) => Float32Array.from(nodes, (n) => all[n]).sort());
  const last = nodes.length - 1 - skipped;
  return { left: across[skipped], right: across[last], top: down[skipped], bottom: down[last] };
}

class Camera {
  width = 1;
  height = 1;
  x = 0.5;
  y = 0.5;
  /** 1 shows all nodes. */
  zoom = 1;
  whole = boundsOf(everyone, 0);

  /** @param {import("./types").Box} box The pixels to a unit at which it fills the view. */
  scaleFor({ left, right, top, bottom }) {
    const tiny = 1 / MOST_ZOOM;
    return (
      MARGIN * Math.min(this.width / (right - left + tiny), this.height / (bottom - top + tiny))
    );
  }

  get scale() {
    return this.zoom * this.scaleFor(this.whole);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  toScreen(x, y) {
    const { scale } = this;
    return [this.width / 2 + (x - this.x) * scale, this.height / 2 + (y - this.y) * scale];
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    const { scale, whole } = this;
    this.x = Math.min(Math.max(this.x - right / scale, whole.left), whole.right);
    this.y = Math.min(Math.max(this.y - down / scale, whole.top), whole.bottom);
  }

  /** @param {number} factor The point of the screen that is named stays where it is. */
  zoomBy(factor, left = this.width / 2, top = this.height / 2) {
    const before = this.zoom;
    this.zoom = Math.min(Math.max(before * factor, 1), MOST_ZOOM);
    const shift = 1 - this.zoom / before;
    this.pan((left - this.width / 2) * shift, (top - this.height / 2) * shift);
  }

  /** @param {number[]} [nodes] Show these, or all. */
  frame(nodes, mostZoom = MOST_ZOOM) {
    const box = nodes ? boundsOf(nodes, OUTLIERS) : this.whole;
    this.x = (box.left + box.right) / 2;
    this.y = (box.top + box.bottom) / 2;
    this.zoom = Math.min(Math.max(this.scaleFor(box) / this.scaleFor(this.whole), 1), mostZoom);
  }
}

export const camera = new Camera();
