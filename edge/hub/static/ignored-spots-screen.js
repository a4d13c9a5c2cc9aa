// Choosing the circles of the picture that a fixed camera ignores.
// A spot's `x` and `y` are fractions of the picture's width and height, and its `radius` of the shorter side.

import { deviceRoute, deviceUrl, post } from "./api.js";
import { pictureUrl } from "./diagnosis.js";
import { button, h, icon, setChildren, showToast } from "./dom.js";
import { fleet } from "./fleet.js";
import { translate } from "./i18n.js";

const MAX_SPOTS = 8;

// Turn a position in pixels into a fraction from 0 to 1, with three decimals.
const toFraction = (pixels, size) => Math.min(1, Math.max(0, Math.round((1000 * pixels) / size) / 1000));

export function ignoredSpotsScreen({ device, latest, spots: savedSpots }) {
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
    oninput: resizeNewSpot,
  });
  let spots = [...savedSpots];
  let newSpot = null; // The slider changes only the circle that was added last, and never one that was saved.
  let pictureConnection = null;

  function addSpot({ offsetX, offsetY }) {
    if (spots.length >= MAX_SPOTS) return showToast(translate("spots_most", { count: MAX_SPOTS }));
    const radius = Number(radiusSlider.value);
    newSpot = { x: toFraction(offsetX, image.width), y: toFraction(offsetY, image.height), radius };
    spots.push(newSpot);
    render();
  }

  function removeSpot(spot) {
    spots = spots.filter((other) => other !== spot);
    render();
  }

  function resizeNewSpot() {
    if (newSpot) newSpot.radius = Number(radiusSlider.value);
    render();
  }

  function spotButton(spot) {
    const { naturalWidth: width, naturalHeight: height } = image;
    const diameter = 2 * spot.radius * Math.min(width, height);
    const element = button(spot === newSpot ? ".spot.new" : ".spot", icon("cross"), () => removeSpot(spot));
    element.setAttribute("aria-label", translate("remove"));
    const fractions = { left: spot.x, top: spot.y, width: diameter / width, height: diameter / height };
    for (const [property, fraction] of Object.entries(fractions)) element.style[property] = `${100 * fraction}%`;
    return element;
  }

  function render() {
    setChildren(editor, image, spots.map(spotButton));
  }

  // Load the picture, or try again if it failed before the page regained the hub.
  function update() {
    if (!latest || image.naturalWidth || fleet.error || pictureConnection === fleet.connection) return;
    pictureConnection = fleet.connection;
    image.src = pictureUrl(device, latest.id, "marked");
  }

  async function save() {
    await post(`${deviceUrl(device)}/spots`, { spots });
    showToast(translate("saved"), 3);
    location.hash = deviceRoute(device);
  }

  const controls = h(
    ".caption.controls",
    h("p", translate("spots_hint")),
    h("label", translate("spots_size"), radiusSlider),
    button(".primary", translate("save"), save),
  );
  const element = h(".stack", h("article.card", editor, controls), h("p.muted", translate("spots_caution")));
  return { title: translate("spots"), back: deviceRoute(device), element, update };
}
