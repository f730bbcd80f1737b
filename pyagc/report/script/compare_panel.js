// Two clusters side by side.

import { place } from "./address.js";
import { bridges, clusterFigures, linkWeight } from "./cluster_panel.js";
import { allColumns } from "./data.js";
import { h, note, percent, section } from "./dom.js";
import { canEdit, mergeClusters } from "./edits.js";
import { clusterLink } from "./links.js";
import { bar, shareOf, traitTable, traitTitle } from "./traits.js";
import { tree } from "./tree.js";

/** @typedef {import("./types").Trait} Trait */

/** @param {Trait} trait */
function traitKey({ column, measure, value }) {
  return JSON.stringify([column, measure === "share" ? value : ""]);
}

/**
 * A trait's figure in a cluster: from the description if it is there, or else from the rows.
 * @param {Trait} trait
 * @param {Trait[]} own
 * @param {number[]} members
 */
function figureIn(trait, own, members) {
  const known = own.find((each) => traitKey(each) === traitKey(trait));
  const column = allColumns.get(trait.source ?? "");
  if (trait.measure !== "share") {
    if (known) return [known.figures[0]];
    const filled = column ? members.filter((node) => column.codes[node]) : [];
    if (!column || !filled.length) return ["?"];
    filled.sort((a, b) => column.codes[a] - column.codes[b]);
    return [column.cell(filled[Math.floor(filled.length / 2)])];
  }
  const share = known?.inside ?? shareOf(trait, members);
  return share === null ? ["?"] : [bar(share, trait.overall), percent(share)];
}

/** @param {number[]} numbers */
export function comparePanel(numbers) {
  const { level } = place;
  const clusters = numbers.map((number) => tree.get(level, number));
  const members = numbers.map((number) => tree.members(level, number));
  const own = clusters.map((cluster) => cluster.described?.traits ?? []);
  const traits = [...new Map(own.flat().map((trait) => [traitKey(trait), trait])).values()];
  const rows = traits.map((trait) => [
    trait.measure === "share" ? traitTitle(trait) : [h("small", {}, `${trait.column}, typically`)],
    ...numbers.map((_, side) => figureIn(trait, own[side], members[side])),
  ]);
  const link = tree
    .links(level)
    .get(numbers[0])
    ?.find(([other]) => other === numbers[1]);
  const merge = h("button", { click: () => mergeClusters(numbers) }, "Merge the two");
  return [
    h("h2", { tabindex: -1 }, `Clusters ${numbers.join(" and ")}`),
    ...clusters.flatMap((cluster) => [clusterLink(cluster.number), clusterFigures(cluster)]),
    section(
      "Their traits",
      traitTable(
        numbers.map((number) => `in ${number}`),
        rows,
      ) ?? note("Neither has any."),
    ),
    section(
      "Between them",
      h("p", {}, link ? linkWeight(link[1]) : "No edge joins them."),
      numbers.map((_, side) => bridges(members[side], numbers[1 - side])),
    ),
    canEdit && h("div", { class: "action" }, merge),
  ];
}
