// "Check a leaf": a device diagnoses photos from the phone. All of a plant's photos are sent again with each new one.

import {
  advicePanel,
  detailText,
  diagnosisTone,
  isAnswered,
  jpegDataUrl,
  picture,
  verdictBanner,
  verdictText,
} from "./diagnosis.js";
import { button, h, icon, renderIfChanged, setChildren, slot, spinner, statusIcon, timeAgo } from "./dom.js";
import { fleet } from "./fleet.js";
import { capitalise, formatList, language, translate } from "./i18n.js";
import { labelControls } from "./labelling.js";
import {
  MAX_LEAVES,
  check,
  describeLeftOut,
  diagnosePhotos,
  restoreCheck,
  saveCheck,
  setPhotos,
  shrinkPhoto,
} from "./leaf-check.js";
import { getPreference, setPreference } from "./preferences.js";
import { banner, displayedCard } from "./status.js";

export function leafCheckScreen() {
  const slots = { chooser: slot(), notices: slot(), result: slot(), buttons: slot(), advice: slot(), leaves: slot() };
  let busy = true;
  let notices = [];
  let failedWhileOffline = false;
  let shownResult;

  // Run one step of the check. It returns the notices to show, or throws.
  async function run(step) {
    busy = true;
    notices = [];
    update();
    try {
      await step();
      const card = chosenCard();
      if (check.photos.length && card?.online) notices.push(...(await diagnosePhotos(card.device)));
      failedWhileOffline = check.photos.length > 0 && !card?.online;
    } catch (error) {
      notices.push(error.message);
      failedWhileOffline = !chosenCard()?.online;
    }
    busy = false;
    update();
  }

  // Put new files at the end of the photos, or one file in place of the photo at `index`.
  function addFiles(files, index) {
    return run(async () => {
      const photos = [...check.photos];
      for (const file of files) {
        if (index === undefined && photos.length === MAX_LEAVES)
          notices.push(describeLeftOut(file.name, "too_many_photos"));
        else photos[index ?? photos.length] = await shrinkPhoto(file);
      }
      await setPhotos(photos);
    });
  }

  function chooseDevice(device) {
    setPreference("checker", device);
    return run(() => setPhotos(check.photos));
  }

  function update() {
    const cards = checkerCards();
    const chosen = chosenCard();
    // The choice is stored even when it is the default, so that it cannot change when that device drops out.
    if (chosen && chosen.device !== getPreference("checker")) {
      if (getPreference("checker")) notices.push(translate("checker_changed", { crop: optionText(chosen) }));
      setPreference("checker", chosen.device);
    }
    if (!chosen?.online && check.photos.length && !check.result) failedWhileOffline = true;
    if (failedWhileOffline && chosen?.online && !busy) return run(() => {});
    const canCheck = Boolean(chosen?.online);
    const options = cards.map((card) => [card.device, optionText(card), card.online]);
    renderIfChanged(slots.chooser, [options, chosen?.device, busy, fleet.error], () => deviceChooser(cards, chosen));
    renderIfChanged(slots.notices, notices, () => notices.map((text) => h("p.notice", { role: "alert" }, text)));
    const buttonInputs = [check.photos.length, busy, canCheck, Boolean(check.result)];
    renderIfChanged(slots.buttons, buttonInputs, () => !busy && photoButtons(canCheck));
    const result = busy ? "busy" : check.result;
    if (result !== shownResult) renderResult();
    shownResult = result;
  }

  function deviceChooser(cards, chosen) {
    if (!chosen) return h("p.notice", translate("no_checker"));
    const option = (card) =>
      h("option", { value: card.device, selected: card.device === chosen.device }, optionText(card));
    const onchange = (event) => chooseDevice(event.target.value);
    const standIn = cards.find(
      (card) => card.online && card.crop === chosen.crop && card.simulated === chosen.simulated,
    );
    return [
      h("label", translate("crop"), h("select", { onchange, disabled: busy }, cards.map(option))),
      !chosen.online &&
        !fleet.error &&
        h("p.notice", { role: "alert" }, translate("checker_offline", { name: chosen.title })),
      !chosen.online && standIn && switchButton(standIn),
    ];
  }

  function switchButton(card) {
    return button(".primary", translate("check_as", { crop: optionText(card) }), () => chooseDevice(card.device));
  }

  function renderResult() {
    const result = busy ? null : check.result;
    setChildren(
      slots.result,
      busy ? h(".empty", spinner(), h("p", translate("checking"))) : result && resultCard(result),
    );
    setChildren(slots.leaves, result?.leaves.length > 1 && result.leaves.map(leafCard));
    renderAdvice();
  }

  function renderAdvice() {
    const isOwnCrop = !busy && check.result?.better_devices.length === 0;
    setChildren(slots.advice, isOwnCrop && adviceOnPlant(check.result.leaves).map(advicePanel));
  }

  function resultCard({ verdict, leaves, better_devices }) {
    const betterCards = better_devices.map((device) => fleet.cards.get(device)).filter(Boolean);
    const otherCrops = betterCards.length > 0 && h(".caption.controls", betterCards.map(switchButton));
    const checked = (text) => [text, " · ", timeAgo(check.time)];
    let header = verdictBanner(verdict, checked(translate("this_leaf")));
    if (otherCrops) header = banner("uncertain", checked(translate("this_leaf")), translate("other_crop"));
    else if (leaves.length > 1) header = plantBanner(verdict, leaves, checked);
    const pictures =
      leaves.length > 1
        ? h(".leaf-grid", leaves.map(leafThumbnail))
        : [leafFrame(leaves[0]), !otherCrops && labelling(leaves[0])];
    return h("article.card.result", header, otherCrops, pictures);
  }

  function leafThumbnail(leaf, index) {
    const tone = diagnosisTone(leaf);
    const text = leaf.status === "healthy" ? translate("answer_healthy") : verdictText(leaf);
    const content = [
      h(".frame", picture(jpegDataUrl(leaf.image)), h("span.badge", String(index + 1))),
      h(`span.status-line.${tone}`, statusIcon(tone), h("span", text)),
    ];
    return h(
      "div",
      button(".leaf-link", content, () => slots.leaves.children[index].scrollIntoView()),
      !isAnswered(leaf) && retakePicker(index),
    );
  }

  function retakePicker(index) {
    return filePicker(".retake", translate("take_again"), { capture: "environment" }, (files) =>
      addFiles(files, index),
    );
  }

  function leafCard(leaf, index) {
    const remove = () => run(() => setPhotos(check.photos.filter((_, other) => other !== index)));
    const removeButton = button(".overlay-button", [icon("cross"), translate("remove")], remove);
    const caption = h(".caption", h("p.verdict", verdictText(leaf)), h("p.detail", detailText(leaf)));
    return h(
      "article.card.leaf",
      leafFrame(leaf, h("span.badge", String(index + 1)), removeButton),
      caption,
      labelling(leaf),
    );
  }

  function labelling(leaf) {
    const { device, choices } = check.result;
    const onSaved = (label) => {
      leaf.label = label;
      saveCheck();
      renderAdvice();
    };
    // The hub holds photos only in memory, and gives one that is sent again the same key.
    const resend = async () => {
      const { result } = check;
      await diagnosePhotos(device);
      check.result = result;
    };
    const imageUrl = jpegDataUrl(leaf.image);
    return labelControls({ device, subject: { held: leaf.held }, diagnosis: leaf, choices, imageUrl, onSaved, resend });
  }

  function photoButtons(canCheck) {
    const count = check.photos.length;
    const cameraText = translate(count ? "add_leaf" : "take_photo");
    const pickers = canCheck && [
      filePicker(".primary", [icon("camera"), cameraText], { capture: "environment" }, addFiles),
      filePicker("", [icon("photos"), translate("choose_photos")], { multiple: "" }, addFiles),
    ];
    if (!count) {
      const hints = [h("p", translate("check_hint")), h("p.muted", translate("check_several"))];
      return [h(".panel.instructions", icon("leaf"), hints), pickers, h("p.small", translate("check_private"))];
    }
    return [
      !check.result && h("p.muted", translate("photos_waiting", { count })),
      !check.result && canCheck && button("", translate("try_again"), () => run(() => {})),
      count < MAX_LEAVES && pickers,
      button("", [icon("leaf"), translate("new_plant")], () => run(() => setPhotos([]))),
    ];
  }

  restoreCheck().then(() => {
    busy = false;
    // A result holds names and advice in the language that it was asked for.
    if (check.photos.length && check.result?.language !== language.code) run(() => {});
    else update();
  });
  return { tab: "check", title: translate("tab_check"), element: h(".stack", Object.values(slots)), update };
}

