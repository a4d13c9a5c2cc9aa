// The controls with which the farmer confirms or corrects a diagnosis.

import { deviceUrl, post } from "./api.js";
import { isAnswered, picture } from "./diagnosis.js";
import { button, h, icon, openSheet, setChildren, statusIcon, toggleButton } from "./dom.js";
import { capitalise, formatList, translate } from "./i18n.js";

const MAX_NAME_CHARACTERS = 40;

// Name a label or a guess, like "Bean rust".
export const answerText = ({ answer, names }) =>
  answer === "diseased" ? capitalise(formatList(names)) : translate(`answer_${answer}`);

export const labelText = (label) => translate("you_said", { answer: answerText(label) });

// The label that was saved last, as {device, subject, label}, for the lists that show it.
export let lastSaved = null;

// Save a label, or remove it if `answer` is null, and return the `label` and the `choices` as they now are.
// `subject` is {id} for a picture in the history, or {held} with the key of a checked leaf.
async function saveLabel(device, subject, answer, diseases = []) {
  const response = await post(`${deviceUrl(device)}/label`, { ...subject, answer, diseases });
  lastSaved = { device, subject, label: response.label };
  return response;
}

// Keep all of an element's buttons from being tapped until `action` ends, so that a slow hub gets only one answer.
async function whileInert(element, action) {
  element.inert = true;
  try {
    return await action();
  } finally {
    element.inert = false;
  }
}

// A button for each possible answer. A tap calls `saveAnswer(answer, diseases)`.
export function answerList({ diseases, several }, saveAnswer) {
  const list = h(".answers");
  const onChoose = (...answer) => whileInert(list, () => saveAnswer(...answer));
  const ticked = new Set();
  const answerButton = (tone, text, action) => button(`.answer.${tone}`, [statusIcon(tone), text], action);

  function toggleDisease(label) {
    if (ticked.has(label)) ticked.delete(label);
    else ticked.add(label);
    renderChecklist();
  }

  function renderChecklist() {
    setChildren(
      list,
      diseases.map(([label, name]) =>
        toggleButton(".answer", capitalise(name), ticked.has(label), () => toggleDisease(label)),
      ),
      ticked.size > 0 && button(".primary", translate("save"), () => onChoose("diseased", [...ticked])),
    );
  }

  function renderNameForm() {
    const input = h("input", { maxLength: MAX_NAME_CHARACTERS, required: true, autocomplete: "off" });
    const saveButton = button(".primary", translate("save"), () => onChoose("diseased", [input.value]));
    const onsubmit = (event) => {
      event.preventDefault();
      saveButton.onclick();
    };
    const hint = h("p.muted", translate("new_disease_hint"));
    setChildren(
      list,
      h("form.answers", { onsubmit }, h("label", translate("new_disease_name"), input), hint, saveButton),
    );
    input.focus();
  }

  return setChildren(
    list,
    answerButton("healthy", translate("answer_healthy"), () => onChoose("healthy")),
    diseases.map(([label, name]) => answerButton("diseased", capitalise(name), () => onChoose("diseased", [label]))),
    several && diseases.length > 1 && answerButton("diseased", translate("answer_several"), renderChecklist),
    answerButton("diseased", translate("answer_new"), renderNameForm),
    answerButton("uncertain", translate("answer_no_leaf"), () => onChoose("no_leaf")),
    answerButton("uncertain", translate("answer_other"), () => onChoose("other")),
  );
}

// The "Is this right?" question under a picture, or the saved label with Change and Undo. `resend` is for a photo
// that the hub may have dropped from its cache.
export function labelControls({ device, subject, diagnosis, choices, imageUrl, onSaved, resend }) {
  const element = h(".labelling");

  async function choose(answer, diseases) {
    const save = () => saveLabel(device, subject, answer, diseases);
    const resendAndSave = (error) => (error.reason === "gone" && resend ? resend().then(save) : Promise.reject(error));
    const { label, choices: newChoices } = await whileInert(element, () => save().catch(resendAndSave));
    Object.assign(choices, newChoices); // The farmer may have named a new disease.
    onSaved?.(label);
    render(label);
  }

  function openAnswers() {
    const chooseAndClose = (answer, diseases) => choose(answer, diseases).then(() => dialog.close());
    // The sheet shows its own copy of the picture, because the page beneath may move on to a newer one.
    const preview = h(".frame.short", picture(imageUrl));
    const dialog = openSheet(translate("what_is_it"), preview, answerList(choices, chooseAndClose));
  }

  function render(label) {
    if (label) {
      const change = button("", translate("change"), openAnswers);
      const undo = button("", translate("undo"), () => choose(null));
      setChildren(element, h("p.emphasis", labelText(label)), h(".actions", change, undo));
    } else if (isAnswered(diagnosis)) {
      const right = button("", [icon("healthy"), translate("right")], () => choose(diagnosis.status, diagnosis.labels));
      const wrong = button("", [icon("cross"), translate("wrong")], openAnswers);
      setChildren(element, h("p.emphasis", translate("is_this_right")), h(".actions", right, wrong));
    } else {
      setChildren(element, h(".actions", button("", [icon("tag"), translate("what_is_it")], openAnswers)));
    }
  }

  render(diagnosis.label);
  return element;
}
