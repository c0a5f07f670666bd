import { button, draw, el } from "./dom.js";
import { view } from "./session.js";

// For each person and chat: the message being replied to, and the newest that has forced a reply.
const chats = new Map();

function here() {
  const key = `${view.person} ${view.chat}`;
  if (!chats.has(key)) chats.set(key, { message: null, forced: 0 });
  return chats.get(key);
}

function bar({ text, caption }) {
  return el(
    "div",
    {},
    el("blockquote", { class: "reply", dir: "auto", "aria-label": "Replying to" }, text ?? caption ?? "Message"),
    button("×", () => replyTo(null), { "aria-label": "Do not reply" }),
  );
}

function redraw() {
  draw(document.getElementById("replying"), here().message ? [here().message] : [], bar);
}

export function replyTo(message) {
  here().message = message;
  redraw();
  document.getElementById("say").elements.text.focus();
}

// The id of the message that the next text replies to, or 0.
export function takeReply() {
  const id = here().message?.message_id ?? 0;
  replyTo(null);
  return id;
}

// `force_reply` acts as if the person had chosen Reply on that message, once.
export function drawReply(messages) {
  const forcing = messages.findLast((message) => message.reply_markup?.force_reply);
  if (forcing && forcing.message_id > here().forced) {
    const hasWritten = messages.some((m) => m.message_id > forcing.message_id && m.from?.id === view.person);
    Object.assign(here(), { forced: forcing.message_id }, !hasWritten && { message: forcing });
  }
  redraw();
}
