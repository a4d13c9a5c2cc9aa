// A live view, for aiming and focusing a fixed camera.

import { deviceRoute, deviceUrl, post } from "./api.js";
import { detailText, isAnswered, jpegDataUrl, verdictText } from "./diagnosis.js";
import { button, h, icon, setChildren, sleep, spinner, statusIcon } from "./dom.js";
import { translate } from "./i18n.js";

const FRAME_INTERVAL_MS = 1000;
const MAX_LIVE_MS = 5 * 60_000; // A page that is left open must not keep the camera busy all day.
const GOOD_SHARPNESS = 1.5; // This is a multiple of the least sharpness that the model accepts.
const MIN_LEAF_SIZE = 0.3; // This is a fraction of the frame's shorter side.

export function aimScreen({ device }) {
  const image = h("img", { alt: translate("picture") });
  const viewport = h(".frame", spinner());
  const checklist = h(".caption.controls");
  let closed = false;

  async function streamFrames() {
    const deadline = Date.now() + MAX_LIVE_MS;
    let stopReason = translate("aim_paused");
    try {
      while (!closed && Date.now() < deadline && !document.hidden) {
        await Promise.all([post(`${deviceUrl(device)}/aim`).then(showFrame), sleep(FRAME_INTERVAL_MS)]);
      }
    } catch (error) {
      stopReason = error.message;
    }
    const retry = button(".primary", translate("try_again"), () => {
      streamFrames(); // This is not awaited, or the button would look busy for the whole stream.
    });
    setChildren(viewport, h("span.missing", icon("aim")));
    setChildren(checklist, h("p.emphasis", stopReason), retry);
  }

  function showFrame(frame) {
    image.src = jpegDataUrl(frame.image);
    setChildren(viewport, image, h("span.badge", translate("live")));
    setChildren(checklist, leafLine(frame), focusLine(frame.sharpness), distanceLine(frame.leaf_size));
  }

  function close() {
    closed = true;
  }

  streamFrames();
  const element = h(".stack", h("article.card", viewport, checklist), h("p.muted", translate("aim_hint")));
  return { title: translate("aim"), back: deviceRoute(device), element, close };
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

function distanceLine(leafSize) {
  if (leafSize === null) return null;
  return leafSize < MIN_LEAF_SIZE ? failed(translate("aim_far")) : passed(translate("aim_near"));
}
