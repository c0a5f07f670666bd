// Keeps each `[data-live]` element fresh, from a new copy of the page that it is on.
(() => {
  // Quick enough to watch a drop. The wait starts after each answer, so requests never pile up.
  const PAUSE_MS = 3000;
  const PATIENCE_MS = 15000;

  async function refresh() {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(location.href, { redirect: "error", signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const region of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(region.id);
      // What reads the same is left alone, with its focus, its selection and a click under way.
      if (fresh && fresh.textContent !== region.textContent) {
        region.replaceChildren(...fresh.childNodes);
      }
    }
  }

  async function tick() {
    if (!document.hidden) {
      document.getElementById("stale").hidden = await refresh().then(() => true, () => false);
    }
    setTimeout(tick, PAUSE_MS);
  }

  setTimeout(tick, PAUSE_MS);
})();
