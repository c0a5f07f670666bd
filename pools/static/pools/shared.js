// The server acts once on a double click, but only its first answer can show a new API key.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".step, .new-pool, .buttons form")) return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});

// The Back button restores a page as it was left.
window.addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
