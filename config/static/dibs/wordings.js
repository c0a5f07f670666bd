// Narrows the list of texts as a search is typed.
addEventListener("DOMContentLoaded", () => {
  document.getElementById("find-text")?.addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    for (const text of document.querySelectorAll(".text")) {
      text.hidden = !text.textContent.toLowerCase().includes(wanted);
    }
  });
});
