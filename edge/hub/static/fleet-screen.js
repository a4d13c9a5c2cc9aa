// Every device and every model in figures, for whoever runs the fleet. `leafedge status` prints the same.

import { deviceRoute, get } from "./api.js";
import { h, icon, renderIfChanged, section, slot, timeAgo } from "./dom.js";
import { fleet } from "./fleet.js";
import { capitalise, formatList, translate } from "./i18n.js";
import { liveData } from "./live.js";
import { faultText } from "./status.js";

const REFRESH_MS = 15_000;
const PANELS_PER_PAGE = 60;

export function fleetScreen() {
  const slots = { models: slot(), devices: h(".cards"), more: slot() };
  let maxShown = PANELS_PER_PAGE;
  let status = null;
  const data = liveData(() => get("api/status"), render);
  const timer = setInterval(data.reload, REFRESH_MS);

  function render(loaded = status) {
    status = loaded;
    const devices = status.devices.filter(({ device }) => !fleet.checkOnly.includes(device));
    const showMore = () => {
      maxShown += PANELS_PER_PAGE;
      render();
    };
    renderIfChanged(slots.models, status.models, () => status.models.length > 0 && modelsSection(status.models));
    renderIfChanged(slots.devices, [devices, maxShown], () => devices.slice(0, maxShown).map(devicePanel));
    const hasMore = devices.length > maxShown;
    renderIfChanged(slots.more, hasMore, () => hasMore && h("button", { onclick: showMore }, translate("show_more")));
  }

  const element = h(".stack.wide", data.status, slots.models, slots.devices, slots.more);
  const update = () => data.update(fleet.hubRevision);
  return { title: translate("fleet"), back: "#/", element, update, close: () => clearInterval(timer) };
}

const share = (part, count) =>
  count ? translate("share_of", { percent: Math.round((100 * part) / count), count }) : "–";

function table(headings, rows) {
  const row = (tag, cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, cell)),
    );
  return h(
    "table",
    row(
      "th",
      headings.map((key) => translate(key)),
    ),
    rows.map((cells) => row("td", cells)),
  );
}

function modelTable(records) {
  const cells = (record) => [
    record.model,
    share(record.declined, record.pictures),
    share(record.agreed, record.checked),
  ];
  return table(["about_model", "fleet_declined", "fleet_agreed"], records.map(cells));
}

function modelsSection(records) {
  return section(translate("fleet_models"), modelTable(records), h("p.small", translate("fleet_models_hint")));
}

function devicePanel(status) {
  const waiting = status.unsent + status.backlog;
  const facts = {
    fleet_contact: [
      translate(status.connection === "online" ? "fleet_online" : `standing_${status.connection}`),
      status.heard && [", ", timeAgo(status.heard)],
    ],
    crop: capitalise(fleet.cards?.get(status.device)?.crop ?? ""),
    about_model: status.model,
    about_version: status.version,
    fleet_waiting: String(waiting),
    fleet_missing: status.missing > 0 && String(status.missing),
    fleet_declined_lately: status.declined_lately !== null && `${Math.round(100 * status.declined_lately)}%`,
  };
  const rows = Object.entries(facts).map(([key, value]) => value && [h("dt", translate(key)), h("dd", value)]);
  return h(
    "section.panel",
    h("a.entry", { href: deviceRoute(status.device) }, h("div", h("h2", status.name)), icon("next")),
    status.faults.map(({ code, text }) => h("p.warning", { title: text }, faultText(code))),
    h("dl", rows),
    status.models.length > 0 && modelTable(status.models),
    status.trial && trialPart(status),
  );
}

function trialPart({ device, trial, names }) {
  const describe = (answer) => {
    if (answer === "healthy") return translate("answer_healthy");
    if (answer === "declined") return translate("trend_declined");
    return capitalise(formatList(answer.split("+").map((label) => names[label] ?? label)));
  };
  const cells = (kind) => [
    describe(kind.current),
    describe(kind.trial),
    h("a.example", { href: deviceRoute(device, "history", kind.diagnosis) }, String(kind.pictures), icon("next")),
  ];
  return [
    h("h3", translate("trial", { model: trial.model })),
    h("p", translate("trial_counts", { count: trial.pictures, disagreed: trial.disagreed, declined: trial.declined })),
    trial.disagreements.length > 0 &&
      table(["trial_current", "trial_new", "trial_pictures"], trial.disagreements.map(cells)),
  ];
}
