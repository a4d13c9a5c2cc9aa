// Requests to the hub. A failed request throws an Error with a translated `message`, and the hub's code as `reason`.

import { language, translate } from "./i18n.js";

// The hub sends these fields as ages in seconds. They are turned into timestamps on the phone's clock as they arrive,
// so it does not matter whether that clock agrees with the device's.
export const AGE_FIELDS = ["age", "heard", "marked"];

export const deviceUrl = (device) => `api/devices/${encodeURIComponent(device)}`;
export const deviceRoute = (device, ...rest) => ["#/device", encodeURIComponent(device), ...rest].join("/");

// The address of a download whose times are to be in the phone's time zone, as the page's are.
export function downloadUrl(file, query = {}) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return `api/${file}?${new URLSearchParams({ ...query, zone, offset: -new Date().getTimezoneOffset() })}`;
}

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
  throw Object.assign(new Error(translate(`error_${content.error}`)), { reason: content.error });
}

function ageToTimestamp(name, value) {
  return AGE_FIELDS.includes(name) && typeof value === "number" ? Date.now() - value * 1000 : value;
}
