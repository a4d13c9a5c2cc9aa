// Starting and stopping collect mode, in which a device saves its pictures to be labelled and trained on.

import { deviceRoute, deviceUrl, post } from "./api.js";
import { button, h, icon } from "./dom.js";
import { translate } from "./i18n.js";

const canSwitch = (card) => card.link === "online" && card.commands.includes("collect");

function switchButton(card) {
  const text = translate(card.collecting ? "collect_stop" : "collect_start");
  return button("", text, () => post(`${deviceUrl(card.device)}/collect`, { on: !card.collecting }));
}

export function collectingControls(card) {
  const needsConfig = card.link === "online" && !card.collecting && !canSwitch(card);
  return [
    h("p", translate(card.collecting ? "collect_on" : "collect_off", { name: card.title })),
    canSwitch(card) && switchButton(card),
    needsConfig && h("p.muted", translate("collect_by_config")),
  ];
}

// The way out for a card whose model does not suit its view: collect, and then label.
export function collectingOffer(card) {
  const gridLink = h("a.button", { href: deviceRoute(card.device, "collected") }, icon("tag"), translate("collected"));
  return h(
    ".warning.offer",
    h("p", translate(card.collecting ? "collect_under_way" : "collect_offer")),
    !card.collecting && canSwitch(card) ? switchButton(card) : gridLink,
  );
}
