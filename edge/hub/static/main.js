// The entry point. It opens the screen that the address asks for, and draws the bars around it.
//
// Each `*-screen.js` file has a function that returns a screen. Only `element` is required:
//   element     the screen's content
//   title       the text in the top bar
//   tab         the tab to highlight
//   hideTabs    whether to leave out the tab bar
//   back        the address of the back button
//   update()    is called when it opens, and whenever the fleet changes
//   close()     is called when another screen opens
//
// The overview, the leaf check and the screens that Back leads to are kept while another is open, with their state.

import { aimScreen } from "./aim-screen.js";
import { announceNewAlerts } from "./alerts.js";
import { deviceScreen } from "./device-screen.js";
import { reloadMissingPictures } from "./diagnosis.js";
import { h, icon, refreshTimesAgo, renderIfChanged, setChildren, sleep, spinner } from "./dom.js";
import { fleetScreen } from "./fleet-screen.js";
import { fleet, pollFleet } from "./fleet.js";
import { gridScreen } from "./grid-screen.js";
import { historyEntryScreen, historyScreen } from "./history-screen.js";
import { loadLanguage, translate } from "./i18n.js";
import { ignoredSpotsScreen } from "./ignored-spots-screen.js";
import { leafCheckScreen } from "./leaf-check-screen.js";
import { overviewScreen } from "./overview-screen.js";
import { pairingScreen } from "./pairing-screen.js";
import { adoptPreferencesFromQuery, applyTheme, systemDarkMode } from "./preferences.js";
import { settingsScreen } from "./settings-screen.js";
import { ignoreDoubleTaps } from "./taps.js";

const TABS = [
  { name: "crops", href: "#/", iconName: "leaf" },
  { name: "check", href: "#/check", iconName: "camera" },
  { name: "settings", href: "#/settings", iconName: "settings" },
];
const ALWAYS_KEPT = ["overview", "check"];
const LANGUAGE_RETRY_MS = 2000;
const REFRESH_TIMES_MS = 10_000;

let screen;
let screenKey; // This identifies the open screen, which is kept for as long as its key stays the same.
const keptScreens = new Map(); // From a key to {screen, scroll}.

const logo = h("img", { src: "icon.svg", alt: "" }); // It is made once, so that it still shows while the hub is down.
const byId = (id) => document.getElementById(id);
const loadingScreen = () => ({ element: h(".empty", spinner()), hideTabs: true });

function routeSegments() {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return []; // The address has a malformed escape.
  }
}

// Return the key of the screen that should be open, and a function that creates it.
function resolveRoute() {
  const [page, ...rest] = routeSegments();
  if (page === "pair") return { key: location.hash, create: () => pairingScreen(...rest) };
  if (fleet.error === "not_paired") return { key: "unpaired", create: pairingScreen };
  if (!fleet.cards) return { key: "loading", create: loadingScreen };
  if (page === "check") return { key: page, create: leafCheckScreen };
  if (page === "settings") return { key: page, create: settingsScreen };
  if (page === "status") return { key: page, create: fleetScreen };
  const [device, subpage, id] = rest;
  if (page === "device" && fleet.cards.has(device)) {
    return { key: location.hash, create: () => createDeviceScreen(fleet.cards.get(device), subpage, id) };
  }
  return { key: "overview", create: overviewScreen };
}

function createDeviceScreen(card, subpage, id) {
  switch (subpage) {
    case "aim":
      return aimScreen(card);
    case "spots":
      return ignoredSpotsScreen(card);
    case "collected":
      return gridScreen(card);
    case "history":
      return id ? historyEntryScreen(card, id) : historyScreen(card);
    default:
      return deviceScreen(card, { scrollToAdvice: subpage === "advice" });
  }
}

function openScreen(key, create) {
  screen?.close?.();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  if (screen) keptScreens.set(screenKey, { screen, scroll: window.scrollY });
  const kept = keptScreens.get(key);
  for (const other of keptScreens.keys()) {
    if (!ALWAYS_KEPT.includes(other) && !key.startsWith(`${other}/`)) keptScreens.delete(other);
  }
  screen = kept?.screen ?? create();
  screenKey = key;
  setChildren(byId("screen"), screen.element);
  screen.update?.();
  window.scrollTo(0, kept?.scroll ?? 0);
}

function render() {
  const { key, create } = resolveRoute();
  if (key !== screenKey) openScreen(key, create);
  else screen.update?.();
  reloadMissingPictures();
  renderTopBar();
  renderNotices();
  renderTabs();
  announceNewAlerts();
}

// Return the key of the phrase that says which connection is down, or null if none is.
function connectionProblem() {
  if (fleet.error === "not_paired") return null;
  if (fleet.error) return `error_${fleet.error}`;
  if (fleet.cards && !fleet.connected) return "no_broker";
  return null;
}

function renderTopBar() {
  const problem = connectionProblem();
  renderIfChanged(byId("top"), [screenKey, problem], () => [
    screen.back
      ? h("a.button.icon-button", { href: screen.back, "aria-label": translate("back") }, icon("back"))
      : logo,
    h("h1", screen.title ?? "leafedge"),
    problem && h("span.connection.lost", translate("not_live")),
    // Beside a device's name, "Live" would seem to describe the device, so only the overview shows it.
    !problem && screenKey === "overview" && h("span.connection", translate("live")),
  ]);
}

function renderNotices() {
  const faults = fleet.error === "not_paired" ? [] : fleet.faults.map((fault) => `fault_${fault}`);
  const keys = [connectionProblem(), ...faults].filter(Boolean);
  renderIfChanged(byId("notices"), keys, () => keys.map((key) => h("p.notice", { role: "alert" }, translate(key))));
}

function renderTabs() {
  const tab = ({ name, href, iconName }) =>
    h("a", { href, "aria-current": name === (screen.tab ?? "crops") }, icon(iconName), translate(`tab_${name}`));
  renderIfChanged(byId("tabs"), [screen.tab, screen.hideTabs], () => !screen.hideTabs && TABS.map(tab));
}

async function loadLanguageWithRetries() {
  for (;;) {
    try {
      return await loadLanguage();
    } catch {
      await sleep(LANGUAGE_RETRY_MS);
    }
  }
}

async function start() {
  history.scrollRestoration = "manual";
  ignoreDoubleTaps();
  adoptPreferencesFromQuery();
  applyTheme();
  systemDarkMode.onchange = applyTheme;
  await loadLanguageWithRetries();
  window.addEventListener("hashchange", render);
  document.addEventListener("rerender", render);
  setInterval(refreshTimesAgo, REFRESH_TIMES_MS);
  render();
  pollFleet(render);
}

start();
