// The search over ids, names and every column of text.

import { go, place } from "./address.js";
import { data, degrees, everyone, nodeCount, nodeName, nodeText, ownColumns } from "./data.js";
import { byId, counted, fill, h, list, note } from "./dom.js";
import { clusterLink, nodeLink } from "./links.js";
import { tree } from "./tree.js";

const FEW_RESULTS = 8;
const box = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {string} text Without case and accents. */
function folded(text) {
  return text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
}

/** @type {{id: string, name: string, all: string}[] | null} */
let searchable = null;

function searchIndex() {
  if (searchable) return searchable;
  const columns = ownColumns.filter((column) => !column.isOrdered);
  const values = columns.map((column) => column.values.map(folded));
  searchable = everyone.map((node) => {
    const id = folded(data.ids[node]);
    const cells = columns.map((column, at) => values[at][column.codes[node]]);
    return { id, name: folded(nodeName(node)), all: [id, ...cells].join("\n") };
  });
  return searchable;
}

/** @param {string} typed The nodes that hold all its words, from the best match. */
function matchingNodes(typed) {
  const query = folded(typed);
  const words = query.split(/\s+/);
  const index = searchIndex();
  const rankOf = (/** @type {number} */ node) => {
    const { id, name, all } = index[node];
    const text = folded(nodeText(node));
    return [
      data.ids[node] === typed,
      id === query || name === query || text === query,
      id.startsWith(query) || name.startsWith(query),
      id.includes(query) || name.includes(query),
      text.includes(query),
      all.includes(query),
      true,
    ].indexOf(true);
  };
  const found = everyone.filter((node) => words.every((word) => index[node].all.includes(word)));
  const ranked = found.map((node) => [node, rankOf(node)]);
  return ranked.sort((a, b) => a[1] - b[1] || degrees[b[0]] - degrees[a[0]]).map(([node]) => node);
}

/** @param {string} typed */
function matchingClusters(typed) {
  return tree.largestFirst(place.level).filter(({ name }) => folded(name).includes(folded(typed)));
}

function showResults() {
  const typed = box.value.trim();
  byId("results").hidden = !typed;
  if (!typed) return;
  const nodes = matchingNodes(typed);
  const among = nodeCount < data.total ? " in the sample; clusters.csv has all nodes" : "";
  fill(
    byId("results"),
    h("p", { role: "status", class: "note" }, `${counted(nodes.length, "node")} found${among}.`),
    list(nodes, nodeLink, FEW_RESULTS),
    matchingClusters(typed).length > 0 && note("Clusters:"),
    list(matchingClusters(typed), ({ number }) => clusterLink(number), 3),
  );
}

function chooseBest() {
  const typed = box.value.trim();
  if (!typed) return;
  const [node] = matchingNodes(typed);
  const [cluster] = matchingClusters(typed);
  if (node !== undefined) go({ node });
  else if (cluster) go({ cluster: cluster.number });
}

export function setUpSearch() {
  box.addEventListener("input", showResults);
  box.addEventListener("click", showResults);
  byId("finder").addEventListener("keydown", (event) => {
    const stops = [box, ...byId("results").querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && event.target === box) chooseBest();
    if (!step) return;
    event.preventDefault();
    if (byId("results").hidden) showResults();
    stops[stops.indexOf(/** @type {HTMLInputElement} */ (event.target)) + step]?.focus();
  });
  addEventListener("pointerdown", ({ target }) => {
    if (target instanceof Node && !byId("finder").contains(target)) byId("results").hidden = true;
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    box.select();
  });
}
