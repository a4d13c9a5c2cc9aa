// A device's past pictures: a screen for the list, and a screen for one entry of it.

import { deviceRoute, deviceUrl, get } from "./api.js";
import {
  advicePanel,
  diagnosisTone,
  framedPicture,
  marksShown,
  pictureUrl,
  thumbnail,
  verdictBanner,
  verdictText,
} from "./diagnosis.js";
import {
  button,
  downloadLink,
  emptyState,
  h,
  icon,
  renderIfChanged,
  setChildren,
  showToast,
  statusIcon,
  toggleButton,
} from "./dom.js";
import { capitalise, formatDate, formatLongDate, formatTime, translate } from "./i18n.js";
import { labelControls, labelText } from "./labelling.js";

// The list that was open last. Coming back from an entry restores its scroll position and the pages it had loaded.
let lastList = null;

function entryTime(entry, withDate) {
  const time = withDate ? `${formatDate(entry.time)}, ${formatTime(entry.time)}` : formatTime(entry.time);
  return entry.clock_wrong ? `${time} · ${translate("clock_wrong")}` : time;
}

export function historyRow(device, entry, { withDate = false } = {}) {
  const tone = diagnosisTone(entry);
  const text = h(
    "div",
    h("p.muted", entryTime(entry, withDate)),
    h(`p.status-line.${tone}`, statusIcon(tone), verdictText(entry, false)),
    entry.label && h("p.muted", labelText(entry.label)),
  );
  return h(
    "a.entry",
    { href: deviceRoute(device, "history", entry.id) },
    thumbnail(device, entry.id),
    text,
    icon("next"),
  );
}

// The rows of `entries`, with a heading before the first of each day.
function rowsByDay(device, entries) {
  return entries.map((entry, index) => {
    const day = formatLongDate(entry.time);
    const startsDay = index === 0 || day !== formatLongDate(entries[index - 1].time);
    return [startsDay && h("h3", capitalise(day)), historyRow(device, entry)];
  });
}

export function historyScreen({ device }, { backFromEntry }) {
  if (!backFromEntry || lastList?.device !== device) {
    lastList = { device, loaded: false, diseasedOnly: false, entries: [], hasMore: false, scroll: 0 };
  }
  const list = lastList;
  const element = h(".stack");

  // Load the newest page, or add the page that comes before the entry with the id `before`.
  async function loadPage(diseasedOnly, before) {
    const query = {};
    if (diseasedOnly) query.diseased = true;
    if (before) query.before = before;
    const page = await get(`${deviceUrl(device)}/history`, query);
    const entries = before ? [...list.entries, ...page.entries] : page.entries;
    Object.assign(list, { loaded: true, diseasedOnly, entries, hasMore: page.more });
    render();
  }

  function render() {
    const { entries, diseasedOnly, hasMore } = list;
    const filterButton = (text, value) => toggleButton("", text, diseasedOnly === value, () => loadPage(value));
    setChildren(
      element,
      h(".segments", filterButton(translate("all_pictures"), false), filterButton(translate("diseased_only"), true)),
      entries.length ? h(".panel.rows", rowsByDay(device, entries)) : emptyState("photos", translate("no_history")),
      hasMore && button("", translate("show_more"), () => loadPage(diseasedOnly, entries[entries.length - 1].id)),
      downloadLink(`api/history.csv?${new URLSearchParams({ device })}`, translate("download_history")),
    );
  }

  function close() {
    list.scroll = window.scrollY;
  }

  if (list.loaded) render();
  else loadPage(false).catch((error) => showToast(error.message));
  return { title: translate("history"), back: deviceRoute(device), element, scroll: list.scroll, close };
}

export function historyEntryScreen({ device, simulated }, id) {
  const element = h(".stack");
  const frame = h("div");
  let diagnosis = null;

  function update() {
    if (diagnosis) renderIfChanged(frame, marksShown(), () => framedPicture(device, diagnosis, { simulated }));
  }

  function copyLabelToList(label) {
    const listed = lastList?.entries.find((entry) => entry.id === id);
    if (listed) listed.label = label;
  }

  function render({ entry, advice, choices }) {
    diagnosis = entry;
    update();
    const imageUrl = pictureUrl(device, id, "clean");
    const card = h(
      "article.card",
      verdictBanner(entry, entryTime(entry, true), false),
      frame,
      entry.can_label &&
        labelControls({ device, subject: { id }, diagnosis, choices, imageUrl, onSaved: copyLabelToList }),
    );
    setChildren(element, card, advice.map(advicePanel));
  }

  const showError = (error) => setChildren(element, emptyState("photos", error.message));
  get(`${deviceUrl(device)}/history/${encodeURIComponent(id)}`).then(render, showError);
  return { title: translate("history"), back: deviceRoute(device, "history"), element, update };
}
