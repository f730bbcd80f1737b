// Nodes, stamped straight into pixels: without a GPU, the canvas draws 100,000 paths too slowly.

import { channels } from "./colors.js";

/** The corners of each shape, around a circle of radius 1. */
const CORNERS = /** @type {Record<string, string>} */ ({
  circle: "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0 -2 0",
  square: "M-.88 -.88H.88V.88H-.88Z",
  triangle: "M0 -1.25L1.2 .9H-1.2Z",
  diamond: "M0 -1.25L1.25 0L0 1.25L-1.25 0Z",
  wedge: "M0 1.25L1.2 -.9H-1.2Z",
});
const REACH = 1.3; // Of any shape, in radii.

/** @type {Map<string, number[][]>} */
const masks = new Map();

/**
 * Each pixel of a shape: how far right and down of the centre it is, and how much is covered.
 * @param {string} shape
 * @param {number} radius
 */
function maskOf(shape, radius) {
  const key = `${shape} ${radius}`;
  const known = masks.get(key);
  if (known) return known;
  const half = Math.ceil(REACH * radius);
  const side = 2 * half + 1;
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = /** @type {CanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  pen.setTransform(radius, 0, 0, radius, side / 2, side / 2);
  pen.fill(new Path2D(CORNERS[shape]));
  const pixels = pen.getImageData(0, 0, side, side).data;
  const mask = [];
  for (let at = 0; at < side * side; at++) {
    const cover = pixels[4 * at + 3];
    if (cover > 24) mask.push([(at % side) - half, Math.floor(at / side) - half, cover]);
  }
  masks.set(key, mask);
  return mask;
}

/**
 * A function that stamps a dot of some style at a pixel of `image`.
 * @param {ImageData} image
 * @param {import("./colors.js").Style[]} styles
 * @param {number} size The radius in pixels.
 * @param {number} opacity
 */
export function stamper(image, styles, size, opacity) {
  const { width, height } = image;
  const pixels = new Uint8Array(image.data.buffer);
  const radius = Math.round(4 * size) / 4;
  const edge = Math.ceil(REACH * radius);
  /** @type {{rgb: number[], steps: Int32Array, covers: Int32Array}[]} */
  const stamps = [];
  const stampOf = (/** @type {number} */ style) => {
    const mask = maskOf(styles[style].shape, radius);
    const steps = Int32Array.from(mask, ([right, down]) => 4 * (down * width + right));
    const covers = Int32Array.from(mask, ([, , cover]) => cover * opacity);
    stamps[style] = { rgb: channels(styles[style].color), steps, covers };
    return stamps[style];
  };
  return (/** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ style) => {
    if (x < edge || y < edge || x >= width - edge || y >= height - edge) return;
    const { rgb, steps, covers } = stamps[style] ?? stampOf(style);
    const centre = 4 * ((y | 0) * width + (x | 0));
    for (let i = 0; i < steps.length; i++) {
      const at = centre + steps[i];
      pixels[at] += ((rgb[0] - pixels[at]) * covers[i]) >> 8;
      pixels[at + 1] += ((rgb[1] - pixels[at + 1]) * covers[i]) >> 8;
      pixels[at + 2] += ((rgb[2] - pixels[at + 2]) * covers[i]) >> 8;
    }
  };
}
