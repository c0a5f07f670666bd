import { ask } from "./dialogs.js";
import { button, el } from "./dom.js";
import { act } from "./session.js";

// `kind` is "channel" or "group". Resolves with the new chat, which belongs to the person.
export function create(kind) {
  return ask(`New ${kind}`, (finish) => {
    const title = el("input", { required: "", maxlength: 128, dir: "auto" });
    const name = el("input", { maxlength: 33, placeholder: "None: it is private" });
    const problem = el("p", { class: "problem", role: "alert" });
    const submit = el("button", { class: "primary" }, "Create");
    const onsubmit = (event) => {
      event.preventDefault();
      submit.disabled = true;
      act(`create_${kind}`, { text: title.value, name: name.value }).then(finish, ({ message }) => {
        problem.textContent = message;
        submit.disabled = false;
      });
    };
    return el("form", { onsubmit }, el("label", {}, "Title", title), el("label", {}, "Public username", name), problem, submit);
  });
}

// For an action that may need a chat: the sandbox then lists those that fit, and the person picks.
export async function actOnChoice(action, details) {
  const result = await act(action, details);
  const { choices, kind } = result;
  if (!choices) return result;
  const picked = await ask(`Choose a ${kind}`, (finish) => [
    !choices.length && el("p", { class: "hint" }, `You have no ${kind} that fits.`),
    ...choices.map((chat) => button(el("bdi", {}, chat.title), () => finish(chat))),
    button(`New ${kind}`, () => finish(create(kind))),
  ]);
  return picked ? act(action, { ...details, to: picked.id }) : {};
}
