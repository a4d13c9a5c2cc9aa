// A device's past pictures: a screen for the list, and a screen for one entry of it.

import { deviceRoute, deviceUrl, downloadUrl, get } from "./api.js";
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
  keyedList,
  renderIfChanged,
  slot,
  statusIcon,
  toggleButton,
} from "./dom.js";
import { fleet } from "./fleet.js";
import { capitalise, formatDateAndTime, formatDateWithYear, formatLongDate, formatTime, translate } from "./i18n.js";
import { labelControls, labelText, lastSaved } from "./labelling.js";
import { liveData } from "./live.js";

function entryTime(entry, withDate) {
  const time = withDate ? formatDateAndTime(entry.time) : formatTime(entry.time);
  if (entry.taken) {
    const taken = `${formatDateWithYear(entry.taken)}, ${formatTime(entry.taken)}`;
    return `${time} · ${translate("taken", { time: taken })}`;
  }
  return entry.clock_wrong ? `${time} · ${translate("clock_wrong")}` : time;
}

// Say that the hub has not received all the pictures that a device has taken, if it has not.
export const missingNote = (count) => count > 0 && h("p.warning", translate("pictures_missing", { count }));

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

export function historyScreen({ device }) {
  const slots = { filter: h(".segments"), missing: slot(), footer: slot() };
  const rows = h(".panel.rows", { hidden: true });
  const renderRows = keyedList(rows, ".rows");
  let diseasedOnly = false;
  let list = null; // What has been loaded: {diseasedOnly, entries, more, missing}.

  async function fetchEntries(query) {
    const filter = { diseasedOnly };
    const page = await get(`${deviceUrl(device)}/history`, { ...query, ...(diseasedOnly && { diseased: true }) });
    return { ...page, ...filter };
  }

  // The newest entries are fetched again after each change. Older ones that were loaded stay, if the two meet.
  const newest = liveData(
    () => fetchEntries({ count: list?.entries.length ?? 0 }),
    (page) => {
      const loaded = list?.diseasedOnly === page.diseasedOnly ? list.entries : [];
      const overlap = loaded.findIndex(({ id }) => id === page.entries[page.entries.length - 1]?.id);
      const older = overlap < 0 ? [] : loaded.slice(overlap + 1);
      list = { ...page, entries: [...page.entries, ...older], more: older.length ? list.more : page.more };
      render();
    },
  );

  async function showMore() {
    const lastId = () => list.entries[list.entries.length - 1]?.id;
    const before = lastId();
    const page = await fetchEntries({ before });
    if (before !== lastId() || page.diseasedOnly !== list.diseasedOnly) return;
    list = { ...page, entries: [...list.entries, ...page.entries] };
    render();
  }

  function filterButton(phrase, value) {
    return toggleButton("", translate(phrase), list.diseasedOnly === value, () => {
      diseasedOnly = value;
      newest.reload();
    });
  }

  function renderRow(element, entry, index) {
    const day = formatLongDate(entry.time);
    const startsDay = index === 0 || day !== formatLongDate(list.entries[index - 1].time);
    renderIfChanged(element, [entry, startsDay], () => [
      startsDay && h("h3", capitalise(day)),
      historyRow(device, entry),
    ]);
  }

  function render() {
    const { entries, more, missing } = list;
    renderIfChanged(slots.filter, list.diseasedOnly, () => [
      filterButton("all_pictures", false),
      filterButton("diseased_only", true),
    ]);
    renderIfChanged(slots.missing, missing, () => missingNote(missing));
    rows.hidden = !entries.length;
    renderRows(entries, (entry) => entry.id, renderRow);
    renderIfChanged(slots.footer, [entries.length > 0, more], () => [
      !entries.length && emptyState("photos", translate("no_history")),
      more && button("", translate("show_more"), showMore),
      downloadLink(downloadUrl("history.csv", { device }), translate("download_history")),
    ]);
  }

  function update() {
    // An entry that was labelled may be too far down the list to be fetched again.
    const labelled = lastSaved?.device === device && list?.entries.find(({ id }) => id === lastSaved.subject.id);
    if (labelled) labelled.label = lastSaved.label;
    newest.update(fleet.cards.get(device));
  }

  const element = h(".stack", slots.filter, newest.status, slots.missing, rows, slots.footer);
  return { title: translate("history"), back: deviceRoute(device), element, update };
}

export function historyEntryScreen({ device, simulated }, id) {
  const slots = { header: slot(), frame: slot(), labelling: slot(), advice: slot() };
  let page = null;
  const pageData = liveData(
    () => get(`${deviceUrl(device)}/history/${encodeURIComponent(id)}`),
    (loaded) => {
      page = loaded;
      update();
    },
  );

  function update() {
    pageData.update(fleet.cards?.get(device));
    if (!page) return;
    const { entry, advice, choices } = page;
    const labelling = { device, subject: { id }, diagnosis: entry, choices, imageUrl: pictureUrl(device, id, "clean") };
    renderIfChanged(slots.header, entry, () => verdictBanner(entry, entryTime(entry, true), false));
    renderIfChanged(slots.frame, marksShown(), () => framedPicture(device, entry, { simulated }));
    renderIfChanged(slots.labelling, [entry, choices], () => entry.can_label && labelControls(labelling));
    renderIfChanged(slots.advice, advice, () => advice.map(advicePanel));
  }

  const card = h("article.card", slots.header, slots.frame, slots.labelling);
  const element = h(".stack", pageData.status, card, slots.advice);
  return { title: translate("history"), back: deviceRoute(device, "history"), element, update };
}
