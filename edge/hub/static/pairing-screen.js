// The screen that a phone sees until it is paired.

import { post } from "./api.js";
import { h, icon, setChildren, spinner } from "./dom.js";
import { translate } from "./i18n.js";
import { preferencesAsQuery } from "./preferences.js";
import { languageChooser } from "./settings-screen.js";

const NAME_LOOKUP_TIMEOUT_MS = 3000;

// `scannedCode` and `hubName` come from the link in a QR code. Without them, the screen asks for a code.
export function pairingScreen(scannedCode, hubName) {
  const errorNotice = h("p.notice", { role: "alert", hidden: true });
  const input = h("input.code", {
    required: true,
    maxLength: 20,
    autocomplete: "off",
    spellcheck: false,
    placeholder: "•••••-•••••",
  });
  const element = h(".stack", h(".empty", spinner(), h("p", translate("pairing"))));

  // A phone that can resolve the hub's name pairs under it, because its cookie then outlives a change of address.
  async function pairWithScannedCode() {
    const origin = await findMdnsOrigin(hubName);
    if (origin) location.replace(`${origin}/?${preferencesAsQuery()}#/pair/${scannedCode}`);
    else await redeemCode(scannedCode);
  }

  async function redeemCode(code) {
    try {
      await post("pair", { code, name: platformName() });
      history.replaceState(null, "", "./");
      location.reload();
    } catch (error) {
      errorNotice.textContent = error.message;
      errorNotice.hidden = false;
      showForm();
    }
  }

  function showForm() {
    const onsubmit = (event) => {
      event.preventDefault();
      redeemCode(input.value);
    };
    const instructions = [
      h("h2", translate("pair_title")),
      h("p", translate("pair_how")),
      h("code", "sudo leafedge pair"),
    ];
    setChildren(
      element,
      h(".panel.instructions", icon("phone"), instructions),
      errorNotice,
      h("form.panel", { onsubmit }, h("label", translate("pair_type"), input), h("button.primary", translate("pair"))),
      languageChooser(),
    );
  }

  if (scannedCode) pairWithScannedCode();
  else showForm();
  return { element, hideTabs: true };
}

// The phone is listed under this name if the code was made without one.
const platformName = () => navigator.userAgent.match(/Android|iPhone|iPad|Windows|Mac|Linux/)?.[0] ?? "?";

// Return the hub's `.local` origin if this phone can reach it and is not there already, and otherwise null.
async function findMdnsOrigin(hubName) {
  if (!/^[a-z0-9-]+$/.test(hubName ?? "") || location.hostname === `${hubName}.local`) return null;
  const origin = `http://${hubName}.local:${location.port || 80}`;
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), NAME_LOOKUP_TIMEOUT_MS);
  try {
    await fetch(`${origin}/hello`, { mode: "no-cors", signal: timeout.signal });
    return origin;
  } catch {
    return null;
  }
}
