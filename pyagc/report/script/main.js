// Joins the parts, and redraws them when the selection or the clusters change.

import { addressOf, announce, go, place, visit } from "./address.js";
import { camera } from "./camera.js";
import { clusterPanel } from "./cluster_panel.js";
import { colorChoices, darkMode } from "./colors.js";
import { comparePanel } from "./compare_panel.js";
import { data, nodeCount, xs, ys } from "./data.js";
import { byId, counted, fill, h, list, note, thousands } from "./dom.js";
import { setUpEdits } from "./edits.js";
import { picking, setUpGestures } from "./gestures.js";
import { clusterLink } from "./links.js";
import { chosenNodes, drawMap, refreshMap } from "./map.js";
import { nodePanel } from "./node_panel.js";
import { setUpSearch } from "./search.js";
import { tree } from "./tree.js";

const FEW_CLUSTERS = 40;
const NODES_AROUND = 150; // The map zooms to a node until about so many are in view.

const levelChoice = /** @type {HTMLSelectElement} */ (byId("level"));
const colorChoice = /** @type {HTMLSelectElement} */ (byId("color"));
let shownAddress = "";
let shownSelection = "";

function overviewPanel() {
  const clusters = tree.largestFirst(place.level);
  const isDoubtful = (/** @type {import("./types").Cluster} */ { described }) =>
    described !== null && described.stability < data.doubtful;
  const show = (/** @type {import("./types").Cluster} */ each) =>
    clusterLink(each.number, `${isDoubtful(each) ? "? " : ""}${thousands(each.size)}`);
  return [
    h("h2", { tabindex: -1 }, counted(clusters.length, "cluster")),
    note("Choose one, or a node.", clusters.some(isDoubtful) && " A ? marks the doubtful."),
    list(clusters, show, FEW_CLUSTERS),
  ];
}

function currentPanel() {
  const { node, cluster, other } = place;
  if (node === null && cluster === null) return overviewPanel();
  const home = h("a", { href: addressOf({}), class: "home" }, "← All clusters");
  if (node !== null) return [home, ...nodePanel(node)];
  return [
    home,
    ...(other === null ? clusterPanel(cluster ?? 0) : comparePanel([cluster ?? 0, other])),
  ];
}

function showChoices() {
  const levels = tree.clusters.map((clusters, level) =>
    h("option", { value: level }, `${level}: ${counted(clusters.size, "cluster")}`),
  );
  fill(levelChoice, levels);
  levelChoice.value = `${place.level}`;
  colorChoice.value = place.color;
}

function showAll() {
  const panel = byId("panel");
  const hadFocus = [panel, byId("results")].some((each) => each.contains(document.activeElement));
  const selection = `${[place.node, place.cluster, place.other]}`;
  const isNew = selection !== shownSelection;
  [shownAddress, shownSelection] = [location.hash, selection];
  byId("results").hidden = true;
  showChoices();
  fill(panel, currentPanel());
  if (isNew) panel.scrollTop = 0;
  if (hadFocus) panel.querySelector("h2")?.focus({ preventScroll: !isNew });
  if (isNew && !picking.isOnMap) {
    const mostZoom = place.node === null ? 2 : Math.sqrt(nodeCount / NODES_AROUND);
    camera.frame(chosenNodes() ?? undefined, Math.max(mostZoom, 1));
  }
  refreshMap();
}

/** A chosen node stays chosen at another level, and a cluster gives way to its kin. */
function changeLevel() {
  const level = Number(levelChoice.value);
  const kin = place.cluster === null ? [] : tree.kin(place.level, place.cluster, level);
  go({ level, node: place.node, cluster: kin.length === 1 ? kin[0].number : null });
}

/** @param {MouseEvent} event In a notebook's frame, a plain link would load the notebook. */
function followLink(event) {
  const link = event.target instanceof Element && event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(link.getAttribute("href") ?? "");
}

fill(
  colorChoice,
  colorChoices().map(([value, title]) => h("option", { value }, title)),
);
colorChoice.addEventListener("change", () => go({ ...place, color: colorChoice.value }));
levelChoice.addEventListener("change", changeLevel);
document.addEventListener("click", followLink);
document.addEventListener("explore", showAll);
darkMode.addEventListener("change", showAll);
addEventListener("hashchange", () => location.hash !== shownAddress && announce());
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  if (!byId("results").hidden) byId("results").hidden = true;
  else if (!(event.target instanceof HTMLInputElement && event.target.form)) go({});
});
setUpGestures();
setUpSearch();
setUpEdits();
drawMap(); // So that the camera knows its size before it frames anything.
announce();

// For tests, benchmarks and the console.
Object.assign(window, { explorer: { camera, data, drawMap, place, tree, xs, ys } });
