// Showing alerts, marking them as seen or treated, and sounding new ones while the page is open.

import { deviceRoute, deviceUrl, post } from "./api.js";
import { button, h, icon, showToast, sleep, timeAgo } from "./dom.js";
import { fleet } from "./fleet.js";
import { capitalise, formatList, hasPhrase, translate } from "./i18n.js";

const TOAST_SECONDS = 15;
const VIBRATION_PATTERN_MS = [300, 150, 300, 150, 300];
const BEEP_START_SECONDS = [0, 0.45, 0.9];
const BEEP_SECONDS = 0.3;
const BEEP_HERTZ = 880;
const AUDIO_START_MS = 3000;

let audio = null;
let knownAlerts = null; // It is null until the first overview, so that older alerts do not sound.

// Browsers allow sound only after the user has touched the page. This runs before the handler of whatever was tapped.
document.addEventListener("click", unlockAudio, { capture: true });

function unlockAudio() {
  if (!window.AudioContext) return;
  audio ??= new AudioContext();
  audio.resume();
}

function alertText({ event, names, message }) {
  const key = `alert_${event}`;
  return hasPhrase(key) ? capitalise(translate(key, { diseases: formatList(names) })) : message;
}

export function alertRow(device, alert) {
  const markButton = (phrase, mark) =>
    button("", translate(phrase), () => post(`${deviceUrl(device)}/alerts/${alert.id}`, { mark }));
  const isTreated = alert.mark === "treated";
  const text = alert.diagnosis
    ? h("a", { href: deviceRoute(device, "history", alert.diagnosis) }, alertText(alert))
    : h("span", alertText(alert));
  const mark =
    alert.mark && h("p", h("strong.mark", translate(alert.mark)), alert.marked && [" · ", timeAgo(alert.marked)]);
  return h(
    alert.mark ? ".alert" : ".alert.new",
    icon(alert.mark ? "healthy" : "bell"),
    h("div", h("p.emphasis", text), h("p.muted", timeAgo(alert.age)), mark),
    h(
      ".actions",
      !alert.mark && markButton("seen", "seen"),
      alert.treatable && !isTreated && markButton("treated", "treated"),
      isTreated && markButton("undo", null),
    ),
  );
}

export const cardAlerts = (card) => card.alerts.map((alert) => alertRow(card.device, alert));

// Show a toast, and vibrate and beep if the browser allows it. Returns whether it beeped.
export async function soundAlert(text) {
  showToast([icon("bell"), text], TOAST_SECONDS);
  if (!audio) return false;
  navigator.vibrate?.(VIBRATION_PATTERN_MS);
  await Promise.race([audio.resume(), sleep(AUDIO_START_MS)]);
  if (audio.state !== "running") return false;
  for (const start of BEEP_START_SECONDS) {
    const beep = new OscillatorNode(audio, { type: "triangle", frequency: BEEP_HERTZ });
    beep.connect(audio.destination);
    beep.start(audio.currentTime + start);
    beep.stop(audio.currentTime + start + BEEP_SECONDS);
  }
  return true;
}

// Sound an alert that has arrived since the last call, and put the number of unmarked alerts in the tab's title.
export function announceNewAlerts() {
  if (!fleet.cards) return;
  const alerts = [...fleet.cards.values()].flatMap((card) =>
    card.alerts.map((alert) => ({ card, alert, key: `${card.device}/${alert.id}` })),
  );
  const unread = alerts.filter(({ alert }) => !alert.mark && alert.urgent);
  const arrived = knownAlerts && unread.find(({ key }) => !knownAlerts.has(key));
  if (arrived) soundAlert(`${arrived.card.title}: ${alertText(arrived.alert)}`);
  knownAlerts = new Set(alerts.map(({ key }) => key));
  document.title = unread.length ? `(${unread.length}) leafedge` : "leafedge";
}
