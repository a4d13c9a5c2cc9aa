// Showing one diagnosis: its picture, its verdict, and the advice that goes with it.

import { deviceRoute, deviceUrl } from "./api.js";
import { h, icon, renderIfChanged, section, svgElement, timeAgo, toggleButton } from "./dom.js";
import { fleet } from "./fleet.js";
import { capitalise, formatList, language, translate } from "./i18n.js";
import { getPreference, setPreference } from "./preferences.js";
import { banner } from "./status.js";

const MAX_CONFIDENCE_PERCENT = 99; // No model is ever certain, so the page never says 100%.

// Whether the model gave an answer, and did not decline the picture.
export const isAnswered = ({ status }) => status === "healthy" || status === "diseased";
export const diagnosisTone = (diagnosis) => (isAnswered(diagnosis) ? diagnosis.status : "uncertain");
export const marksShown = () => getPreference("marks") ?? true;
export const pictureUrl = (device, id, variant) => `${deviceUrl(device)}/pictures/${id}/${variant}.jpg`;
export const jpegDataUrl = (base64) => `data:image/jpeg;base64,${base64}`;

// A healthy picture that is not current gets wording that claims nothing about the crop now.
export function verdictText(diagnosis, isCurrent = true) {
  if (diagnosis.status === "diseased") return capitalise(formatList(diagnosis.names)) || translate("standing_diseased");
  if (diagnosis.status === "healthy" && !isCurrent) return translate("leaf_was_healthy");
  return diagnosis.reason ? capitalise(diagnosis.reason) : translate(`leaf_${diagnosis.status}`);
}

// Say how much closer to go. It is rounded up to a half, since the estimate is no finer and too little is no use.
const closerText = (closer) =>
  translate("go_closer", { times: (Math.ceil(2 * closer) / 2).toLocaleString(language.locale) });

// The line under a verdict: how sure the model is and how much is affected, or the remedy if it declined.
export function detailText(diagnosis) {
  const { status, confidence, affected, remedy, names, closer } = diagnosis;
  if (closer) return closerText(closer);
  if (!isAnswered(diagnosis)) return translate(remedy, { diseases: formatList(names) });
  const parts = [];
  if (confidence !== null) {
    parts.push(translate("sure", { percent: Math.min(MAX_CONFIDENCE_PERCENT, Math.round(confidence * 100)) }));
  }
  if (status === "diseased" && affected) {
    parts.push(translate("spread", { percent: Math.max(1, Math.round(affected * 100)) }));
  }
  return parts.join(" · ");
}

// The banner above one picture's verdict. A remedy is too long for it, so that goes underneath.
export function verdictBanner(diagnosis, overline, isCurrent = true) {
  const detail = detailText(diagnosis);
  const answered = isAnswered(diagnosis);
  return [
    banner(diagnosisTone(diagnosis), overline, verdictText(diagnosis, isCurrent), answered && detail),
    !answered && h("p.warning", detail),
  ];
}

// The caption under the latest picture on a device's card.
export function cardCaption(card) {
  if (!card.latest) return h(".caption", h("p.verdict", translate("waiting_for_picture")));
  return h(
    ".caption",
    h("p.timestamp", translate(card.current ? "latest_picture" : "last_picture"), " · ", timeAgo(card.latest.age)),
    h("p.verdict", verdictText(card.latest, card.current && card.standing !== "camera")),
    h("p.detail", detailText(card.latest)),
    card.spots.length > 0 && h("p.muted", translate("spots_count", { count: card.spots.length })),
  );
}

// Return the id of the diagnosis whose picture an address names, and the card of its device.
function findPictured(url) {
  const [, device = "", id] = url.match(/devices\/([^/]+)\/pictures\/([^/]+)/) ?? [];
  return { id, card: fleet.cards?.get(decodeURIComponent(device)) };
}

// This changes when a picture that failed is worth asking for again.
const retryKey = (url) => `${fleet.connection} ${findPictured(url).card?.fetched}`;

