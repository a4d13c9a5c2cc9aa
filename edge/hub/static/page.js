// Everything shown here came over MQTT, so it is only ever set as text, never as markup.

const DEAD_AFTER = 25_000; // The hub sends something every 10 seconds.
const TONES = ["diseased", "doubt", "absent", "healthy"]; // Worst first.
const DECLINED = {
  unsure: ["Not sure about this leaf", "Look at it yourself, or take a closer picture."],
  no_leaf: ["No leaf in view", "Point the camera at a leaf of the crop."],
  poor_image: ["The picture is too poor to judge", "Check the light, the focus and the lens."],
};

const cards = new Map();
let overview = { connected: false, devices: [] };
let receivedAt = Date.now();
let reachable = null;
let stream;

const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const inWords = (label) => label.replace(/_+/g, " ");

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function ago(seconds) {
  if (seconds < -120) return "time unknown (the device's clock is ahead)";
  for (const [unit, length] of [["day", 86400], ["hour", 3600], ["minute", 60]]) {
    const count = Math.floor(seconds / length);
    if (count >= 1) return `${count} ${unit}${count === 1 ? "" : "s"} ago`;
  }
  return "just now";
}

// The tone, the sign and the words at the top of a card. Only a device in touch can be called healthy.
function standing(device) {
  const diseased = device.state === "diseased";
  const absent = (words) => (diseased ? ["diseased", "!", `${words}, disease found`] : ["absent", "–", words]);
  if (!reachable || !overview.connected) return absent("No connection");
  if (device.link === "offline") return absent("Offline");
  if (device.link === "silent") return absent("Not responding");
  if (diseased) return ["diseased", "!", "Disease found"];
  if (device.health?.camera.error) return ["doubt", "?", "Camera not working"];
  if (device.diagnosis?.status === "diseased") return ["doubt", "?", "Possible disease"];
  if (device.state === "healthy") return ["healthy", "✓", "Healthy"];
  return ["doubt", "?", "Not known"];
}

function verdict(diagnosis, pictured, current) {
  if (!diagnosis) return ["Waiting for the first picture", ""];
  const { status, labels, confidence, hotspot, reason, crop, affected } = diagnosis;
  if (status in DECLINED) {
    const [words, hint] = DECLINED[status];
    const advice = crop ? `${hint} This device knows ${inWords(crop)} leaves.` : hint;
    return [words, reason ? `${capitalise(inWords(reason)).replace(/\.$/, "")}. ${advice}` : advice];
  }
  // Never 100%: no model has earned it.
  const sure = confidence === null ? "" : `${Math.min(99, Math.round(confidence * 100))}% sure.`;
  if (status === "healthy") return [current ? "This leaf looks healthy" : "No disease seen at that time", sure];
  const spread = affected ? ` About ${Math.max(1, Math.round(affected * 100))}% of the leaves in view.` : "";
  const where = pictured && hotspot ? " The outline marks the area." : "";
  return [capitalise(labels.map(inWords).join(" and ") || "a disease"), sure + spread + where];
}

function trouble({ health }) {
  if (!health) return "";
  const { error, unreadable } = health.camera;
  return [
    error && `${capitalise(error)}.`,
    unreadable > 0 && `${unreadable} ${unreadable === 1 ? "photo" : "photos"} could not be read.`,
    health.outbox_full && "The device's storage is full, so it has stopped taking pictures.",
  ].filter(Boolean).join(" ");
}

function showPicture(frame, address) {
  if (frame.dataset.address === String(address)) return;
  frame.dataset.address = address;
  if (!address) return frame.replaceChildren("No picture");
  // A new element: an old one would show its old picture beside the new words until this one has loaded.
  const image = new Image();
  image.alt = "The latest picture from this device";
  image.onerror = () => {
    image.replaceWith("No picture");
    delete frame.dataset.address;
  };
  image.src = address;
  frame.replaceChildren(image);
}

function drawCard(device) {
  if (!cards.has(device.name)) {
    cards.set(device.name, document.getElementById("card").content.firstElementChild.cloneNode(true));
  }
  const card = cards.get(device.name);
  const [tone, sign, words] = standing(device);
  const current = reachable && overview.connected && device.link === "online";
  const [found, detail] = verdict(device.diagnosis, device.picture && tone !== "absent", current);
  const age = device.age + (Date.now() - receivedAt) / 1000;
  const texts = {
    sign,
    name: device.name,
    standing: words,
    when: device.diagnosis ? `${current ? "Latest" : "Last"} picture, ${ago(age)}` : "",
    verdict: found,
    detail,
    summary: current || device.state === "diseased" ? device.summary ?? "" : "",
    trouble: current ? trouble(device) : "Nothing is known of the crop now. Check the power and the network.",
  };
  for (const [part, text] of Object.entries(texts)) setText(card.querySelector(`.${part}`), text);
  card.dataset.tone = tone;
  card.querySelector(".simulated").hidden = !device.simulated;
  showPicture(card.querySelector(".frame"), device.picture);
  return card;
}

function draw() {
  const rank = (card) => TONES.indexOf(card.dataset.tone);
  const shown = overview.devices.map(drawCard).sort((a, b) => rank(a) - rank(b));
  for (const [name, card] of cards) if (!shown.includes(card)) cards.delete(name);
  const list = document.getElementById("devices");
  if (shown.length !== list.children.length || shown.some((card, at) => card !== list.children[at])) {
    list.replaceChildren(...shown);
  }
  let notice = "";
  if (!reachable) notice = "This page has lost the hub. Retrying…";
  else if (!overview.connected) notice = "The hub cannot reach the devices' broker. Trying again…";
  setText(document.getElementById("notice"), notice);
  setText(document.getElementById("link"), notice ? "Not connected" : "Live");
  document.getElementById("notice").hidden = !notice;
  document.getElementById("empty").hidden = Boolean(notice) || shown.length > 0;
}

let heardAt;

function listen() {
  stream?.close();
  heardAt = Date.now();
  stream = new EventSource("events");
  stream.onmessage = (event) => {
    overview = JSON.parse(event.data);
    receivedAt = heardAt = Date.now();
    reachable = true;
    draw();
  };
  stream.onerror = () => {
    reachable = false;
    draw();
  };
}

// A browser retries a stream that breaks, but not one that was refused, or that died while the phone slept.
function watch() {
  if (Date.now() - heardAt > DEAD_AFTER) {
    reachable = false;
    listen();
  }
  if (reachable !== null) draw();
}

listen();
setInterval(watch, 5000);
document.addEventListener("visibilitychange", watch);
