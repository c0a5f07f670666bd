import { button, el, toast } from "./dom.js";
import { formatted } from "./formatting.js";
import { follow } from "./links.js";
import { mishaps, pay, receipt } from "./payments.js";
import { replyTo } from "./replies.js";
import { act, press, show, view } from "./session.js";

async function use(key, message) {
  if (key.pay) return pay(message);
  if (key.url) return follow(key.url);
  if (key.callback_data) return press(message, key.callback_data);
  await navigator.clipboard.writeText(key.copy_text.text);
  return toast(`Copied ${key.copy_text.text}`);
}

async function forward(message, group) {
  if (!group.joined) await act("join", { chat: group.id });
  await act("forward", { chat: message.chat.id, message: message.message_id, to: group.id });
  show(view.person, group.id);
}

async function forwardToBot(message) {
  await act("forward", { chat: message.chat.id, message: message.message_id, to: view.person });
  show(view.person);
}

// The words for a service message, and undefined for any other.
export function notice(message) {
  if (message.forum_topic_created) return `The topic ${message.forum_topic_created.name} was opened`;
  if (message.new_chat_members) return `${message.from.first_name} added the bot`;
  if (message.chat_shared) return `${message.from.first_name} shared ${message.chat_shared.title ?? "a chat"} with the bot`;
  if (message.migrate_to_chat_id || message.migrate_from_chat_id) return "The group became a supergroup";
}

function footer(message, group) {
  const time = new Date(message.date * 1000).toLocaleTimeString([], { timeStyle: "short" });
  const { id, type } = message.chat;
  return el(
    "footer",
    {},
    type !== "channel" && button("Reply", () => replyTo(message)),
    group && group.id !== id && button("Forward", () => forward(message, group), { title: `To ${group.title}` }),
    type !== "private" && button("To the bot", () => forwardToBot(message), { title: "Forward it to the bot" }),
    type === "channel" && button("Delete", () => act("delete", { message: message.message_id })),
    el("time", {}, message.edit_date ? `edited ${time}` : time),
  );
}

function picture({ file_unique_id: name, width, height }) {
  return el("img", { class: "photo", src: `/page/photos/${name}`, alt: "Photo", width, height });
}

function attachment({ file_unique_id: name, file_name: fileName }) {
  return el("a", { href: `/page/documents/${name}`, download: fileName }, fileName);
}

function kindOf({ photo, document, contact }) {
  return photo ? "Photo" : contact ? "Contact" : document?.file_name ?? "Payment";
}

export function renderMessage({ message, mine, refundable, awaiting, group, language }) {
  if (message.successful_payment || message.refunded_payment) return receipt(message, refundable);
  if (notice(message)) return el("p", { class: "service" }, notice(message));
  const { invoice, reply_to_message: quote, forward_origin: origin } = message;
  const author = message.sender_chat?.title ?? message.from.first_name;
  const rows = message.reply_markup?.inline_keyboard ?? [];
  const keyButton = (key) => button(key.text, () => use(key, message), { dir: "auto", "data-style": key.style ?? "" });
  return el(
    "article",
    { class: mine ? "mine" : "theirs", "aria-label": `From ${author}` },
    el(
      "div",
      { class: "bubble" },
      !mine && message.chat.type !== "private" && el("b", { class: "author" }, el("bdi", {}, author)),
      origin && el("p", { class: "origin" }, "Forwarded from ", el("bdi", {}, origin.chat?.title ?? origin.sender_user.first_name)),
      quote && el("blockquote", { class: "reply", dir: "auto" }, quote.text ?? quote.caption ?? quote.forum_topic_created?.name ?? kindOf(quote)),
      message.photo && picture(message.photo.at(-1)),
      message.document && attachment(message.document),
      message.contact && el("p", {}, el("bdi", {}, message.contact.first_name), ` · ${message.contact.phone_number}`),
      invoice && el("b", { class: "author" }, el("bdi", {}, invoice.title), ` · ${invoice.total_amount} Stars`),
      el("div", { class: "text", dir: "auto" }, invoice ? invoice.description : formatted(message, language)),
      footer(message, group),
    ),
    rows.map((row) => el("div", { class: "keys" }, row.map(keyButton))),
    rows[0]?.[0]?.pay && mishaps(message, awaiting),
  );
}
