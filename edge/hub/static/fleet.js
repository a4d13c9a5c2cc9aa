// The state of all devices, kept up to date by long polling: each request waits at the hub until something changes.

import { get, post } from "./api.js";
import { sleep } from "./dom.js";

const TIMEOUT_MS = 20_000; // The hub answers at least every 10 seconds.
const POLL_GAP_MS = 60; // This gap makes a large fleet's changes arrive in batches.
const RETRY_MS = 1500;

export const fleet = {
  cards: null, // A map from a device's name to its card, or null until the first response.
  checkOnly: [], // The names of the devices that watch no crop, and only check leaves.
  connection: 0, // This counts the times that the page has gained or regained the hub.
  hubRevision: 0, // This changes with the hub's own state, such as its list of phones.
  connected: false, // Whether the hub is connected to the broker.
  faults: [], // What is wrong with the hub's storage.
  push: null, // The state of push notifications, or null if the hub has no ntfy server.
  error: null, // Why the last poll failed, if it did.
};

let bookmark = ""; // The hub sends only the cards that have changed since this.
let lastResponseAt = Date.now();
let currentPoll = new AbortController();

// Poll for ever, and call `onChange` after each response or failure.
export async function pollFleet(onChange) {
  const checkTimeout = () => {
    if (Date.now() - lastResponseAt < TIMEOUT_MS) return;
    // The phone has slept, or the connection has died silently, so what is on the screen may be out of date.
    fleet.error ??= "no_hub";
    lastResponseAt = Date.now();
    onChange();
    currentPoll.abort();
  };
  setInterval(checkTimeout, 1000);
  document.addEventListener("visibilitychange", checkTimeout);
  for (;;) {
    currentPoll = new AbortController();
    try {
      applyOverview(await get("api/overview", { since: fleet.error ? "" : bookmark }, currentPoll.signal));
    } catch (error) {
      fleet.error = error.reason;
      if (error.reason === "not_paired") fleet.cards = null;
    }
    lastResponseAt = Date.now();
    onChange();
    await sleep(fleet.error ? RETRY_MS : POLL_GAP_MS);
  }
}

function applyOverview(overview) {
  bookmark = overview.bookmark;
  if (fleet.error || !fleet.cards) {
    fleet.connection += 1;
    // A farm with no network has no other source of the time. The next connection makes up for a failure.
    post("api/time", { time: new Date().toISOString() }).catch(() => {});
  }
  Object.assign(fleet, { checkOnly: overview.check_only, hubRevision: overview.hub_revision });
  if (overview.whole) fleet.cards = new Map();
  for (const card of overview.cards) fleet.cards.set(card.device, card);
  Object.assign(fleet, { connected: overview.connected, faults: overview.faults, push: overview.push, error: null });
}
