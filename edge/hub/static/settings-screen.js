// Settings: the language, the theme, alerts, paired phones and downloads.

import { deviceRoute, downloadUrl, get } from "./api.js";
import { downloadLink, h, icon, renderIfChanged, section, setChildren, slot, toggleButton } from "./dom.js";
import { fleet } from "./fleet.js";
import { capitalise, language, translate } from "./i18n.js";
import { liveData } from "./live.js";
import { phonesSection } from "./phones.js";
import { applyTheme, chosenTheme, setPreference } from "./preferences.js";
import { alertSettings } from "./push.js";

const THEMES = ["auto", "light", "dark"];

export function settingsScreen() {
  const slots = { phones: slot(), grids: slot(), downloads: slot() };
  const alerts = alertSettings();
  const settings = liveData(() => get("api/settings"), render);

  function render({ labelled, ...pairing }) {
    renderIfChanged(slots.phones, pairing, () => phonesSection(pairing, settings.reload));
    renderIfChanged(slots.downloads, labelled, () => downloadsSection(labelled));
  }

  function update() {
    alerts.update();
    const grids = [...chooseDeviceByCrop()];
    renderIfChanged(slots.grids, grids, () => grids.length > 0 && section(translate("collected"), grids.map(gridLink)));
    settings.update(fleet.hubRevision);
  }

  const element = h(
    ".stack",
    section(translate("language"), languageChooser()),
    section(translate("theme"), themeChooser()),
    alerts.element,
    settings.status,
    slots.phones,
    slots.grids,
    slots.downloads,
  );
  return { tab: "settings", title: translate("tab_settings"), element, update };
}

export function languageChooser() {
  const choose = (code) => {
    setPreference("language", code);
    location.reload(); // The names of diseases and the advice have to be fetched in the new language too.
  };
  const buttons = Object.entries(language.languages).map(([code, name]) =>
    toggleButton("", name, code === language.code, () => choose(code)),
  );
  return h(".segments.two-columns", buttons);
}

function themeChooser() {
  const element = h(".segments");
  const themeButton = (theme) =>
    toggleButton("", translate(`theme_${theme}`), theme === chosenTheme(), () => choose(theme));
  const render = () => setChildren(element, THEMES.map(themeButton));
  const choose = (theme) => {
    setPreference("theme", theme);
    applyTheme();
    render();
  };
  return render();
}

// A crop's grid holds the pictures of all its devices. It opens on one that is online, whose model can guess.
function chooseDeviceByCrop() {
  const cards = [...(fleet.cards?.values() ?? [])].filter((card) => card.crop);
  cards.sort((a, b) => Number(a.link === "online") - Number(b.link === "online"));
  return new Map(cards.map((card) => [card.crop, card.device]));
}

const gridLink = ([crop, device]) =>
  h("a.button", { href: deviceRoute(device, "collected") }, icon("tag"), capitalise(crop));

function downloadsSection(labelledCount) {
  return section(
    translate("downloads"),
    downloadLink(downloadUrl("history.csv"), translate("download_history")),
    labelledCount > 0 &&
      downloadLink(downloadUrl("photos.zip"), translate("download_photos", { count: labelledCount })),
  );
}
