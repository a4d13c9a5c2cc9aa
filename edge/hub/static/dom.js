// Functions that build elements. They never parse text as markup, because most of it came over MQTT.

import { AGE_FIELDS } from "./api.js";
import { formatAge, translate } from "./i18n.js";

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const ICONS = {
  leaf: "M20 4C9 4 4 9 4 15c0 3 2 5 5 5 6 0 11-5 11-16zM3 21l10-10",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 10a3.2 3.2 0 1 0 .01 0",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M15 5a2 2 0 1 0 .01 0M9 15a2 2 0 1 0 .01 0",
  healthy: "M5 13l5 5L19 7",
  diseased: "M12 5v9m0 5v.01",
  uncertain: "M8 9a4 4 0 1 1 6 3.4c-1.3.8-2 1.4-2 2.6m0 4.5v.01",
  offline: "M3 9a14 14 0 0 1 3-2m5-1.5A14 14 0 0 1 21 9M7 13.5l3-1.7m6 1 1 .7M12 18v.01M4 3l16 17",
  cross: "M6 6l12 12M18 6 6 18",
  back: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  bell: "M6 16v-5a6 6 0 0 1 12 0v5l2 2H4zM10 21h4",
  aim: "M12 6a6 6 0 1 0 .01 0M12 2v6m0 8v6M2 12h6m8 0h6",
  spot: "M12 4a8 8 0 1 0 .01 0M6.5 6.5l11 11",
  photos: "M4 5h16v14H4zm0 11 5-5 4 4 2-2 5 5M16 9v.01",
  tag: "M4 4h8l9 9-8 8-9-9zM8.5 8.5v.01",
  download: "M12 4v11m-5-5 5 5 5-5M5 20h14",
  phone: "M7 3h10v18H7zM11 17.5h2",
  enlarge: "M10.5 4a6.5 6.5 0 1 0 .01 0M15.5 15.5 21 21M10.5 8v5M8 10.5h5",
  table: "M4 5h16v14H4zm0 5h16M10 5v14",
  clock: "M12 3a9 9 0 1 0 .01 0M12 7v5l3 2",
};

const toasts = document.getElementById("toasts");

// Create an element, as hyperscript does. `selector` is a tag with any classes, like "p.muted", and the default tag is
// div. If the first child is a plain object, it holds the element's properties.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name === "role" || name.includes("-")) element.setAttribute(name, value);
      else element[name] = value;
    }
  }
  return setChildren(element, children);
}

// Replace an element's children. Arrays are flattened and falsy values skipped, so `shown && h(...)` is a valid child.
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

// An empty container that is filled later. It takes no room while it is empty.
export const slot = () => h(".slot");

// Rebuild an element's children, but only if `inputs` have changed, so that an update does not take a button from under
// a finger. Ages are left out of the comparison, because they differ in every response.
export function renderIfChanged(element, inputs, buildChildren) {
  const key = JSON.stringify(inputs, (name, value) => (AGE_FIELDS.includes(name) ? undefined : value));
  if (element.renderedKey !== key) setChildren(element, buildChildren());
  element.renderedKey = key;
  return element;
}

// Return a function that fills `parent` with an element for each item. An item keeps its element for as long as it is
// listed, and elements that stay in order are not moved, so the list does not jump or reload its pictures.
export function keyedList(parent, selector) {
  let elements = new Map();
  return (items, keyOf, renderItem) => {
    elements = new Map(items.map((item) => [keyOf(item), elements.get(keyOf(item)) ?? h(selector)]));
    const kept = new Set(elements.values());
    for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
    items.forEach((item, index) => {
      const element = elements.get(keyOf(item));
      renderItem(element, item, index);
      if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
    });
  };
}

export function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS(SVG_NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return setChildren(element, children);
}

export const icon = (name) =>
  svgElement("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svgElement("path", { d: ICONS[name] }));

export const statusIcon = (tone) => h("span.status-icon", icon(tone));
export const spinner = () => h("span.spinner");
export const emptyState = (iconName, text) => h(".empty", icon(iconName), h("p", text));
export const section = (title, ...content) => h("section.panel", h("h2", title), content);
export const downloadLink = (href, text) => h("a.button", { href, download: "" }, icon("download"), text);

// Text like "5 minutes ago", which `refreshTimesAgo` keeps up to date.
export const timeAgo = (timestamp) => h("time", { timestamp }, formatAge(timestamp));

export function refreshTimesAgo() {
  for (const element of document.querySelectorAll("time")) element.textContent = formatAge(element.timestamp);
}

// A button that is disabled until `action` ends, and shows the error if it fails.
export function button(classes, content, action) {
  const element = h(`button${classes}`, { type: "button" }, content);
  element.onclick = async () => {
    element.disabled = true;
    try {
      await action();
    } catch (error) {
      showToast(error.message);
    }
    element.disabled = false;
  };
  return element;
}

export function toggleButton(classes, content, pressed, action) {
  const element = button(classes, content, action);
  element.setAttribute("aria-pressed", pressed);
  return element;
}

export function showToast(content, seconds = 6) {
  const toast = h(".toast", { onclick: () => toast.remove() }, content);
  setChildren(toasts, toast);
  setTimeout(() => toast.remove(), seconds * 1000);
}

// Nothing can be drawn over a modal dialog, so the toasts live inside it while one is open.
function keepToastsOnTop() {
  ([...document.querySelectorAll("dialog[open]")].pop() ?? document.body).append(toasts);
}

// Open a modal bottom sheet, and return its dialog element. A tap outside closes it.
export function openSheet(title, ...content) {
  const closeButton = button(".icon-button", icon("cross"), () => dialog.close());
  closeButton.setAttribute("aria-label", translate("close"));
  const dialog = h("dialog", { "aria-label": title }, h(".sheet", h("header", h("h2", title), closeButton), content));
  dialog.onclick = (event) => {
    if (event.target === dialog) dialog.close();
  };
  dialog.onclose = () => {
    dialog.remove();
    keepToastsOnTop();
  };
  document.body.append(dialog);
  dialog.showModal();
  keepToastsOnTop();
  return dialog;
}

// Ask before removing something. The browser's own `confirm` has buttons in the phone's language, and stops the page.
export function confirmSheet(question, explanation, remove) {
  const cancelButton = button("", translate("cancel"), () => dialog.close());
  const removeButton = button(".primary", translate("remove"), () => remove().then(() => dialog.close()));
  const dialog = openSheet(question, explanation, h(".actions", cancelButton, removeButton));
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
