import { button, el } from "./dom.js";

// Resolves with what `content` passes to its argument, or with undefined if the person cancels.
export function ask(title, content) {
  return new Promise((resolve) => {
    const finish = (answer) => {
      dialog.remove();
      resolve(answer);
    };
    const attributes = { "aria-label": title, onclose: () => finish() };
    const dialog = el("dialog", attributes, el("h2", {}, title), content(finish), button("Cancel", () => finish()));
    document.body.append(dialog);
    dialog.showModal();
  });
}