const leafFrame = (leaf, ...overlays) => h(".frame", picture(jpegDataUrl(leaf.image)), overlays);

// The verdict on several leaves. It is never healthy while any leaf has no answer, since that may be the diseased one.
function plantBanner(verdict, leaves, withTime) {
  const declined = leaves.flatMap((leaf, index) => (isAnswered(leaf) ? [] : [String(index + 1)]));
  const judged = leaves.length - declined.length;
  const overline = withTime(translate("leaves_judged", { judged, count: leaves.length }));
  const request = declined.length > 0 && h("p.warning", translate("retake_these", { numbers: formatList(declined) }));
  if (!judged || verdict.status === "diseased") return [verdictBanner(verdict, overline), judged > 0 && request];
  if (request) return [banner("uncertain", overline, translate("not_finished")), request];
  return banner("healthy", overline, translate("leaves_healthy"), detailText(verdict));
}

// The advice on the worst that the leaves show. The farmer's label for a leaf takes the place of the model's verdict.
function adviceOnPlant(leaves) {
  const findings = leaves.map(({ label, status, advice }) => ({
    status: label?.answer ?? status,
    advice: label?.advice ?? advice,
  }));
  const diseased = findings.filter(({ status }) => status === "diseased");
  const doubtful = findings.filter(({ status }) => status !== "healthy");
  const worst = [diseased, doubtful, findings].find((group) => group.length);
  return [...new Map(worst.flatMap(({ advice }) => advice).map((advice) => [advice.name, advice])).values()];
}

// The cards of the devices that can diagnose a photo now, and of the chosen one even if not. Real ones come first.
function checkerCards() {
  const cards = [...fleet.cards.values()].map(displayedCard).filter((card) => card.commands.includes("diagnose"));
  const usable = cards.filter((card) => card.crop && (card.online || card.device === getPreference("checker")));
  return usable.sort((a, b) => a.simulated - b.simulated || a.device.localeCompare(b.device));
}

function chosenCard() {
  const cards = checkerCards();
  return cards.find((card) => card.device === getPreference("checker")) ?? cards[0];
}

function optionText({ device, crop, title, simulated }) {
  const parts = [capitalise(crop), !fleet.checkOnly.includes(device) && title, simulated && translate("simulated")];
  return parts.filter(Boolean).join(" · ");
}

function filePicker(classes, content, attributes, onFiles) {
  const input = h("input.visually-hidden", { type: "file", accept: "image/*" });
  for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // Otherwise, choosing the same file again would raise no event.
    if (files.length) onFiles(files);
  };
  return h(`label.button${classes}`, input, content);
}
