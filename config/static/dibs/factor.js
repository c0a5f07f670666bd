// A code passes once and renews the session, so the second half of a double click would undo it.
(() => {
  const BLOCKED_MS = 5000;
  const sentAt = new WeakMap();
  document.addEventListener("submit", (event) => {
    if (Date.now() - sentAt.get(event.target) < BLOCKED_MS) event.preventDefault();
    else sentAt.set(event.target, Date.now());
  });
})();
