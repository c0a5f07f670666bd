const REFRESH_MS = 2000;
// A page left open on a huge pool may use a tenth of one server thread, and no more.
const REST_PER_MS_OF_WORK = 10;

function keepFresh(panel) {
  let shown = "";
  async function refresh() {
    const started = performance.now();
    if (!document.hidden) {
      try {
        // A redirect leads to the login page.
        const response = await fetch(panel.dataset.figures, { redirect: "error" });
        if (!response.ok) throw new Error(response.statusText);
        const fresh = await response.text();
        if (fresh !== shown) panel.innerHTML = shown = fresh;
        panel.classList.remove("stale");
      } catch {
        panel.classList.add("stale");
      }
    }
    setTimeout(refresh, Math.max(REFRESH_MS, REST_PER_MS_OF_WORK * (performance.now() - started)));
  }
  setTimeout(refresh, REFRESH_MS);
}

function offerCopying(button) {
  const field = document.getElementById(button.dataset.copies);
  button.addEventListener("click", async () => {
    // Over plain HTTP there is no clipboard, and the selection is left for the keyboard.
    field.select();
    await navigator.clipboard?.writeText(field.value);
    if (navigator.clipboard) button.textContent = "Copied";
  });
}

function labelTimes(zone) {
  const label = () => {
    for (const time of document.querySelectorAll("[type=datetime-local]")) {
      time.parentElement.dataset.zone = zone.value;
    }
  };
  zone.addEventListener("change", label);
  label();
}

function offerWholeDays(box) {
  const usualHours = { starts_at: "10:00", ends_at: "18:00" };
  box.addEventListener("change", () => {
    for (const [name, usual] of Object.entries(usualHours)) {
      const field = box.form.elements[name];
      // A browser empties the field when its type changes, so the value is read first.
      const [day, hour] = field.value.split("T");
      usualHours[name] = hour ?? usual;
      field.type = box.checked ? "date" : "datetime-local";
      field.value = box.checked || !day ? day : `${day}T${usualHours[name]}`;
    }
  });
}

function sendPasteAsFile(form) {
  // Django caps a form's text at a few megabytes, but not its files.
  form.addEventListener("formdata", ({ formData }) => {
    formData.set("pasted", new Blob([form.elements.pasted.value]), "pasted.txt");
  });
  const file = form.elements.file;
  file.addEventListener("change", () => {
    const tooBig = file.files[0]?.size > Number(file.dataset.maxBytes);
    file.setCustomValidity(tooBig ? file.dataset.tooBig : "");
    file.reportValidity();
  });
}

function followDaysLater(shown) {
  const days = document.getElementById("id_days_later");
  days.addEventListener("input", () => {
    // Counting in UTC keeps the hour, as the copy does across a change of clocks.
    const time = new Date(`${shown.dataset.copiedFrom}Z`);
    time.setUTCDate(time.getUTCDate() + Number(days.value));
    const [weekday, day, month, year, hour] = time.toUTCString().split(/,? /);
    shown.textContent = hour ? `${weekday} ${Number(day)} ${month} ${year}, ${hour.slice(0, 5)}` : "";
  });
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("[data-copied-from]").forEach(followDaysLater);
  document.querySelectorAll("[data-figures]").forEach(keepFresh);
  document.querySelectorAll("[data-copies]").forEach(offerCopying);
  document.querySelectorAll("#id_time_zone").forEach(labelTimes);
  document.querySelectorAll("#id_all_day").forEach(offerWholeDays);
  document.querySelectorAll("#import").forEach(sendPasteAsFile);
});
