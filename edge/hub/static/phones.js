// The paired phones in Settings: renaming and removing them, and inviting another.

import { post } from "./api.js";
import { button, confirmSheet, h, icon, openSheet, section } from "./dom.js";
import { fleet } from "./fleet.js";
import { formatDateAndTime, translate } from "./i18n.js";

const MAX_NAME_CHARACTERS = 40;

// `onChange` is called when the list may have changed.
export function phonesSection({ phones, this_phone, lan }, onChange) {
  return section(
    translate("phones"),
    phones.map((phone) => phoneRow(phone, phone.id === this_phone, onChange)),
    lan
      ? button(".primary", [icon("phone"), translate("invite")], () => invite(onChange))
      : h("p", translate("error_no_lan")),
  );
}

function phoneRow({ id, name, paired, seen }, isThisPhone, onChange) {
  const rename = () =>
    askForName(translate("rename"), translate("phone_name"), name, translate("save"), async (newName) => {
      await post(`api/phones/${id}/name`, { name: newName });
      onChange();
    });
  const revoke = () => {
    const consequences = [
      isThisPhone && h("p.warning", translate("revoke_self")),
      h("p", translate("revoke_codes")),
      fleet.push && h("p", translate("revoke_push")),
    ];
    confirmSheet(translate("revoke_sure", { name }), consequences, async () => {
      await post(`api/phones/${id}/revoke`);
      if (!isThisPhone) onChange();
    });
  };
  const text = h(
    "div",
    h("p.emphasis", name),
    h("p.muted", translate("phone_paired", { day: formatDateAndTime(paired) })),
    isThisPhone
      ? h("p.emphasis.this-phone", translate("this_phone"))
      : h("p.muted", translate("phone_seen", { day: formatDateAndTime(seen) })),
  );
  const actions = h(".actions", button("", translate("rename"), rename), button("", translate("remove"), revoke));
  return h(".phone", icon("phone"), text, actions);
}

function invite(onChange) {
  askForName(translate("invite"), translate("invite_name"), "", translate("show_code"), async (name) => {
    const { qr, code, page, minutes } = await post("api/phones", { name });
    const instructions = h("p", translate("invite_how", { page, minutes }));
    const dialog = openSheet(translate("invite"), h("img.qr", { src: qr, alt: "QR" }), instructions, h("p.code", code));
    dialog.addEventListener("close", onChange);
  });
}

function askForName(title, question, value, buttonText, onName) {
  const input = h("input", { maxLength: MAX_NAME_CHARACTERS, value });
  const submit = button(".primary", buttonText, () => onName(input.value).then(() => dialog.close()));
  input.onkeyup = ({ key }) => key === "Enter" && submit.click();
  const dialog = openSheet(title, h("label", question, input), submit);
}
