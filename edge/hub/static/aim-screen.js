// A live view, for aiming and focusing a fixed camera.

import { deviceRoute, deviceUrl, post } from "./api.js";
import { detailText, isAnswered, jpegDataUrl, verdictText } from "./diagnosis.js";
import { button, h, icon, setChildren, sleep, spinner, statusIcon } from "./dom.js";
import { fleet } from "./fleet.js";
import { translate } from "./i18n.js";
import { displayedCard } from "./status.js";

const FRAME_INTERVAL_MS = 1000;
const FROZEN_AFTER_MS = 4000;
const MAX_LIVE_MS = 5 * 60_000; // A page that is left open must not keep the camera busy all day.
const GOOD_SHARPNESS = 1.5; // This is a multiple of the least sharpness that the model accepts.
const MIN_LEAF_SIZE = 0.3; // This is a fraction of the frame's shorter side.

export function aimScreen({ device }) {
  const image = h("img", { alt: translate("picture") });
  const viewport = h(".frame", spinner());
  const checklist = h(".caption.controls");
  const badge = h("span.badge");
  const isOnline = () => fleet.cards?.has(device) && displayedCard(fleet.cards.get(device)).online;
  let closed = false;
  let streaming = false;
  let wasOnline = false;
  let freezeTimer;

  async function streamFrames() {
    streaming = true;
    const deadline = Date.now() + MAX_LIVE_MS;
    let stopReason = translate("aim_paused");
    try {
      while (!closed && Date.now() < deadline && !document.hidden) {
        await Promise.all([post(`${deviceUrl(device)}/aim`).then(showFrame), sleep(FRAME_INTERVAL_MS)]);
      }
    } catch (error) {
      stopReason = error.message;
    }
    streaming = false;
    showStopped(stopReason);
  }

  function showStopped(reason) {
    const retry = button(".primary", translate("try_again"), () => {
      streamFrames(); // This is not awaited, or the button would look busy for the whole stream.
    });
    setChildren(viewport, h("span.missing", icon("aim")));
    setChildren(checklist, h("p.emphasis", reason), isOnline() && retry);
  }

  function showFrame(frame) {
    // Two real frames always differ by their noise, so the same one again means that the camera is stuck.
    if (image.src !== jpegDataUrl(frame.image)) {
      image.src = jpegDataUrl(frame.image);
      setFrozen(false);
      clearTimeout(freezeTimer);
      freezeTimer = setTimeout(() => setFrozen(true), FROZEN_AFTER_MS);
    }
    setChildren(viewport, image, badge);
    setChildren(checklist, leafLine(frame), focusLine(frame.sharpness), distanceLine(frame));
  }

  function setFrozen(frozen) {
    badge.textContent = translate(frozen ? "aim_frozen" : "live");
    viewport.classList.toggle("stale", frozen);
  }

  // Start at first, and again whenever the device is back in contact.
  function update() {
    if (isOnline() && !wasOnline && !streaming) streamFrames();
    else if (!isOnline() && !streaming) showStopped(translate("error_offline"));
    wasOnline = isOnline();
  }

  function close() {
    closed = true;
  }

  const element = h(".stack", h("article.card", viewport, checklist), h("p.muted", translate("aim_hint")));
  return { title: translate("aim"), back: deviceRoute(device), element, update, close };
}

const passed = (text) => h("p.status-line.healthy", statusIcon("healthy"), text);
const failed = (text) => h("p.status-line.uncertain", statusIcon("uncertain"), text);

function leafLine(frame) {
  // A model that can only alarm gives no answer, but it names a disease whenever it sees leaves.
  if (isAnswered(frame) || frame.labels.length) return passed(translate("aim_leaf"));
  return [failed(verdictText(frame)), h("p.detail", detailText(frame))];
}

function focusLine(sharpness) {
  if (sharpness === null) return null;
  return [
    sharpness >= GOOD_SHARPNESS ? passed(translate("aim_sharp")) : failed(translate("aim_soft")),
    h("meter", { max: 1, value: sharpness / (sharpness + GOOD_SHARPNESS), "aria-label": translate("aim_sharp") }),
  ];
}

// Small leaves are large enough if the model answers, since it scans a frame of many.
function distanceLine(frame) {
  if (frame.leaf_size === null || frame.closer) return null; // With `closer`, the first line says how far to go.
  const isFar = frame.leaf_size < MIN_LEAF_SIZE && !isAnswered(frame);
  return isFar ? failed(translate("aim_far")) : passed(translate("aim_near"));
}
