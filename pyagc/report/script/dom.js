// Elements and figures. Text only ever becomes a text node, so none can be markup.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} attributes A function listens for the event of that name.
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== null) element.setAttribute(name, value);
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  const present = children.flat().filter((child) => child || child === 0);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : `${child}`)));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {number} number */
export function thousands(number) {
  return number.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

/**
 * @param {string} text
 * @param {number} width
 */
export function shorten(text, width) {
  const letters = [...text];
  return letters.length > width ? `${letters.slice(0, width - 1).join("")}…` : text;
}

/**
 * A section of a panel, or nothing if it would be empty.
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
export function section(title, ...children) {
  if (!children.flat().some(Boolean)) return null;
  return h("section", { "aria-label": title }, h("h3", {}, title), ...children);
}

/** @param {(Child | Child[])[]} children */
export function note(...children) {
  return h("p", { class: "note" }, ...children);
}

/**
 * The first few of `items`, and a button for the rest.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Child | Child[]} show
 * @param {number} few
 */
export function list(items, show, few) {
  if (!items.length) return null;
  const element = h("ul", { class: "plain" });
  /** @param {number} count */
  const draw = (count) => {
    const more = () => {
      draw(count + Math.max(few, 100));
      element.children[count].querySelector("a")?.focus();
    };
    const left = items.length - count;
    fill(
      element,
      items.slice(0, count).map((item) => h("li", {}, show(item))),
      left > 0 &&
        h("li", {}, h("button", { class: "more", click: more }, `${thousands(left)} more`)),
    );
  };
  draw(few);
  return element;
}

/** @param {[Child, Child][]} pairs Each a figure and what it is. */
export function figures(pairs) {
  const shown = pairs.filter(([figure]) => figure !== null);
  const parts = shown.map(([figure, what]) => h("div", {}, h("dt", {}, what), h("dd", {}, figure)));
  return h("dl", { class: "figures" }, parts);
}

/**
 * How often each key occurs, from the most often.
 * @template Key
 * @param {Iterable<Key>} keys
 * @returns {[Key, number][]}
 */
export function tally(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}
