// Push notifications through ntfy: whether they work, a test of them, and the steps by which a phone subscribes.

import { soundAlert } from "./alerts.js";
import { get, post } from "./api.js";
import { button, h, icon, openSheet, renderIfChanged, section, slot } from "./dom.js";
import { fleet } from "./fleet.js";
import { translate } from "./i18n.js";

// Say whether alerts reach this phone while the page is closed. A page on a local network cannot push by itself, and
// the farmer must not be left thinking that it does.
export function pushStatusText() {
  if (!fleet.push) return translate("reach_page_only");
  const { error, waiting } = fleet.push;
  if (!error) return translate("reach_ntfy");
  const sentences = [
    translate("reach_none"),
    translate(`ntfy_${error}`),
    waiting && translate("push_waiting", { count: waiting }),
  ];
  return sentences.filter(Boolean).join(" ");
}

// The section of Settings about alerts. Returns its element, and a function to call whenever the fleet changes.
export function alertSettings() {
  const slots = { status: slot(), testResult: slot() };
  let test = null; // The last test from this phone: its `id` at the hub, and whether it `sounded` here.

  async function sendTest() {
    test = null;
    update();
    const [sounded, { id }] = await Promise.all([soundAlert(translate("test_message")), post("api/test-alert")]);
    test = { sounded, id };
    update();
  }

  // This is worked out afresh from the hub's state, so that it never contradicts the status above it.
  function testResultText() {
    if (!test) return null;
    if (!fleet.push)
      return `${translate(test.sounded ? "test_sounded" : "test_silent")} ${translate("test_needs_ntfy")}`;
    if (fleet.push.delivered_test === test.id) return translate("test_sent");
    return fleet.push.waiting > 0 && !fleet.push.error && translate("test_sending");
  }

  function update() {
    renderIfChanged(slots.status, pushStatusText(), () => [
      h(fleet.push?.error ? "p.warning" : "p", pushStatusText()),
      fleet.push && button(".primary", translate("subscribe"), openSubscriptionSteps),
    ]);
    const result = testResultText();
    renderIfChanged(slots.testResult, result, () => result && h("p.warning", { role: "status" }, result));
  }

  const testButton = button("", [icon("bell"), translate("test_alert")], sendTest);
  return { element: section(translate("alerts"), slots.status, testButton, slots.testResult), update };
}

async function openSubscriptionSteps() {
  const { server, topic, link, qr, uses_login, self_hosted, on_hub } = await get("api/subscription");
  const facts = h(
    "dl.copyable",
    h("dt", translate("ntfy_server")),
    h("dd", server),
    h("dt", translate("ntfy_topic")),
    h("dd", topic),
  );
  const steps = [
    [h("p", translate("subscribe_install"))],
    [
      h("p", translate("subscribe_android")),
      h("a.button", { href: link }, translate("subscribe_open")),
      h("p", translate("subscribe_by_hand")),
      facts,
    ],
    [h("p", translate(uses_login ? "subscribe_login" : "subscribe_no_login"))],
    [h("p", translate("subscribe_test"))],
  ];
  openSheet(
    translate("subscribe"),
    h(
      "ol.steps",
      steps.map((content) => h("li", h(".stack", content))),
    ),
    on_hub && h("p.warning", translate("subscribe_on_hub")),
    self_hosted && h("p.warning", translate("subscribe_iphone")),
    h("p", translate("subscribe_qr")),
    h("img.qr", { src: qr, alt: "QR" }),
  );
}
