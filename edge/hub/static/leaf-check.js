// The plant that is being checked: its photos and their result. It is stored on the phone, so it outlives a reload,
// which a phone that is short of memory also does while its camera is open.

import { deviceUrl, post } from "./api.js";
import { h } from "./dom.js";
import { translate } from "./i18n.js";

export const MAX_LEAVES = 6;
const MAX_SIDE_PIXELS = 1600;
const JPEG_QUALITY = 0.92;
const KEEP_MS = 24 * 3600_000;

export const check = {
  photos: [], // Each is {name, blob}.
  result: null, // What the hub said of exactly these photos, with the `device` that it asked and the `language`.
  time: 0, // When the photos were last changed.
};

export async function restoreCheck() {
  const stored = await useStore("readonly", (store) => store.get("check"));
  if (stored && Math.abs(Date.now() - stored.time) < KEEP_MS) Object.assign(check, stored);
  else if (stored) await saveCheck();
}

export const saveCheck = () => useStore("readwrite", (store) => store.put(check, "check"));

// Run one request on the phone's own database, and return its result. A browser may refuse to store anything, and the
// check then lasts until the page is closed.
async function useStore(mode, makeRequest) {
  const settled = (request) =>
    new Promise((resolve, reject) =>
      Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }),
    );
  try {
    const opening = indexedDB.open("leafedge");
    opening.onupgradeneeded = () => opening.result.createObjectStore("state");
    const database = await settled(opening);
    const request = makeRequest(database.transaction("state", mode).objectStore("state"));
    database.close(); // This waits for the transaction.
    return await settled(request);
  } catch {
    return null;
  }
}

export function setPhotos(photos) {
  Object.assign(check, { photos, result: null, time: Date.now() });
  return saveCheck();
}

// Have a device diagnose the photos. Unusable files are dropped, and the return value has a sentence for each.
export async function diagnosePhotos(device) {
  const { photos } = check;
  const form = new FormData();
  for (const { blob } of photos) form.append("photo", blob, "leaf");
  let result = null;
  let skipped;
  try {
    result = { ...(await post(`${deviceUrl(device)}/check`, form)), device, language: document.documentElement.lang };
    skipped = new Map(result.skipped);
  } catch (error) {
    if (!["not_a_photo", "too_large"].includes(error.reason)) throw error;
    skipped = new Map(photos.map((_, index) => [index, error.reason]));
  }
  if (photos !== check.photos) return []; // The farmer has moved on meanwhile.
  Object.assign(check, { result, photos: skipped.size ? photos.filter((_, index) => !skipped.has(index)) : photos });
  await saveCheck();
  return [...skipped].map(([index, reason]) => describeLeftOut(photos[index].name, reason));
}

export const describeLeftOut = (name, reason) => `${translate("left_out", { name })} ${translate(`error_${reason}`)}`;

// Encode a photo again at a smaller size, which spares the Wi-Fi and leaves its location on the phone.
// If the browser cannot decode the file, it is kept as it is, and the hub converts it.
export async function shrinkPhoto(file) {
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
    return { name: file.name, blob: jpeg ?? file };
  } catch {
    return { name: file.name, blob: file };
  } finally {
    URL.revokeObjectURL(image.src);
  }
}
