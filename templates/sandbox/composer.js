import { ask } from "./dialogs.js";
import { button, el } from "./dom.js";
import { takeReply } from "./replies.js";
import { act } from "./session.js";

// The sandbox takes 50 MB in one request, and base64 makes a file a third longer.
const MAX_FILE_MB = 35;

const byId = (id) => document.getElementById(id);
const form = byId("say");
const field = form.elements.text;

// What was typed comes back if the sandbox refuses it.
async function send(action, details = {}) {
  const text = field.value;
  field.value = "";
  try {
    await act(action, { text, message: takeReply(), ...details });
  } catch (error) {
    field.value ||= text;
    throw error;
  }
}

function attach(input, action) {
  input.onchange = () => {
    const [file] = input.files;
    input.value = "";
    if (!file) return;
    if (file.size > MAX_FILE_MB * 2 ** 20) return Promise.reject(new Error(`This page sends at most ${MAX_FILE_MB} MB.`));
    const reader = new FileReader();
    reader.onload = () => send(action, { file: reader.result.split(",").at(-1), name: file.name });
    reader.readAsDataURL(file);
  };
}

export function drawMenu(commands) {
  byId("menu").hidden = !commands.length;
  byId("menu").onclick = async () => {
    const text = await ask("Menu", (finish) =>
      commands.map(({ command, description }) =>
        button([`/${command} `, el("span", { class: "hint" }, description)], () => finish(`/${command}`)),
      ),
    );
    if (text) await act("say", { text });
  };
}

form.onsubmit = (event) => {
  event.preventDefault();
  send("say");
};
// As in the apps, Enter sends at a keyboard and starts a new line on a touch screen.
field.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  form.requestSubmit();
};
attach(byId("photo"), "send_photo");
attach(byId("document"), "send_document");
for (const quick of byId("quick").querySelectorAll("button:not(#menu)")) {
  quick.onclick = () => act("say", { text: quick.textContent });
}
