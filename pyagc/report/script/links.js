// A node or a cluster, as a link and as a choice.

import { addressOf, place } from "./address.js";
import { marker, styleOfCluster } from "./colors.js";
import { nodeName, nodeText } from "./data.js";
import { h, shorten } from "./dom.js";
import { tree } from "./tree.js";

/** @param {number} node */
export function nodeLink(node, withText = true) {
  const number = tree.clusterOf(place.level, node);
  return h(
    "a",
    { href: addressOf({ node }), class: "row", title: `Cluster ${number}` },
    marker(styleOfCluster(number)),
    h("span", {}, nodeName(node), withText && h("small", {}, ` ${shorten(nodeText(node), 90)}`)),
  );
}

/**
 * @param {number} number
 * @param {string} [figure] What stands at its right.
 */
export function clusterLink(number, figure, level = place.level) {
  return h(
    "a",
    { href: addressOf({ level, cluster: number }), class: "row" },
    marker(styleOfCluster(number)),
    h("span", {}, h("b", {}, number), ` ${tree.get(level, number).name}`),
    figure && h("small", { class: "figure" }, figure),
  );
}

/**
 * A list of the other clusters and a button. Choosing alone does nothing, for the arrow keys' sake.
 * @param {string} title
 * @param {number} own
 * @param {Record<string, (chosen: number) => void>} actions By the text of each button.
 */
export function withCluster(title, own, actions, preferred = own) {
  const others = tree.largestFirst(place.level).filter(({ number }) => number !== own);
  if (!others.length) return null;
  const options = others.map(({ number, name }) =>
    h(
      "option",
      { value: number, selected: number === preferred },
      `${number} ${shorten(name, 40)}`,
    ),
  );
  const choice = h("select", { "aria-label": title }, options);
  const buttons = Object.entries(actions).map(([text, act]) =>
    h("button", { click: () => act(Number(choice.value)) }, text),
  );
  return h("div", { class: "action" }, choice, buttons);
}
