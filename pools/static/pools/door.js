import { Scanner } from "./scanner.js";

const COUNT_MS = 5000;
const TYPING_MS = 200;
const PATIENCE_MS = 10000;
const BUZZES = { admitted: 80, other: [200, 100, 200] };
const CAMERA_TROUBLES = {
  NotAllowedError: "The camera is not allowed. Allow it for this site in the browser's settings.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "Another app is using the camera.",
};

const byId = (id) => document.getElementById(id);
const typed = byId("search").elements.text;
// An answer that comes after a later question's must not replace it.
const asked = { verdict: 0, search: 0 };

class ShutOut extends Error {}

async function ask(action, fields) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const response = await fetch(`${action}/`, {
    method: fields ? "POST" : "GET",
    body: fields && new URLSearchParams({ ...fields, csrfmiddlewaretoken: token }),
    // A redirect leads to the login page.
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.type === "opaqueredirect" || [403, 404].includes(response.status)) throw new ShutOut();
  if (!response.ok) throw new Error(response.statusText);
  const parts = document.createElement("template");
  parts.innerHTML = await response.text();
  return parts;
}

function show(template) {
  for (const part of [...template.content.cloneNode(true).children]) byId(part.id).replaceWith(part);
}

function clearSearch() {
  asked.search++;
  typed.value = "";
  byId("guests").replaceChildren();
}

function announce(answer) {
  show(answer);
  // A name was entered, and the answer is a list of people.
  if (answer.content.getElementById("guests")) return revealGuests();
  byId("verdict").scrollIntoView({ block: "nearest" });
  navigator.vibrate?.(BUZZES[byId("verdict").dataset.verdict] ?? BUZZES.other);
}

async function decide(action, fields) {
  const turn = ++asked.verdict;
  // The last guest's green must not stand for this one.
  show(byId("waiting"));
  const answer = await ask(action, fields).catch((error) =>
    byId(error instanceof ShutOut ? "shut-out" : "no-answer"),
  );
  if (turn === asked.verdict) announce(answer);
  return answer.content.querySelector("[data-verdict]");
}

async function search() {
  const turn = ++asked.search;
  const answer = await ask("search", { text: typed.value }).catch(() => byId("no-search"));
  if (turn !== asked.search) return;
  show(answer);
  revealGuests();
}

function revealGuests() {
  // The keyboard covers the lower half of a phone.
  const first = byId("guests").firstElementChild?.getBoundingClientRect();
  if (first?.bottom > visualViewport.height) byId("search").scrollIntoView();
}

async function keepCounting() {
  if (!document.hidden) {
    const turn = asked.verdict;
    const answer = await ask("count").catch(() => byId("count").classList.add("stale"));
    if (answer && turn === asked.verdict) show(answer);
  }
  setTimeout(keepCounting, COUNT_MS);
}

const scanner = new Scanner(byId("camera"), (text) => decide("scan", { text }));
let wantsCamera = false;

async function setCamera(on) {
  let trouble = "";
  try {
    if (on) await scanner.start();
    else scanner.stop();
  } catch (error) {
    scanner.stop();
    trouble = CAMERA_TROUBLES[error.name] ?? "The camera did not start.";
    if (!window.isSecureContext) trouble = "A browser gives the camera only to a page on HTTPS.";
  }
  // A screen that dims would stop the camera. The lock ends when the page is hidden.
  if (scanner.isOn) navigator.wakeLock?.request().catch(() => {});
  byId("camera").hidden = !scanner.isOn;
  byId("camera-switch").textContent = scanner.isOn ? "Stop the camera" : "Start the camera";
  byId("camera-trouble").textContent = `${trouble} You can still find people by name.`;
  byId("camera-trouble").hidden = !trouble;
}

byId("camera-switch").addEventListener("click", () => setCamera((wantsCamera = !scanner.isOn)));
// Phones take the camera from a page in the background.
document.addEventListener("visibilitychange", () => wantsCamera && setCamera(!document.hidden));

let typing;
let awaited = "";
typed.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MS);
});

// A handheld scanner types the pass, and Enter. Only the server can tell a pass from a name.
byId("search").addEventListener("submit", async (event) => {
  event.preventDefault();
  clearTimeout(typing);
  const text = typed.value;
  // Some scanners send a second Enter, which must not wipe the verdict.
  if (!text.trim() || text === awaited) return;
  asked.search++;
  awaited = text;
  // The next scan may begin before the answer comes, and then replaces this text.
  typed.select();
  const wasAPass = await decide("enter", { text });
  if (awaited === text) awaited = "";
  if (wasAPass && typed.value === text) clearSearch();
});

document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-action]");
  // The second tap of a double tap may land on a button that has only just appeared.
  if (!button || detail > 1) return;
  typed.blur();
  clearSearch();
  decide(button.dataset.action, { [button.name]: button.value });
});

setTimeout(keepCounting, COUNT_MS);
