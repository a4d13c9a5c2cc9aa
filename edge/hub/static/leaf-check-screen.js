// "Check a leaf": a device diagnoses photos from the phone. All of a plant's photos are sent again with each new one.

import { deviceUrl, post } from "./api.js";
import { advicePanel, detailText, jpegDataUrl, picture, verdictBanner, verdictText } from "./diagnosis.js";
import { button, h, icon, renderIfChanged, setChildren, slot, spinner } from "./dom.js";
import { capitalise, translate } from "./i18n.js";
import { labelControls } from "./labelling.js";
import { getPreference, setPreference } from "./preferences.js";
import { cardsWorstFirst } from "./status.js";

const MAX_LEAVES = 6;
const MAX_SIDE_PIXELS = 1600;
const JPEG_QUALITY = 0.92;

export function leafCheckScreen() {
  const slots = { deviceChooser: slot(), result: slot(), buttons: slot(), details: slot() };
  let photos = [];
  let busy = false;

  // Diagnose the `kept` photos together with some new files.
  async function diagnose({ kept = photos, files = [] } = {}) {
    const device = chosenDevice();
    if (busy || !device) return;
    busy = true;
    setChildren(slots.result, h(".empty", spinner(), h("p", translate("checking"))));
    setChildren(slots.details);
    update();
    const room = MAX_LEAVES - kept.length;
    photos = [...kept];
    for (const file of files.slice(0, room)) photos.push(await shrinkPhoto(file));
    try {
      if (photos.length) showResult(device, await uploadPhotos(device, photos));
      else setChildren(slots.result);
      if (files.length > room) slots.result.prepend(h("p.notice", translate("error_too_many_photos")));
    } catch (error) {
      if (["not_a_photo", "too_large"].includes(error.reason)) photos = kept;
      const retry = photos.length > 0 && button("", translate("try_again"), () => diagnose());
      setChildren(slots.result, h("p.notice", { role: "alert" }, error.message), retry);
    }
    busy = false;
    update();
  }

  function showResult(device, { verdict, leaves, advice, choices }) {
    const leafPicture = (leaf) => picture(jpegDataUrl(leaf.image));
    const leafLabelling = (leaf) =>
      labelControls({
        device,
        subject: { held: leaf.held },
        diagnosis: leaf,
        choices,
        imageUrl: jpegDataUrl(leaf.image),
      });
    const leafCard = (leaf, index) => {
      const removeButton = button(".overlay-button", [icon("cross"), translate("remove")], () => removePhoto(index));
      const caption = h(".caption", h("p.verdict", verdictText(leaf)), h("p.detail", detailText(leaf)));
      return h("article.card.leaf", h(".frame", leafPicture(leaf), removeButton), caption, leafLabelling(leaf));
    };

    if (leaves.length === 1) {
      const [leaf] = leaves;
      const header = verdictBanner(verdict, translate("this_leaf"));
      setChildren(slots.result, h("article.card.result", header, h(".frame", leafPicture(leaf)), leafLabelling(leaf)));
      setChildren(slots.details, advice.map(advicePanel));
    } else {
      const header = verdictBanner(verdict, translate("leaves_together", { count: leaves.length }));
      const thumbnails = leaves.map((leaf) => h(".thumbnail", leafPicture(leaf)));
      setChildren(slots.result, h("article.card.result", header, h(".thumbnails", thumbnails)));
      setChildren(slots.details, advice.map(advicePanel), leaves.map(leafCard));
    }
  }

  function removePhoto(index) {
    return diagnose({ kept: photos.filter((_, other) => other !== index) });
  }

  function update() {
    const options = availableCards().map((card) => ({
      value: card.device,
      text: `${capitalise(card.crop)} · ${card.title}`,
    }));
    const hasDevice = options.length > 0;
    renderIfChanged(slots.deviceChooser, [options, chosenDevice(), busy], () => deviceChooser(options));
    renderIfChanged(slots.buttons, [photos.length, busy, hasDevice], () => !busy && hasDevice && photoButtons());
  }

  function deviceChooser(options) {
    if (!options.length) return h("p.notice", translate("no_checker"));
    const chosen = chosenDevice();
    const elements = options.map(({ value, text }) => h("option", { value, selected: value === chosen }, text));
    const onchange = (event) => {
      setPreference("checker", event.target.value);
      diagnose();
    };
    return h("label", translate("crop"), h("select", { onchange, disabled: busy }, elements));
  }

  function photoButtons() {
    const onFiles = (files) => diagnose({ files });
    const cameraText = translate(photos.length ? "add_leaf" : "take_photo");
    const pickers = [
      filePicker(".primary", [icon("camera"), cameraText], { capture: "environment" }, onFiles),
      filePicker("", [icon("photos"), translate("choose_photos")], { multiple: "" }, onFiles),
    ];
    if (!photos.length) {
      const hints = [h("p", translate("check_hint")), h("p.muted", translate("check_several"))];
      return [h(".panel.instructions", icon("leaf"), hints), pickers, h("p.small", translate("check_private"))];
    }
    const startAgain = button("", [icon("leaf"), translate("new_plant")], () => diagnose({ kept: [] }));
    return [photos.length < MAX_LEAVES && pickers, startAgain];
  }

  const element = h(".stack", slots.deviceChooser, slots.result, slots.buttons, slots.details);
  return { tab: "check", title: translate("tab_check"), element, update };
}

// The cards of the devices that can diagnose a photo now.
function availableCards() {
  const cards = cardsWorstFirst().filter((card) => card.online && card.crop);
  return cards.sort((a, b) => a.device.localeCompare(b.device));
}

// The name of the device that was chosen last, if it is available, or else of the first that is.
function chosenDevice() {
  const names = availableCards().map((card) => card.device);
  return names.find((name) => name === getPreference("checker")) ?? names[0];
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

function uploadPhotos(device, photos) {
  const form = new FormData();
  for (const photo of photos) form.append("photo", photo, "leaf");
  return post(`${deviceUrl(device)}/check`, form);
}

// Encode a photo again at a smaller size, which spares the Wi-Fi and leaves its location on the phone.
// If the browser cannot decode the file, it is returned as it is, and the hub converts it.
async function shrinkPhoto(file) {
  const image = h("img", { src: URL.createObjectURL(file) });
  try {
    await image.decode();
    const scale = Math.min(1, MAX_SIDE_PIXELS / Math.max(image.naturalWidth, image.naturalHeight));
    const canvas = h("canvas", { width: image.naturalWidth * scale, height: image.naturalHeight * scale });
    const context = canvas.getContext("2d");
    context.imageSmoothingQuality = "high";
    context.fillStyle = "#fff"; // JPEG has no transparency.
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, 0, 0, canvas.width, canvas.height);
    const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
    return jpeg ?? file;
  } catch {
    return file;
  } finally {
    URL.revokeObjectURL(image.src);
  }
}
