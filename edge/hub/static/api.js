// Requests to the hub. A failed request throws an Error with a translated `message`, and the hub's code as `reason`.

import { language, translate } from "./i18n.js";

// The hub sends these fields as ages in seconds. They are turned into timestamps on the phone's clock as they arrive,
// so it does not matter whether that clock agrees with the device's.
export const AGE_FIELDS = ["age", "heard"];

export const deviceUrl = (device) => `api/devices/${encodeURIComponent(device)}`;
export const deviceRoute = (device, ...rest) => ["#/device", encodeURIComponent(device), ...rest].join("/");

export const get = (path, query, signal) => request(path, query, { signal });

export function post(path, content = {}) {
  const body = content instanceof FormData ? content : JSON.stringify(content);
  return request(path, {}, { method: "POST", headers: { "X-Leafedge": "1" }, body });
}

async function request(path, query, options) {
  let response, content;
  try {
    response = await fetch(`${path}?${new URLSearchParams({ lang: language.code, ...query })}`, options);
    content = JSON.parse(await response.text(), ageToTimestamp);
  } catch {
    content = { error: response?.status === 413 ? "too_large" : "no_hub" };
  }
  if (response?.ok && !content.error) return content;
  const message = [translate(`error_${content.error}`), content.detail].filter(Boolean).join(" ");
  throw Object.assign(new Error(message), { reason: content.error });
}

function ageToTimestamp(name, value) {
  return AGE_FIELDS.includes(name) && typeof value === "number" ? Date.now() - value * 1000 : value;
}
