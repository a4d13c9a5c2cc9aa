// The first screen: a card for every device, with the worst first.

import { alertRow, pushStatusText } from "./alerts.js";
import { deviceRoute } from "./api.js";
import { cardCaption, framedPicture, marksShown, thumbnail } from "./diagnosis.js";
import { button, emptyState, h, icon, renderIfChanged, setChildren, statusIcon } from "./dom.js";
import { translate } from "./i18n.js";
import { TONES, cardBanner, cardWarning, cardsWorstFirst } from "./status.js";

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
  let cardElements = new Map();
  let maxShown = CARDS_PER_PAGE;

  function update() {
    const cards = cardsWorstFirst();
    const query = search.value.trim().toLowerCase();
    const matching = cards.filter((card) => `${card.title} ${card.device}`.toLowerCase().includes(query));
    const compact = cards.length >= MIN_DEVICES_FOR_COMPACT_LAYOUT;
    const tones = cards.map((card) => card.tone);
    counts.hidden = !compact;
    search.hidden = cards.length < MIN_DEVICES_FOR_SEARCH && !query;
    renderIfChanged(counts, tones, () => statusCounts(tones));
    renderList(matching.slice(0, maxShown), compact);
    const hasMore = matching.length > maxShown;
    renderIfChanged(footer, [hasMore, cards.length > 0, pushStatusText()], () => [
      hasMore && button("", translate("show_more"), showMore),
      !cards.length && emptyState("leaf", translate("no_devices")),
      h("a.push-note", { href: "#/settings" }, icon("bell"), h("span", pushStatusText())),
    ]);
  }

  // Each device keeps its element, and the list is rebuilt only when the order changes.
  function renderList(cards, compact) {
    cardElements = new Map(cards.map((card) => [card.device, renderCard(card, compact)]));
    const ordered = [...cardElements.values()];
    const sameOrder =
      ordered.length === list.children.length && ordered.every((element, index) => element === list.children[index]);
    if (!sameOrder) setChildren(list, ordered);
  }

  function renderCard(card, compact) {
    const small = compact && !card.diseases.length && card.tone !== "diseased";
    const element = cardElements.get(card.device) ?? h("article");
    element.className = card.tone === "offline" ? "card stale" : "card";
    return renderIfChanged(element, [card, small, marksShown()], () => cardContent(card, small));
  }

  function showMore() {
    maxShown += CARDS_PER_PAGE;
    update();
  }

  return { tab: "crops", element: h(".stack.wide", counts, search, list, footer), update };
}

function statusCounts(tones) {
  return TONES.map((tone) => {
    const count = tones.filter((other) => other === tone).length;
    return h(
      count ? `.count.${tone}` : ".count.none",
      h("strong", statusIcon(tone), String(count)),
      translate(COUNT_PHRASES[tone]),
    );
  });
}

function cardContent(card, small) {
  const { device, latest, simulated } = card;
  const href = deviceRoute(device);
  const header = [
    h("a", { href }, cardBanner(card, card.title, icon("next"))),
    cardWarning(card),
    card.alert && alertRow(device, card.alert),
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
    latest && framedPicture(device, latest, { simulated, loading: "lazy" }),
    h("a.card-summary", { href }, cardCaption(card)),
    card.diseases.length > 0 &&
      h("a.button.card-action", { href: `${href}/advice` }, translate("what_to_do"), icon("next")),
  ];
}
