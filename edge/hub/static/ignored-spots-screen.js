// Choosing the circles of the picture that a fixed camera ignores.
// A spot's `x` and `y` are fractions of the picture's width and height, and its `radius` of the shorter side.

import { deviceRoute, deviceUrl, get, post } from "./api.js";
import { pictureUrl } from "./diagnosis.js";
import { button, h, icon, setChildren, showToast } from "./dom.js";
import { translate } from "./i18n.js";

const MAX_SPOTS = 8;

// Turn a position in pixels into a fraction from 0 to 1, with three decimals.
const toFraction = (pixels, size) => Math.min(1, Math.max(0, Math.round((1000 * pixels) / size) / 1000));

export function ignoredSpotsScreen({ device, latest }) {
  const image = h("img", {
    alt: translate("picture"),
    onload: render,
    onclick: addSpot,
    onerror: () => showToast(translate("error_no_photo")),
  });
  const editor = h(".spot-editor");
  const radiusSlider = h("input", {
    type: "range",
    min: 0.03,
    max: 0.2,
    step: 0.01,
    value: 0.08,
    oninput: resizeLastSpot,
  });
  const saveButton = button(".primary", translate("save"), save);
  let spots = [];

  function addSpot({ offsetX, offsetY }) {
    if (spots.length >= MAX_SPOTS) return showToast(translate("spots_most", { count: MAX_SPOTS }));
    const radius = Number(radiusSlider.value);
    spots.push({ x: toFraction(offsetX, image.width), y: toFraction(offsetY, image.height), radius });
    render();
  }

  function removeSpot(spot) {
    spots = spots.filter((other) => other !== spot);
    render();
  }

  function resizeLastSpot() {
    if (spots.length) spots[spots.length - 1].radius = Number(radiusSlider.value);
    render();
  }

  function spotButton(spot) {
    const { naturalWidth: width, naturalHeight: height } = image;
    const diameter = 2 * spot.radius * Math.min(width, height);
    const element = button(".spot", icon("cross"), () => removeSpot(spot));
    element.setAttribute("aria-label", translate("remove"));
    const fractions = { left: spot.x, top: spot.y, width: diameter / width, height: diameter / height };
    for (const [property, fraction] of Object.entries(fractions)) element.style[property] = `${100 * fraction}%`;
    return element;
  }

  function render() {
    setChildren(editor, image, spots.map(spotButton));
  }

  async function load() {
    const { details } = await get(deviceUrl(device));
    spots = details.spots;
    saveButton.hidden = false;
    if (latest) image.src = pictureUrl(device, latest.id, "marked");
  }

  async function save() {
    await post(`${deviceUrl(device)}/spots`, { spots });
    showToast(translate("saved"), 3);
    location.hash = deviceRoute(device);
  }

  saveButton.hidden = true; // Saving replaces the device's spots, so it must wait until they have loaded.
  load().catch((error) => showToast(error.message));
  const controls = h(
    ".caption.controls",
    h("p", translate("spots_hint")),
    h("label", translate("spots_size"), radiusSlider),
    saveButton,
  );
  const element = h(".stack", h("article.card", editor, controls), h("p.muted", translate("spots_caution")));
  return { title: translate("spots"), back: deviceRoute(device), element };
}
