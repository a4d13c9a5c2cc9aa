// The labelling grid: the pictures of one crop, the most useful first, to be labelled many at a time.

import { deviceRoute, deviceUrl, get, post } from "./api.js";
import { collectingControls } from "./collecting.js";
import { picture } from "./diagnosis.js";
import { button, emptyState, h, icon, keyedList, openSheet, renderIfChanged, slot, toggleButton } from "./dom.js";
import { fleet } from "./fleet.js";
import { addPhotosButton, gridCell, gridPictureUrl } from "./grid.js";
import { capitalise, formatDateAndTime, translate } from "./i18n.js";
import { answerList, answerText, labelText } from "./labelling.js";
import { liveData } from "./live.js";

const LISTS = ["leaves", "frames", "labelled"];
const NARROW_PAGE_PICTURES = 12;
const WIDE_PAGE_PICTURES = 24;
const WIDE_PIXELS = 700;
const PREPARING_POLL_MS = 2000;

export function gridScreen({ device, crop }) {
  const slots = { lists: slot(), notes: slot(), tally: slot(), footer: slot(), collecting: slot() };
  const cells = h(".picture-grid");
  const renderCells = keyedList(cells, ".cell");
  const bar = h(".selection-bar");
  const count = window.innerWidth < WIDE_PIXELS ? NARROW_PAGE_PICTURES : WIDE_PAGE_PICTURES;
  const selected = new Set();
  const undoSteps = []; // For each action, the answers that put its pictures back as they were.
  let query = { list: "leaves", offset: 0, label: "" };
  let grid = null;
  let isPolling = false;
  let pollTimer = null;
  let isOpen = true;
  const isBeingUsed = () => selected.size > 0 || Boolean(document.querySelector("dialog[open]"));

  const data = liveData(
    async () => ({ asked: query, loaded: await get(`${deviceUrl(device)}/grid`, { ...query, count }) }),
    ({ asked, loaded }) => {
      if (asked !== query) return;
      // The order changes as guesses come in. That must not move pictures from under the farmer's finger.
      if (!(grid && isBeingUsed())) grid = loaded;
      isPolling = loaded.preparing > 0 || grid !== loaded;
      cells.inert = false;
      render();
    },
  );

  function poll() {
    const isWaiting = isPolling || grid?.total === 0;
    if (isOpen && isWaiting && !document.hidden && !isBeingUsed()) data.reload();
    pollTimer = isOpen ? setTimeout(poll, PREPARING_POLL_MS) : null;
  }

  function show(changes) {
    query = { ...query, ...changes };
    selected.clear();
    cells.inert = true;
    data.reload();
    render();
    window.scrollTo(0, 0);
  }

  function select(keys, isSelected) {
    for (const key of keys) selected[isSelected ? "add" : "delete"](key);
    render();
  }

  async function send(answers) {
    bar.inert = true;
    try {
      await post(`${deviceUrl(device)}/labels`, { answers });
    } finally {
      bar.inert = false;
    }
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  }

  // Give each of the items the label that `answerOf` returns for it, or none if that is null.
  async function save(items, answerOf) {
    const toAnswer = ({ key }, label) => ({ held: key, answer: label?.answer ?? null, diseases: label?.diseases });
    await send(items.map((item) => toAnswer(item, answerOf(item))));
    undoSteps.push(items.map((item) => toAnswer(item, item.inherited ? null : item.label)));
    show({ offset: grid.offset });
  }

  async function undo() {
    await send(undoSteps[undoSteps.length - 1]);
    undoSteps.pop();
    show({ offset: grid.offset });
  }

  function answersFor(items) {
    const removable = items.filter((item) => item.label && !item.inherited);
    return [
      answerList(grid.choices, (answer, diseases) => save(items, () => ({ answer, diseases }))),
      removable.length > 0 && button("", translate("remove_label"), () => save(removable, () => null)),
    ];
  }

  function enlarge(item) {
    const sheet = openSheet(
      translate("what_is_it"),
      h(".frame", picture(gridPictureUrl(item.key, { large: 1 }))),
      h(
        ".stack",
        h("p.muted", `${item.from} · ${formatDateAndTime(item.time)}`),
        item.label && h("p.emphasis", labelText(item.label)),
        !item.label && item.guess && h("p.emphasis", translate("model_guess", { answer: answerText(item.guess) })),
        answersFor([item]),
      ),
    );
    sheet.classList.add("enlarged");
  }

  function render() {
    if (!grid) return;
    renderIfChanged(slots.lists, [grid.counts, query.list], listChooser);
    renderIfChanged(slots.tally, [grid.tally, query], () => query.list === "labelled" && tallyChooser());
    const isOnline = fleet.cards?.get(device)?.link === "online";
    renderIfChanged(slots.notes, [query.list, grid.preparing, grid.total > 0, isOnline], () => notes(isOnline));
    renderCells(
      grid.pictures,
      (item) => item.key,
      (cell, item) => gridCell(cell, item, selected.has(item.key), { select, enlarge }),
    );
    renderIfChanged(slots.footer, [grid.offset, grid.total, grid.left_out], footer);
    renderIfChanged(bar, [[...selected], grid.pictures, undoSteps.length], barContent);
  }

  function listChooser() {
    const lists = LISTS.filter((list) => list !== "frames" || grid.counts.frames > 0 || query.list === list);
    const listButton = (list) =>
      toggleButton("", countedText(translate(`list_${list}`), grid.counts[list]), list === query.list, () =>
        show({ list, offset: 0, label: "" }),
      );
    return h(".segments.counted", lists.map(listButton));
  }

  function tallyChooser() {
    const tallyButton = (entry) => {
      const isChosen = entry.label === query.label;
      const choose = () => show({ offset: 0, label: isChosen ? "" : entry.label });
      return toggleButton("", `${answerText(entry)} (${entry.count})`, isChosen, choose);
    };
    return h(".segments.tally", grid.tally.map(tallyButton));
  }

  function notes(isOnline) {
    const isUnlabelled = query.list !== "labelled";
    return [
      isUnlabelled && !isOnline && h("p.warning", translate("grid_offline")),
      isUnlabelled && grid.preparing > count && h("p.warning", translate("grid_preparing", { count: grid.preparing })),
      grid.total > 0 && h("p.muted", translate(`list_${query.list}_hint`)),
      grid.total === 0 && emptyState("tag", translate(isUnlabelled ? "grid_empty" : "grid_no_labels")),
    ];
  }

  function footer() {
    const { offset, total } = grid;
    const turn = (pages) => () => show({ offset: offset + pages * count });
    return [
      h(
        ".actions",
        offset > 0 && button("", [icon("back"), translate("previous")], turn(-1)),
        offset + count < total && button("", [translate("next"), icon("next")], turn(1)),
      ),
      grid.left_out > 0 && h("p.small", translate("grid_sample", { count: grid.left_out })),
    ];
  }

  function barContent() {
    const items = grid.pictures.filter(({ key }) => selected.has(key));
    if (!items.length) {
      const keys = grid.pictures.map(({ key }) => key);
      return [
        undoSteps.length > 0 &&
          button("", translate("undo_count", { count: undoSteps[undoSteps.length - 1].length }), undo),
        keys.length > 0 && button("", translate("select_all"), () => select(keys, true)),
      ];
    }
    const guessed = items.filter((item) => item.guess && !item.label);
    const openAnswers = () => openSheet(translate("selected", { count: items.length }), answersFor(items));
    const clearButton = button(".icon-button", icon("cross"), () => select([...selected], false));
    clearButton.setAttribute("aria-label", translate("select_none"));
    return [
      clearButton,
      button(guessed.length ? "" : ".primary", translate("label_as", { count: items.length }), openAnswers),
      guessed.length > 0 &&
        button(".primary", translate("accept_guesses", { count: guessed.length }), () =>
          save(guessed, (item) => item.guess),
        ),
    ];
  }

  function update() {
    const card = fleet.cards?.get(device);
    if (!card) return;
    isOpen = true;
    if (!pollTimer) poll();
    renderIfChanged(slots.collecting, [card.collecting, card.commands, card.link], () => collectingControls(card));
    data.update(card.link);
    render();
  }

  const adding = addPhotosButton(device, () => show({ list: "leaves", offset: 0, label: "" }));
  const element = h(
    ".stack.wide",
    slots.lists,
    slots.tally,
    data.status,
    slots.notes,
    cells,
    slots.footer,
    h("section.panel.sources", slots.collecting, adding),
    bar,
  );
  const title = [translate("collected"), capitalise(crop)].filter(Boolean).join(" · ");
  return { title, back: deviceRoute(device), hideTabs: true, element, update, close: () => (isOpen = false) };
}

const countedText = (text, count) => [h("strong", String(count)), " ", text];
