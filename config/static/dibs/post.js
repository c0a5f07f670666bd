// Shows a post as it is designed. A chosen file is sent once, and its digest stands for it after.
(() => {
  // About the gap between two words.
  const TYPING_PAUSE_MS = 250;
  const form = document.querySelector("[data-design]");
  const preview = document.getElementById("preview");
  const { file, photo_id: photo, no_photo: noPhoto } = form.elements;
  let timer;
  // One request at a time, so that an answer about older values cannot come last.
  let drawn = Promise.resolve();

  async function draw() {
    const sent = file.files[0];
    const body = new FormData(form);
    const response = await fetch(preview.dataset.url, { method: "POST", body, redirect: "error" });
    if (!response.ok) return;
    preview.innerHTML = await response.text();
    if (!sent || sent !== file.files[0]) return;
    const stored = preview.firstElementChild.dataset.photo;
    // A file that was refused stays chosen, so that saving says so too.
    if (!stored || stored === photo.value) return;
    photo.value = stored;
    file.value = "";
    noPhoto.checked = false;
    document.getElementById("no-photo").hidden = false;
  }

  const redraw = () => (drawn = drawn.then(draw, draw));
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(redraw, TYPING_PAUSE_MS);
  });
  if ("unsaved" in form.dataset) redraw();
})();
