// The first screen: a card for every device, with the worst first.

import { cardAlerts } from "./alerts.js";
import { deviceRoute } from "./api.js";
import { cardCaption, framedPicture, marksShown, thumbnail } from "./diagnosis.js";
import { button, emptyState, h, icon, keyedList, renderIfChanged, statusIcon } from "./dom.js";
import { translate } from "./i18n.js";
import { pushStatusText } from "./push.js";
import { TONES, cardBanner, cardEvidence, cardWarnings, cardsWorstFirst } from "./status.js";

const CARDS_PER_PAGE = 20;
const MIN_DEVICES_FOR_COMPACT_LAYOUT = 3; // It has counts at the top, and small cards for devices with no disease.
const MIN_DEVICES_FOR_SEARCH = 9;
const COUNT_PHRASES = {
  diseased: "tally_diseased",
  uncertain: "tally_doubt",
  offline: "tally_absent",
  healthy: "tally_healthy",
};

export function overviewScreen() {
  const counts = h(".status-counts");
  const search = h("input", {
    type: "search",
    placeholder: translate("search"),
    "aria-label": translate("search"),
    oninput: update,
  });
  const list = h(".cards");
  const footer = h(".stack");
  const renderList = keyedList(list, "article");
  let maxShown = CARDS_PER_PAGE;

  function update() {
    const cards = cardsWorstFirst();
    const query = search.value.trim().toLowerCase();
    const matching = cards.filter((card) => `${card.title} ${card.device}`.toLowerCase().includes(query));
    const compact = cards.length >= MIN_DEVICES_FOR_COMPACT_LAYOUT;
    const totals = TONES.map((tone) => cards.filter((card) => isCountedAs(card, tone)).length);
    counts.hidden = !compact;
    search.hidden = cards.length < MIN_DEVICES_FOR_SEARCH && !query;
    renderIfChanged(counts, totals, () => statusCounts(totals));
    renderList(
      matching.slice(0, maxShown),
      (card) => card.device,
      (element, card) => renderCard(element, card, compact),
    );
    const hasMore = matching.length > maxShown;
    renderIfChanged(footer, [hasMore, cards.length > 0, matching.length > 0, pushStatusText()], () => [
      hasMore && button("", translate("show_more"), showMore),
      !cards.length && emptyState("leaf", translate("no_devices")),
      cards.length > 0 && !matching.length && emptyState("leaf", translate("no_match")),
      cards.length > 0 && h("a.button", { href: "#/status" }, icon("table"), translate("fleet")),
      h("a.push-note", { href: "#/settings" }, icon("bell"), h("span", pushStatusText())),
    ]);
  }

  function showMore() {
    maxShown += CARDS_PER_PAGE;
    update();
  }

  return { tab: "crops", element: h(".stack.wide", counts, search, list, footer), update };
}

function renderCard(element, card, compact) {
  const small = compact && !card.diseases.length && card.tone !== "diseased";
  element.className = card.tone === "offline" ? "card stale" : "card";
  renderIfChanged(element, [card, small, marksShown()], () => cardContent(card, small));
}

// A device that is out of contact counts as such even if it is diseased, so it may count twice.
const isCountedAs = (card, tone) => (tone === "offline" ? !card.current : card.tone === tone);

function statusCounts(totals) {
  return TONES.map((tone, index) => {
    const count = totals[index];
    return h(
      count ? `.count.${tone}` : ".count.none",
      h("strong", statusIcon(tone), String(count)),
      translate(COUNT_PHRASES[tone]),
    );
  });
}

function cardContent(card, small) {
  const { device, latest, simulated, spots } = card;
  const href = deviceRoute(device);
  const header = [
    h("a", { href }, cardBanner(card, card.title, icon("next"))),
    cardWarnings(card),
    cardAlerts(card),
    cardEvidence(card),
  ];
  if (small) {
    return [
      header,
      simulated && h("p.simulated", translate("simulated")),
      h("a.card-summary", { href }, latest && thumbnail(device, latest.id), cardCaption(card)),
    ];
  }
  return [
    header,
    latest && framedPicture(device, latest, { simulated, spots, loading: "lazy", preview: true }),
    h("a.card-summary", { href }, cardCaption(card)),
    card.diseases.length > 0 &&
      h("a.button.card-action", { href: `${href}/advice` }, translate("what_to_do"), icon("next")),
  ];
}
