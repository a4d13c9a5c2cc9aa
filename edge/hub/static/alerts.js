// Showing alerts, marking them as seen or treated, and sounding new ones while the page is open.

import { deviceRoute, deviceUrl, post } from "./api.js";
import { button, h, icon, showToast, timeAgo } from "./dom.js";
import { fleet } from "./fleet.js";
import { capitalise, formatList, translate } from "./i18n.js";

const TOAST_SECONDS = 15;
const VIBRATION_PATTERN_MS = [300, 150, 300, 150, 300];
const BEEP_START_SECONDS = [0, 0.45, 0.9];
const BEEP_SECONDS = 0.3;
const BEEP_HERTZ = 880;

let audio = null;
let knownAlerts = null; // It is null until the first overview, so that older alerts do not sound.

// Browsers allow sound only after the user has touched the page.
document.addEventListener("click", () => {
  if (!window.AudioContext) return;
  audio ??= new AudioContext();
  audio.resume();
});

const alertText = (alert) => capitalise(translate(`alert_${alert.event}`, { diseases: formatList(alert.names) }));

export function alertRow(device, alert) {
  const markButton = (mark) =>
    button("", translate(mark), () => post(`${deviceUrl(device)}/alerts/${alert.id}`, { mark }));
  const treatable = ["confirmed", "spreading"].includes(alert.event) && alert.mark !== "treated";
  const text = alert.diagnosis
    ? h("a", { href: deviceRoute(device, "history", alert.diagnosis) }, alertText(alert))
    : h("span", alertText(alert));
  return h(
    alert.mark ? ".alert" : ".alert.new",
    icon(alert.mark ? "healthy" : "bell"),
    h(
      "div",
      h("p.emphasis", text),
      h("p.muted", timeAgo(alert.age), alert.mark && [" · ", h("strong.mark", translate(alert.mark))]),
    ),
    h(".actions", !alert.mark && markButton("seen"), treatable && markButton("treated")),
  );
}

// Say whether alerts reach this phone while the page is closed. A page on a local network cannot push by itself, and
// the farmer must not be left thinking that it does.
export function pushStatusText() {
  if (!fleet.push) return translate("reach_page_only");
  if (fleet.push.error) return translate("reach_failing", { error: fleet.push.error });
  return translate("reach_ntfy");
}

// Show a toast, and vibrate and beep if the browser allows it.
export function soundAlert(text) {
  showToast([icon("bell"), text], TOAST_SECONDS);
  if (!audio) return;
  navigator.vibrate?.(VIBRATION_PATTERN_MS);
  for (const start of BEEP_START_SECONDS) {
    const beep = new OscillatorNode(audio, { type: "triangle", frequency: BEEP_HERTZ });
    beep.connect(audio.destination);
    beep.start(audio.currentTime + start);
    beep.stop(audio.currentTime + start + BEEP_SECONDS);
  }
}

// Sound an alert that has arrived since the last call, and put the number of unmarked alerts in the tab's title.
export function announceNewAlerts() {
  if (!fleet.cards) return;
  const alerting = [...fleet.cards.values()].filter(({ alert }) => alert && alert.event !== "cleared");
  const alertKey = (card) => `${card.device}/${card.alert.id}`;
  const newlyAlerting = knownAlerts && alerting.find((card) => !knownAlerts.has(alertKey(card)));
  if (newlyAlerting) soundAlert(`${newlyAlerting.title}: ${alertText(newlyAlerting.alert)}`);
  knownAlerts = new Set(alerting.map(alertKey));
  document.title = alerting.length ? `(${alerting.length}) leafedge` : "leafedge";
}
