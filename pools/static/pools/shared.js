// A double click must not post an announcement twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".step, .buttons form")) return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});

// The Back button restores a page as it was left.
window.addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
