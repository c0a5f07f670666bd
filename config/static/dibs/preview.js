// Shows a message as it is typed. The server draws it, with the parser that will send it.
(() => {
  // About the gap between two words.
  const TYPING_PAUSE_MS = 250;
  const text = document.querySelector(".composer textarea");
  const preview = document.getElementById("preview");
  // A chosen file counts by its name.
  const values = () => JSON.stringify([...new FormData(text.form)].map(([, v]) => v.name ?? v));
  let timer;
  // Where a form has several texts, the one that is being written.
  let focus = text;

  async function draw() {
    const typed = focus.name + values();
    const body = new FormData(text.form);
    body.delete("file");
    body.set("focus", focus.name);
    const response = await fetch(preview.dataset.url, { method: "POST", body, redirect: "error" });
    const html = await response.text();
    // An answer about older text may come last.
    if (response.ok && typed === focus.name + values()) preview.innerHTML = html;
  }

  text.form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(draw, TYPING_PAUSE_MS);
  });
  text.form.addEventListener("focusin", ({ target }) => {
    const written = target.closest(".editor")?.querySelector("textarea");
    if (!written || written === focus) return;
    focus = written;
    draw();
  });
  if (text.value !== "" && !text.matches(":disabled")) draw();

  // Start and Send a test act on the saved draft, so edits are saved on the way to them.
  const saved = document.querySelector(".errorlist") ? null : values();
  document.getElementById("controls")?.addEventListener("click", (event) => {
    const then = event.target.closest("a")?.pathname.match(/\/do\/(start|send_test)\/$/)?.[1];
    if (!then || values() === saved) return;
    event.preventDefault();
    const field = { type: "hidden", name: "then", value: then };
    text.form.append(Object.assign(document.createElement("input"), field));
    text.form.submit();
  });
})();
