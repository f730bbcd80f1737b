// The table of a cluster's members: to sort, to download, and to move some of.

import { place } from "./address.js";
import { confidences, data, degrees, nodeCount, ownColumns } from "./data.js";
import { fill, h, note, shorten, thousands } from "./dom.js";
import { canEdit, moveNodes } from "./edits.js";
import { downloadTable } from "./files.js";
import { nodeLink, withCluster } from "./links.js";
import { tree } from "./tree.js";

/** @typedef {(node: number) => string} Cell */
/** @typedef {{name: string, cell: Cell, compare: (a: number, b: number) => number}} Field */

const PAGE_ROWS = 25;
const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** @returns {Field[]} */
function memberFields() {
  const sure = confidences[place.level].map((own, node) => (tree.wasMoved(node) ? 100 : own));
  const { ids } = data;
  return [
    { name: "node", cell: (n) => ids[n], compare: (a, b) => naturally(ids[a], ids[b]) },
    {
      name: "confidence",
      cell: (n) => (sure[n] / 100).toFixed(2),
      compare: (a, b) => sure[a] - sure[b],
    },
    { name: "edges", cell: (n) => `${degrees[n]}`, compare: (a, b) => degrees[a] - degrees[b] },
    ...ownColumns.map((column) => ({
      name: column.name,
      cell: (/** @type {number} */ node) => column.cell(node),
      compare: (/** @type {number} */ a, /** @type {number} */ b) =>
        column.codes[a] - column.codes[b],
    })),
  ];
}

/**
 * @param {number} number
 * @param {number[]} members
 * @param {Field[]} fields
 */
function downloadMembers(number, members, [id, ...others]) {
  const { name } = tree.get(place.level, number);
  const header = ["node", "cluster", "name"];
  for (const field of others) {
    header.push(header.includes(field.name.toLowerCase()) ? `input_${field.name}` : field.name);
  }
  const rows = members.map((n) => [id.cell(n), `${number}`, name, ...others.map((f) => f.cell(n))]);
  downloadTable(`cluster-${number}.csv`, [header, ...rows]);
}

/**
 * @param {number} number
 * @param {number[]} members
 */
export function memberTable(number, members) {
  const fields = memberFields();
  const ticked = new Set();
  const body = h("tbody");
  let order = { field: fields[1], sign: -1 };
  let shown = PAGE_ROWS;

  const row = (/** @type {number} */ node) => {
    const change = () => ticked.delete(node) || ticked.add(node);
    const about = { "aria-label": `Tick ${data.ids[node]}`, checked: ticked.has(node), change };
    const tick = canEdit && h("input", { type: "checkbox", ...about });
    const cells = fields.slice(1).map((field) => h("td", {}, shorten(field.cell(node), 60)));
    return h("tr", {}, h("th", { scope: "row" }, h("div", {}, tick, nodeLink(node, false))), cells);
  };
  const draw = () => {
    members.sort((a, b) => order.sign * order.field.compare(a, b));
    fill(body, members.slice(0, shown).map(row));
    heads.forEach((head, at) => {
      const direction = order.sign > 0 ? "ascending" : "descending";
      head.setAttribute("aria-sort", fields[at] === order.field ? direction : "none");
    });
    more.hidden = shown >= members.length;
  };
  const heads = fields.map((field) => {
    const click = () => {
      order = { field, sign: order.field === field ? -order.sign : 1 };
      draw();
    };
    return h("th", { scope: "col" }, h("button", { click }, shorten(field.name, 30)));
  });
  const showMore = () => {
    shown *= 4;
    draw();
  };
  const more = h("button", { click: showMore }, "Show more");
  const save = h(
    "button",
    { click: () => downloadMembers(number, members, fields) },
    "Download CSV",
  );
  const move = { "Move ticked": (/** @type {number} */ to) => moveNodes([...ticked], to) };
  draw();
  return [
    nodeCount < data.total && note(`The sample has ${thousands(members.length)} of them.`),
    h(
      "div",
      { class: "scroll" },
      h("table", { class: "members" }, h("thead", {}, h("tr", {}, heads)), body),
    ),
    h("div", { class: "action" }, more, save),
    canEdit && withCluster("Move the ticked nodes to", number, move),
  ];
}
