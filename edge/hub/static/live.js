// Keeping a screen's data true. Every screen that asks the hub for more than the cards does so through `liveData`.

import { button, h, renderIfChanged, slot, spinner } from "./dom.js";
import { fleet } from "./fleet.js";
import { translate } from "./i18n.js";

// Return an object whose `update(version)` calls `load` whenever its result may be out of date, and passes that result
// to `onLoaded`. That is the first time, when `version` is another object than before, after a lost connection, and
// after a failure. Its `status` is an element that shows a spinner until the first result, or else why there is none.
export function liveData(load, onLoaded) {
  const status = slot();
  let wanted; // The version that the screen last asked for.
  let loadedFor = null;
  let loading = false;
  let hasLoaded = false;
  let failure = null;

  function update(version) {
    wanted = version;
    const isFresh = loadedFor?.version === version && loadedFor?.connection === fleet.connection;
    if (!isFresh && !loading && !fleet.error) fetchData();
    renderStatus();
  }

  async function fetchData() {
    loadedFor = { version: wanted, connection: fleet.connection };
    loading = true;
    let data;
    try {
      data = await load();
    } catch (error) {
      failure = error;
      loadedFor = null; // The next update tries again.
      return renderStatus();
    } finally {
      loading = false;
    }
    failure = null;
    hasLoaded = true;
    onLoaded(data);
    update(wanted);
  }

  // Load again now, because the screen knows that the data has changed.
  function reload() {
    loadedFor = null;
    update(wanted);
  }

  function renderStatus() {
    // A lost connection has its own notice at the top of the page.
    const message = !fleet.error && failure?.message;
    renderIfChanged(status, [hasLoaded, message], () => {
      if (message) return [h("p.notice", { role: "alert" }, message), button("", translate("try_again"), reload)];
      return !hasLoaded && h(".empty", spinner());
    });
  }

  return { status, update, reload };
}