// This always makes a new element. A reused one would show its old picture beside new text until the next had loaded.
export function picture(url, loading = "eager") {
  const image = h("img", { alt: translate("picture"), loading, src: url });
  const failedWith = retryKey(url);
  image.onerror = () => {
    image.replaceWith(h("span.missing", { image, failedWith }));
    reloadMissingPictures();
  };
  return image;
}

// Ask again for the pictures that failed before the page regained the hub or a photo came. Say why others are missing.
export function reloadMissingPictures() {
  for (const placeholder of document.querySelectorAll(".missing")) {
    const { image, failedWith } = placeholder;
    if (!image) continue;
    if (failedWith === retryKey(image.src)) explainMissing(placeholder, image.src);
    else placeholder.replaceWith(picture(image.src, image.loading));
  }
}

function explainMissing(placeholder, url) {
  const { card, id } = findPictured(url);
  const isAwaited = card?.awaited.includes(id);
  const canFetch = !isAwaited && card?.saves_data && url.endsWith("?preview");
  renderIfChanged(placeholder, [isAwaited, canFetch], () => [
    icon("photos"),
    canFetch
      ? h("a.button", { href: deviceRoute(card.device, "history", id) }, translate("fetch_picture"))
      : h("span", translate(isAwaited ? "error_photo_coming" : "no_picture")),
  ]);
}

// Draw the ignored spots over a frame's picture. The drawing has the picture's size, so both scale alike.
function drawSpots(frame, spots) {
  const drawing = svgElement("svg", { class: "spots", "aria-hidden": true });
  const draw = ({ target: { naturalWidth: width, naturalHeight: height } }) => {
    const circle = ({ x, y, radius }) =>
      svgElement("circle", { cx: x * width, cy: y * height, r: radius * Math.min(width, height) });
    drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
    drawing.replaceChildren(...spots.map(circle));
  };
  frame.addEventListener("load", draw, { capture: true });
  frame.firstChild.after(drawing);
}

export const thumbnail = (device, id) => h(".thumbnail", picture(pictureUrl(device, id, "small"), "lazy"));

// A diagnosis's picture at full width. If a disease is outlined on it, it has a switch for those marks.
// A `preview` is one that nobody has opened, so a device that saves data is not asked for it.
export function framedPicture(device, diagnosis, { simulated, loading, preview, spots = [] } = {}) {
  const variant = diagnosis.has_marks && !marksShown() ? "clean" : "marked";
  const image = picture(pictureUrl(device, diagnosis.id, variant) + (preview ? "?preview" : ""), loading);
  const marksSwitch =
    diagnosis.has_marks && toggleButton(".overlay-button.switch", translate("heat_map"), marksShown(), toggleMarks);
  const frame = h(".frame", image, marksSwitch);
  if (spots.length) drawSpots(frame, spots);
  return [simulated && h("p.simulated", translate("simulated")), frame];
}

function toggleMarks() {
  setPreference("marks", !marksShown());
  document.dispatchEvent(new Event("rerender"));
}

// What a diagnosis means, and what to do about it.
export function advicePanel(advice) {
  const paragraph = (text) => h("p", { lang: advice.language }, text);
  const steps = advice.now.map((step) => h("li", capitalise(step)));
  const hasText = advice.what || advice.confirm || steps.length || advice.adviser;
  const panel = section(
    translate("advice_on", { name: advice.name }),
    advice.language !== language.code && h("p.muted", translate("advice_in_english")),
    !hasText && h("p", translate("advice_none")),
    advice.what && paragraph(advice.what),
    advice.confirm && [h("h3", translate("advice_confirm")), paragraph(advice.confirm)],
    steps.length > 0 && [h("h3", translate("advice_now")), h("ol.steps", { lang: advice.language }, steps)],
    advice.adviser && [h("h3", translate("advice_adviser")), paragraph(advice.adviser)],
    hasText && h("p.small", translate("advice_caution")),
  );
  panel.classList.add("advice");
  return panel;
}
