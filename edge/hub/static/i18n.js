// Translations, from the `page` section of a language file, and dates in that language.

import { getPreference } from "./preferences.js";

const MAX_SECONDS_IN_FUTURE = 120; // A time further ahead than this comes from a wrong clock.
const SECONDS_PER_UNIT = { day: 86400, hour: 3600, minute: 60 };

export const language = { code: "en", locale: "en", languages: {}, words: {} };

// Load the language chosen in Settings, or else the phone's own unless that is English, or else the hub's.
export async function loadLanguage() {
  const system = navigator.language.split("-")[0];
  const wanted = getPreference("language") ?? (system === "en" ? "" : system);
  const response = await fetch(`words?lang=${encodeURIComponent(wanted)}`);
  Object.assign(language, await response.json());
  try {
    language.locale = Intl.RelativeTimeFormat.supportedLocalesOf(language.code)[0] ?? "en";
  } catch {
    language.locale = "en"; // A grower's own language file may have a name that is not a language tag.
  }
  document.documentElement.lang = language.code;
}

// Return the phrase for `key`, with each {placeholder} filled in from `values`.
export function translate(key, values = {}) {
  const phrase = language.words[key] ?? key;
  return phrase.replace(/\{(\w+)\}/g, (placeholder, name) => values[name] ?? placeholder);
}

export const hasPhrase = (key) => key in language.words;

export const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// Join names like "rust, miner and phoma".
export function formatList(names) {
  if (names.length < 2) return names.join("");
  return translate("list", { others: names.slice(0, -1).join(", "), last: names[names.length - 1] });
}

// Say how long ago a time was, like "5 minutes ago". `timestamp` is in milliseconds, on the phone's clock.
export function formatAge(timestamp) {
  const seconds = (Date.now() - timestamp) / 1000;
  if (seconds < -MAX_SECONDS_IN_FUTURE) return translate("time_unknown");
  for (const [unit, unitSeconds] of Object.entries(SECONDS_PER_UNIT)) {
    if (seconds >= unitSeconds) {
      return new Intl.RelativeTimeFormat(language.locale).format(-Math.floor(seconds / unitSeconds), unit);
    }
  }
  return translate("just_now");
}

// These take seconds since 1970.
const dateFormatter = (options) => (seconds) => new Date(seconds * 1000).toLocaleString(language.locale, options);
export const formatDate = dateFormatter({ day: "numeric", month: "short" });
export const formatDateWithYear = dateFormatter({ day: "numeric", month: "short", year: "numeric" });
export const formatLongDate = dateFormatter({ weekday: "long", day: "numeric", month: "long", year: "numeric" });
export const formatTime = dateFormatter({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
export const formatDateAndTime = (seconds) => `${formatDate(seconds)}, ${formatTime(seconds)}`;
