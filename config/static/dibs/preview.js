// Shows a broadcast as it is typed. The server draws it, with the parser that will send it.
(() => {
  // About the gap between two words.
  const TYPING_PAUSE_MS = 250;
  const text = document.getElementById("id_text");
  const preview = document.getElementById("preview");
  let timer;

  async function draw() {
    const typed = text.value;
    const body = new FormData(text.form);
    const response = await fetch(preview.dataset.url, { method: "POST", body, redirect: "error" });
    const html = await response.text();
    // An answer about older text may come last.
    if (response.ok && typed === text.value) preview.innerHTML = typed.trim() && html;
  }

  text.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(draw, TYPING_PAUSE_MS);
  });
  if (text.value !== "") draw();
})();
