// The browser's side of pools/kit/widgets.py. Every field works without it, by typing.
(() => {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

  function write(field, value) {
    field.value = value;
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }

  // A line under the field, which follows what is typed.
  function hint(field, words) {
    const line = make("div", { className: "hint", ariaLive: "polite" });
    (field.closest(".flex-container") ?? field).after(line);
    const update = () => (line.textContent = words(field.value.trim()));
    field.addEventListener("input", update);
    update();
  }

  function explainBareNumber(field) {
    hint(field, (typed) => {
      if (!/^\d+$/.test(typed) || Number(typed) === 0) return "";
      return `With no unit, this is ${typed} ${field.dataset.unit}${typed === "1" ? "" : "s"}.`;
    });
  }

  function showOwnTime(field) {
    const timeZone = field.dataset.in;
    // Swedish dates are in ISO 8601.
    const wallOf = (at) => Date.parse(`${new Date(at).toLocaleString("sv", { timeZone }).replace(" ", "T")}Z`);
    hint(field, (typed) => {
      const wall = Date.parse(`${typed}Z`);
      if (!wall || timeZone === ownZone) return "";
      // The second step matters when the clocks change between the guess and the time itself.
      const guess = 2 * wall - wallOf(wall);
      const at = new Date(guess + wall - wallOf(guess));
      return `That is ${at.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })} in your zone, ${ownZone}.`;
    });
  }

  function offerOwnZone(list) {
    if (list.disabled || ![...list.options].some((option) => option.value === ownZone)) return;
    const button = make("button", { type: "button", className: "btn", textContent: `Use your zone, ${ownZone}` });
    const line = make("div", { className: "hint" });
    line.append(button);
    (list.closest(".flex-container") ?? list).after(line);
    const update = () => (line.hidden = list.value === ownZone);
    button.addEventListener("click", () => write(list, ownZone));
    list.addEventListener("change", update);
    if ("unchosen" in list.dataset && list.value === "UTC") write(list, ownZone);
    update();
  }

  // A picked chat is sent as its id, which stays out of the box unless a link may follow it there.
  function offerChats(offers) {
    const box = offers.nextElementSibling;
    if (box.disabled) return;
    const buttons = [...offers.children];
    const isSingle = box.matches("input");
    const takesLinks = "links" in box.dataset;
    const sent = make("input", { type: "hidden", name: box.name, value: box.value });
    const lines = () => box.value.split(/\n|,\s*(?=[@-])/).map((line) => line.trim()).filter(Boolean);
    const names = ({ value, dataset }, line) =>
      [value, dataset.username && `@${dataset.username.toLowerCase()}`].includes(line.split(/\s/)[0].toLowerCase());
    const picked = new Set(takesLinks ? [] : lines().filter((line) => buttons.some(({ value }) => value === line)));
    const show = () => {
      for (const button of buttons) button.ariaPressed = [...picked, ...lines()].some((line) => names(button, line));
    };
    box.addEventListener("input", () => {
      if (isSingle && box.value) picked.clear();
      sent.value = [...picked, box.value].join("\n").trim();
      show();
    });
    for (const button of buttons) {
      button.addEventListener("click", () => {
        const typed = isSingle ? [] : lines().filter((line) => !names(button, line));
        if (isSingle) picked.clear();
        if (button.ariaPressed === "true") picked.delete(button.value);
        else if (takesLinks) typed.push(button.value);
        else picked.add(button.value);
        write(box, typed.join("\n"));
      });
    }
    box.value = lines().filter((line) => !picked.has(line)).join("\n");
    if (!takesLinks) box.placeholder = "Or type a @username or link";
    box.required = false;
    box.removeAttribute("name");
    box.after(sent);
    show();
    offers.hidden = false;
    // After the Back button a browser fills in the box again, late and with no event.
    const shown = box.value;
    addEventListener("pageshow", () => box.value !== shown && write(box, box.value));
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll("input[data-unit]").forEach(explainBareNumber);
    document.querySelectorAll("select[data-zones]").forEach(offerOwnZone);
    document.querySelectorAll(".picker .offers").forEach(offerChats);
    document.querySelectorAll("input[data-in]").forEach(showOwnTime);
  });
})();
