// The parts of the labelling grid: a picture's cell, and the button that adds photos.

import { deviceUrl, post } from "./api.js";
import { picture } from "./diagnosis.js";
import { h, icon, renderIfChanged, setChildren, slot, statusIcon } from "./dom.js";
import { translate } from "./i18n.js";
import { answerText } from "./labelling.js";
import { MAX_LEAVES, describeLeftOut, shrinkPhoto } from "./leaf-check.js";

const TONE_BY_ANSWER = { healthy: "healthy", diseased: "diseased" };

export const gridPictureUrl = (key, query = {}) => `api/picture.jpg?${new URLSearchParams({ key, ...query })}`;

// Fill a cell. A tap anywhere on it ticks its checkbox, apart from the corner that enlarges the picture.
export function gridCell(cell, item, isSelected, { select, enlarge }) {
  if (!cell.caption) {
    cell.checkbox = h("input", { type: "checkbox", onchange: () => select([item.key], cell.checkbox.checked) });
    cell.caption = h(".cell-caption");
    const enlargeButton = h("button.enlarge", { type: "button", "aria-label": translate("enlarge") }, icon("enlarge"));
    enlargeButton.onclick = () => enlarge(cell.item);
    const frame = h(".frame", picture(gridPictureUrl(item.key), "lazy"));
    setChildren(cell, h("label", frame, cell.checkbox, cell.caption), enlargeButton);
  }
  cell.item = item;
  cell.checkbox.checked = isSelected;
  cell.classList.toggle("selected", isSelected);
  renderIfChanged(cell.caption, item, () => cellCaption(item));
}

// A label has its icon. A guess has none, so that it is never taken for a finding.
function cellCaption({ label, guess, inherited }) {
  if (label) {
    const tone = TONE_BY_ANSWER[label.answer] ?? "uncertain";
    return [
      h(`p.status-line.${tone}`, statusIcon(tone), answerText(label)),
      inherited && h("p.small", translate("with_frame")),
    ];
  }
  if (!guess) return h("p.small", translate("no_guess"));
  return [h("p.small", translate(guess.sure ? "guess" : "weak_guess")), h("p.emphasis", answerText(guess))];
}

// A button that sends any number of photos to the hub, a few at a time, and then calls `onAdded`.
export function addPhotosButton(device, onAdded) {
  const progress = slot();
  const input = h("input.visually-hidden", { type: "file", accept: "image/*", multiple: true, onchange: addFiles });

  async function addFiles() {
    const files = [...input.files];
    const problems = [];
    input.value = "";
    input.disabled = true;
    for (let start = 0; start < files.length; start += MAX_LEAVES) {
      setChildren(progress, h("progress", { value: start, max: files.length, "aria-label": translate("add_photos") }));
      problems.push(...(await sendFiles(device, files.slice(start, start + MAX_LEAVES))));
    }
    input.disabled = false;
    setChildren(
      progress,
      problems.map((problem) => h("p.warning", { role: "alert" }, problem)),
    );
    onAdded();
    if (problems.length) progress.scrollIntoView();
  }

  const label = h("label.button", input, icon("photos"), translate("add_photos"));
  return h(".slot", h("p", translate("add_photos_hint")), label, progress);
}

// Return a sentence for each file that was not kept.
async function sendFiles(device, files) {
  const form = new FormData();
  for (const file of files) form.append("photo", (await shrinkPhoto(file)).blob, "leaf");
  try {
    const { skipped } = await post(`${deviceUrl(device)}/photos`, form);
    return skipped.map(([index, reason]) => describeLeftOut(files[index].name, reason));
  } catch (error) {
    return files.map(({ name }) => describeLeftOut(name, error.reason));
  }
}
