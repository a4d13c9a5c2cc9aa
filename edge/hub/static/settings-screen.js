// Settings: the language, the theme, test alerts, paired phones and downloads.

import { pushStatusText, soundAlert } from "./alerts.js";
import { get, post } from "./api.js";
import {
  button,
  downloadLink,
  h,
  icon,
  openSheet,
  renderIfChanged,
  section,
  setChildren,
  showToast,
  slot,
  toggleButton,
} from "./dom.js";
import { formatDate, language, translate } from "./i18n.js";
import { applyTheme, chosenTheme, setPreference } from "./preferences.js";

const THEMES = ["auto", "light", "dark"];

export function settingsScreen() {
  const slots = { pushStatus: slot(), ntfy: slot(), testResult: slot(), phones: slot(), downloads: slot() };

  async function load() {
    const settings = await get("api/settings");
    const phoneRows = settings.phones.map((phone) => phoneRow(phone, phone.id === settings.this_phone));
    const invitation = settings.lan ? invitationForm() : h("p", translate("error_no_lan"));
    setChildren(slots.ntfy, settings.ntfy && ntfyDetails(settings.ntfy));
    setChildren(slots.phones, section(translate("phones"), phoneRows, invitation));
    setChildren(slots.downloads, downloadsSection(settings.labelled));
  }

  async function sendTestAlert() {
    soundAlert(translate("test_message"));
    const { push } = await post("api/test-alert");
    setChildren(slots.testResult, h("p.warning", { role: "status" }, testResultText(push)));
  }

  function phoneRow({ id, name, seen }, isThisPhone) {
    const revoke = async () => {
      if (!confirm(translate("revoke_sure", { name }))) return;
      await post(`api/phones/${id}/revoke`);
      if (!isThisPhone) await load();
    };
    const note = isThisPhone ? translate("this_phone") : translate("phone_seen", { day: formatDate(seen) });
    const text = h("div", h("p.emphasis", name), h("p.muted", note));
    return h(".phone", icon("phone"), text, button("", translate("remove"), revoke));
  }

  function invitationForm() {
    const nameInput = h("input", { maxLength: 40 });
    const invite = async () => {
      const { qr, code, page, minutes } = await post("api/phones", { name: nameInput.value });
      const instructions = h("p", translate("invite_how", { page, minutes }));
      const dialog = openSheet(
        translate("invite"),
        h("img.qr", { src: qr, alt: "QR" }),
        instructions,
        h("p.code", code),
      );
      dialog.addEventListener("close", load);
    };
    return [
      h("label", translate("invite_name"), nameInput),
      button(".primary", [icon("phone"), translate("invite")], invite),
    ];
  }

  function update() {
    renderIfChanged(slots.pushStatus, pushStatusText(), () => h("p", pushStatusText()));
  }

  load().catch((error) => showToast(error.message));
  const testButton = button("", [icon("bell"), translate("test_alert")], sendTestAlert);
  const element = h(
    ".stack",
    section(translate("language"), languageChooser()),
    section(translate("theme"), themeChooser()),
    section(translate("alerts"), slots.pushStatus, slots.ntfy, testButton, slots.testResult),
    slots.phones,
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

function ntfyDetails({ server, topic }) {
  return h("dl", h("dt", translate("ntfy_server")), h("dd", server), h("dt", translate("ntfy_topic")), h("dd", topic));
}

function testResultText(push) {
  if (!push) return translate("test_page_only");
  if (push.error) return translate("reach_failing", { error: push.error });
  return translate("test_sent");
}

function downloadsSection(labelledCount) {
  return section(
    translate("downloads"),
    downloadLink("api/history.csv", translate("download_history")),
    labelledCount > 0 && downloadLink("api/photos.zip", translate("download_photos", { count: labelledCount })),
  );
}
