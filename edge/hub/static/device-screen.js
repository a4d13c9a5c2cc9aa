// One device: the state of its crop, the advice, its tools, and what it has seen.

import { alertRow, cardAlerts } from "./alerts.js";
import { deviceRoute, deviceUrl, get, post } from "./api.js";
import { trendChart } from "./chart.js";
import { advicePanel, cardCaption, framedPicture, marksShown, pictureUrl } from "./diagnosis.js";
import { button, confirmSheet, h, icon, renderIfChanged, section, showToast, slot } from "./dom.js";
import { fleet } from "./fleet.js";
import { historyRow, missingNote } from "./history-screen.js";
import { capitalise, hasPhrase, translate } from "./i18n.js";
import { labelControls } from "./labelling.js";
import { liveData } from "./live.js";
import { cardBanner, cardEvidence, cardWarnings, displayedCard, faultText } from "./status.js";

export function deviceScreen({ device, title }, { scrollToAdvice }) {
  const slots = {
    header: slot(),
    picture: slot(),
    caption: slot(),
    labelling: slot(),
    tools: slot(),
    advice: slot(),
    chart: slot(),
    alerts: slot(),
    history: slot(),
    about: slot(),
  };
  const cardElement = h("article.card", slots.header, slots.picture, slots.caption, slots.labelling);
  let page = null; // Everything that the hub says about the device besides its card.
  const pageData = liveData(
    () => get(deviceUrl(device)),
    (loaded) => {
      page = loaded;
      update();
    },
  );

  // The card comes with the overview, so it is drawn at once. The rest of the page is fetched after each change to it.
  function update() {
    if (!fleet.cards?.has(device)) return;
    const card = displayedCard(fleet.cards.get(device));
    renderCard(card);
    if (page) {
      renderLabelling(card);
      renderSections(card);
    }
    pageData.update(fleet.cards.get(device));
  }

  function renderCard(card) {
    const { latest } = card;
    cardElement.classList.toggle("stale", card.tone === "offline");
    renderIfChanged(slots.header, { ...card, latest: null }, () => [
      cardBanner(card, capitalise(card.crop)),
      cardWarnings(card),
      cardAlerts(card),
      cardEvidence(card),
    ]);
    const pictureInputs = [latest?.id, card.pictured, card.online, card.spots, marksShown()];
    const pictureOptions = { ...card, preview: true };
    renderIfChanged(slots.picture, pictureInputs, () => latest && framedPicture(device, latest, pictureOptions));
    renderIfChanged(slots.caption, card, () => cardCaption(card));
  }

  function renderLabelling(card) {
    const { label, choices } = page;
    const { latest } = page.card;
    // Until the page catches up with the card, the question is about an older picture than the one above it.
    slots.labelling.inert = latest?.id !== card.latest?.id;
    renderIfChanged(slots.labelling, [latest, label, choices], () => {
      if (!latest?.can_label) return null;
      const imageUrl = pictureUrl(device, latest.id, "clean");
      return labelControls({ device, subject: { id: latest.id }, diagnosis: { ...latest, label }, choices, imageUrl });
    });
  }

  function renderSections(card) {
    const advice = card.current || card.diseases.length ? page.advice : [];
    const earlierAlerts = page.alerts.filter((alert) => !card.alerts.some(({ id }) => id === alert.id));
    const toolInputs = [card.online, card.commands, card.crop, Boolean(page.card.latest)];
    renderIfChanged(slots.tools, toolInputs, () => toolButtons(card, page));
    renderIfChanged(slots.advice, advice, () => advice.map(advicePanel));
    // A model that can only alarm would fill the chart with disease.
    const hours = card.problems.includes("only_alarms") ? [] : page.hours;
    renderIfChanged(slots.chart, [hours, page.missing, Math.floor(page.now / 3600)], () => {
      const note = missingNote(page.missing);
      return trendChart(hours, page.now, note) ?? note;
    });
    renderIfChanged(slots.alerts, earlierAlerts, () => alertsSection(device, earlierAlerts));
    renderIfChanged(slots.history, page.history, () => historySection(device, page.history));
    renderIfChanged(slots.about, [page.details, card.link], () => aboutSection(card, page.details));
    if (scrollToAdvice) slots.advice.scrollIntoView();
    scrollToAdvice = false;
  }

  const element = h(
    ".stack",
    cardElement,
    pageData.status,
    slots.tools,
    slots.advice,
    slots.chart,
    slots.alerts,
    slots.history,
    slots.about,
  );
  return { title, back: "#/", element, update };
}

function toolButtons(card, page) {
  const { device } = card;
  const commands = card.online ? card.commands : [];
  const toolLink = (iconName, subpage) =>
    h("a.button", { href: deviceRoute(device, subpage) }, icon(iconName), translate(subpage));
  const capture = async () => {
    await post(`${deviceUrl(device)}/capture`);
    showToast(translate("captured"), 3);
    window.scrollTo(0, 0);
  };
  return h(
    ".tools",
    commands.includes("capture") && button(".primary", [icon("camera"), translate("check_now")], capture),
    commands.includes("aim") && toolLink("aim", "aim"),
    commands.includes("ignore") && page.card.latest && toolLink("spot", "spots"),
    card.crop && toolLink("tag", "collected"),
  );
}

function alertsSection(device, alerts) {
  if (!alerts.length) return null;
  const rows = alerts.map((alert) => alertRow(device, alert));
  return section(translate("alerts"), rows);
}

function historySection(device, entries) {
  if (!entries.length) return null;
  const rows = entries.map((entry) => historyRow(device, entry, { withDate: true }));
  const link = h("a.button", { href: deviceRoute(device, "history") }, icon("clock"), translate("whole_history"));
  return section(translate("history"), h(".rows", rows), link);
}

const formatInterval = (seconds) => (seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`);

// The device's own English sentence has the details, for whoever set it up.
function faultNote({ code, text }) {
  const original = h("details", h("summary", translate("fault_details")), h("p", { lang: "en" }, capitalise(text)));
  return h(".warning", h("p", faultText(code)), original);
}

function aboutSection(card, details) {
  const facts = {
    about_name: card.device,
    about_camera: hasPhrase(`camera_${details.camera}`) ? translate(`camera_${details.camera}`) : details.camera,
    about_interval: details.interval > 0 && formatInterval(details.interval),
    about_unreadable: details.unreadable && String(details.unreadable),
    about_temperature: details.temperature && `${Math.round(details.temperature)} °C`,
    about_disk: details.disk_free_mb && `${(details.disk_free_mb / 1000).toFixed(1)} GB`,
    about_model: details.model,
    about_version: details.version,
  };
  const rows = Object.entries(facts).map(([key, value]) => value && [h("dt", translate(key)), h("dd", value)]);
  const removeDevice = () =>
    confirmSheet(translate("forget"), h("p", translate("forget_sure", { name: card.title })), async () => {
      await post(`${deviceUrl(card.device)}/forget`);
      location.hash = "#/";
    });
  return section(
    translate("about"),
    details.faults.map(faultNote),
    h("dl", rows),
    ["offline", "silent"].includes(card.link) && button("", translate("forget"), removeDevice),
  );
}
