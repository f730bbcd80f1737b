// Downloads. A cell that a spreadsheet would run gets an apostrophe, as in members.csv.

import { h } from "./dom.js";

const FORMULA = /^'* *[-=+@\t\r\n]/;
const NEGATIVE_NUMBER = /^-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$/;
const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel misreads UTF-8.
const KEPT_MS = 60_000;

/**
 * @param {string} name
 * @param {string} type
 * @param {string} text
 */
export function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** @param {string} text */
function csvCell(text) {
  const safe = FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/**
 * @param {string} name
 * @param {string[][]} rows
 */
export function downloadTable(name, rows) {
  const text = rows.map((row) => `${row.map(csvCell).join(",")}\n`).join("");
  download(name, "text/csv", /[^\0-\x7f]/.test(text) ? BYTE_ORDER_MARK + text : text);
}
