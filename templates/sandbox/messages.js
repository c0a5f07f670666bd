import { button, el, toast } from "./dom.js";
import { mishaps, pay, receipt } from "./payments.js";
import { act, follow, press } from "./session.js";

const TAGS = { bold: "b", italic: "i", underline: "u", strikethrough: "s", code: "code", pre: "code" };
// Telegram's apps find links and commands in plain text by themselves.
const CLICKABLE = /(https?:\/\/\S*[^\s.,)]|\bt\.me\/\S*[^\s.,)]|(?<!\S)\/\w+)/;

function link(label, target, bot) {
  const onclick = (event) => {
    event.preventDefault();
    return target.startsWith("/") ? act("say", { text: target }) : follow(target, bot);
  };
  return el("a", { href: "#", onclick }, label);
}

// JavaScript indexes strings in UTF-16 units, as entities do.
function formatted({ text, entities = [] }, bot) {
  const edges = entities.flatMap(({ offset, length }) => [offset, offset + length]);
  const cuts = [...new Set([0, ...edges, text.length])].sort((a, b) => a - b);
  return cuts.slice(1).flatMap((end, index) => {
    const start = cuts[index];
    const over = entities.filter(({ offset, length }) => offset <= start && end <= offset + length);
    const piece = text.slice(start, end);
    const url = over.find((entity) => entity.url)?.url;
    let nodes = [piece];
    if (url) nodes = [link(piece, url, bot)];
    else if (!over.some(({ type }) => TAGS[type] === "code")) {
      nodes = piece.split(CLICKABLE).map((part, at) => (at % 2 ? link(part, part, bot) : part));
    }
    for (const { type } of over) if (TAGS[type]) nodes = [el(TAGS[type], {}, nodes)];
    return nodes;
  });
}

async function use(key, message, bot) {
  if (key.pay) return pay(message);
  if (key.url) return follow(key.url, bot);
  if (key.callback_data) return press(message, key.callback_data);
  await navigator.clipboard.writeText(key.copy_text.text);
  return toast(`Copied ${key.copy_text.text}`);
}

export function renderMessage({ message, mine, refundable, awaiting }, bot) {
  if (message.successful_payment || message.refunded_payment) return receipt(message, refundable);
  const { invoice, reply_to_message: quote } = message;
  const author = message.sender_chat?.title ?? message.from.first_name;
  const time = new Date(message.date * 1000).toLocaleTimeString([], { timeStyle: "short" });
  return el(
    "article",
    { class: mine ? "mine" : "theirs", "aria-label": `From ${author}` },
    el(
      "div",
      { class: "bubble" },
      !mine && message.chat.type !== "private" && el("b", { class: "author" }, author),
      quote && el("blockquote", {}, quote.text ?? "Payment"),
      invoice && el("b", { class: "author" }, `${invoice.title} · ${invoice.total_amount} Stars`),
      el("p", {}, invoice ? invoice.description : formatted(message, bot)),
      el("time", {}, message.edit_date ? `edited ${time}` : time),
    ),
    (message.reply_markup?.inline_keyboard ?? []).map((row) =>
      el("div", { class: "keys" }, row.map((key) => button(key.text, () => use(key, message, bot)))),
    ),
    invoice && mishaps(message, awaiting),
  );
}
