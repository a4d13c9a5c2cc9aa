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

export const systemDarkMode = matchMedia("(prefers-color-scheme: dark)");
export const chosenTheme = () => getPreference("theme") ?? "auto";

export function applyTheme() {
  const systemTheme = systemDarkMode.matches ? "dark" : "light";
  document.documentElement.dataset.theme = chosenTheme() === "auto" ? systemTheme : chosenTheme();
}
