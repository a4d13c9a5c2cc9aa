// This phone's preferences. If the browser refuses local storage, they last until the page closes.

const preferences = {};
try {
  Object.assign(preferences, JSON.parse(localStorage.leafedge));
} catch {
  // Nothing is stored yet.
}

export const getPreference = (name) => preferences[name];

export function setPreference(name, value) {
  preferences[name] = value;
  try {
    localStorage.leafedge = JSON.stringify(preferences);
  } catch {
    // The preference still holds for this visit.
  }
}

// Each address of the hub has a storage of its own, so a move from one to another takes these along in the query.
const PORTABLE = ["language", "theme"];

export function preferencesAsQuery() {
  return new URLSearchParams(PORTABLE.filter(getPreference).map((name) => [name, getPreference(name)]));
}

export function adoptPreferencesFromQuery() {
  const query = new URLSearchParams(location.search);
  for (const name of PORTABLE) if (query.has(name)) setPreference(name, query.get(name));
  history.replaceState(null, "", location.pathname + location.hash);
}

export const systemDarkMode = matchMedia("(prefers-color-scheme: dark)");
export const chosenTheme = () => getPreference("theme") ?? "auto";

export function applyTheme() {
  const systemTheme = systemDarkMode.matches ? "dark" : "light";
  document.documentElement.dataset.theme = chosenTheme() === "auto" ? systemTheme : chosenTheme();
}
