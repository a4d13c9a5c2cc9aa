// The status on a device's card: its colour, its banner, and any warning under the banner.
// edge/hub/web/views.py describes the fields of a card.

import { deviceRoute } from "./api.js";
import { collectingOffer } from "./collecting.js";
import { h, icon, statusIcon, timeAgo } from "./dom.js";
import { fleet } from "./fleet.js";
import { capitalise, formatDate, formatList, hasPhrase, translate } from "./i18n.js";

// A tone names both a colour and an icon. The worst comes first.
export const TONES = ["diseased", "uncertain", "offline", "healthy"];
const TONE_BY_STATUS = {
  diseased: "diseased",
  healthy: "healthy",
  offline: "offline",
  silent: "offline",
  checking: "offline",
  no_connection: "offline",
};
const TITLE_ORDER = new Intl.Collator(undefined, { numeric: true });

// Return the card as it should be shown, with `tone` added, `online` if the device takes commands, and `current` if its
// state holds for the present. While the page cannot reach the hub, a confirmed disease stays and every other status
// becomes "no connection", so that nothing is wrongly called healthy.
export function displayedCard(card) {
  const link = fleet.error ? "no_connection" : card.link;
  const online = link === "online";
  const status = !fleet.error || card.standing === "diseased" ? card.standing : link;
  const current = online || (link === "asleep" && status !== "checking");
  const diseases = status === card.standing ? card.diseases : [];
  const tone = TONE_BY_STATUS[status] ?? "uncertain";
  return { ...card, link, standing: status, diseases, online, current, tone };
}

export function cardsWorstFirst() {
  const byTone = (a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone);
  const possibleDiseaseFirst = (a, b) => Number(b.standing === "possible") - Number(a.standing === "possible");
  const cards = [...fleet.cards.values()].filter((card) => !fleet.checkOnly.includes(card.device)).map(displayedCard);
  return cards.sort((a, b) => byTone(a, b) || possibleDiseaseFirst(a, b) || TITLE_ORDER.compare(a.title, b.title));
}

// The coloured strip at the top of a card, with up to three lines of text.
export function banner(tone, overline, headline, subline, ...trailing) {
  const lines = [overline && h("p.overline", overline), h("p.headline", headline), subline && h("p.subline", subline)];
  return h(`.banner.${tone}`, statusIcon(tone), h(".banner-text", lines), trailing);
}

export function cardBanner(card, overline, ...trailing) {
  const diseases = capitalise(formatList(card.diseases));
  return banner(card.tone, overline, translate(`standing_${card.standing}`), diseases, ...trailing);
}

// Say why the card may not reflect the crop, and what to do about it. Each warning stays for as long as it is true.
export function cardWarnings(card) {
  if (!card.current) {
    const hasClash = card.problems.includes("clash") && card.link !== "no_connection";
    return hasClash ? h("p.warning", translate("hint_clash")) : offlineWarning(card);
  }
  // A camera that has failed is also blind after a day, but its own hint says what to do.
  const problems = card.problems.filter((problem) => problem !== "blind" || !card.problems.includes("camera"));
  const hints = problems.length || !card.paused ? problems : ["paused"];
  const texts = [
    ...hints.map((hint) => translate(`hint_${hint}`)),
    card.forgot && card.standing === "possible" && translate("hint_forgot"),
    card.view_fault && faultText(card.view_fault),
    card.correction_error && `${translate("correction_refused")} ${translate(`error_${card.correction_error}`)}`,
  ];
  const warnings = texts.filter(Boolean).map((text) => h("p.warning", text));
  const asleep = card.link === "asleep" && h("p.warning", translate("hint_asleep"), lastContact(card));
  return [warnings, asleep, card.view_fault === "unsuited" && collectingOffer(card)];
}

// Say what a device's fault means. An older device gives no code, and a newer one may give one that is unknown here.
export const faultText = (code) => translate(hasPhrase(`device_${code}`) ? `device_${code}` : "device_fault");

// Lines that link to the pictures behind a suspicion, show how far a disease has cleared, and name what was withdrawn.
export function cardEvidence(card) {
  const line = (picture, ...content) => {
    const href = picture ? deviceRoute(card.device, "history", picture) : deviceRoute(card.device, "history");
    return h("a.evidence", { href }, h("div", content), icon("next"));
  };
  const isTreated = (name) => card.alerts.some(({ mark, names }) => mark === "treated" && names.includes(name));
  const diseaseLine = ({ name, confirmed, clearing, picture }) => {
    if (!confirmed) return line(picture, translate("see_suspected", { name }));
    if (!clearing && !isTreated(name)) return null;
    const text = capitalise(translate("clearing", { name, percent: Math.round(100 * clearing) }));
    return line(picture, text, h("progress", { value: clearing, "aria-label": text }));
  };
  const withdrawalLine = ({ name, until, picture }) =>
    line(picture, translate("withdrawn", { name, day: formatDate(until) }));
  return [card.evidence.map(diseaseLine), card.withdrawn.map(withdrawalLine)];
}

function offlineWarning(card) {
  // The banner of a diseased crop does not show that the device is offline, so the warning says it.
  const connection = card.standing === "diseased" && h("strong", `${translate(`standing_${card.link}`)}. `);
  if (card.link === "no_connection") return h("p.warning", connection, translate("hint_no_connection"));
  const hint = { checking: "hint_no_connection", asleep: "hint_asleep" }[card.link] ?? "hint_absent";
  return h("p.warning", connection, translate(hint), lastContact(card));
}

const lastContact = (card) => card.heard && [` ${translate("last_heard")} `, timeAgo(card.heard), "."];
