import { el } from "./dom.js";
import { follow } from "./links.js";
import { act } from "./session.js";

const TAGS = { bold: "b", italic: "i", underline: "u", strikethrough: "s", code: "code", blockquote: "blockquote" };
const BLOCKS = ["blockquote", "expandable_blockquote", "pre"];
const DATE_PARTS = {
  w: { weekday: "long" },
  d: { day: "numeric", month: "numeric", year: "2-digit" },
  D: { day: "numeric", month: "long", year: "numeric" },
  t: { hour: "numeric", minute: "2-digit" },
  T: { hour: "numeric", minute: "2-digit", second: "2-digit" },
};
DATE_PARTS.W = DATE_PARTS.w;
const UNITS = [["year", 31536000], ["month", 2592000], ["day", 86400], ["hour", 3600], ["minute", 60]];

// In the browser's time zone and the person's language. Empty if the bot's own text is to be shown.
export function localTime({ unix_time: time, date_time_format: format }, language) {
  if (!format) return "";
  const locale = language || undefined;
  if (format.toLowerCase() === "r") {
    const ahead = time - Date.now() / 1000;
    const [unit, seconds] = UNITS.find(([, size]) => Math.abs(ahead) >= size) ?? UNITS.at(-1);
    return new Intl.RelativeTimeFormat(locale).format(Math.round(ahead / seconds), unit);
  }
  const parts = Object.assign({}, ...[...format].map((letter) => DATE_PARTS[letter]));
  return new Date(time * 1000).toLocaleString(locale, parts);
}

function link(children, open) {
  const onclick = (event) => {
    event.preventDefault();
    return open();
  };
  return el("a", { href: "#", onclick }, children);
}

function folded(tag, name, children) {
  const toggle = () => node.setAttribute("aria-expanded", node.getAttribute("aria-expanded") === "false");
  const onkeydown = ({ key }) => key === "Enter" && toggle();
  const attributes = { class: name, role: "button", tabindex: 0, "aria-expanded": false };
  const node = el(tag, { ...attributes, onclick: toggle, onkeydown }, el("span", {}, children));
  return node;
}

function wrap(entity, children, message, language) {
  const { type, offset, length } = entity;
  switch (type) {
    case "text_link":
    case "url":
      return link(children, () => follow(entity.url));
    case "bot_command":
      return link(children, () =>
        act("tap", { message: message.message_id, text: message.text.slice(offset, offset + length) }),
      );
    case "pre":
      return el("pre", { "data-language": entity.language ?? "" }, children);
    case "spoiler":
      return folded("span", "spoiler", children);
    case "expandable_blockquote":
      return folded("blockquote", "expandable", children);
    case "date_time": {
      const datetime = new Date(entity.unix_time * 1000).toISOString();
      return el("time", { datetime }, localTime(entity, language) || children);
    }
    case "custom_emoji":
      return el("span", { title: `Custom emoji ${entity.custom_emoji_id}` }, children);
    default:
      return TAGS[type] ? el(TAGS[type], {}, children) : el("span", { class: "mention" }, children);
  }
}

// The outermost span first. One that reaches past the end of another goes on after it.
function nest(text, start, end, spans, wrapper) {
  const block = ({ entity }) => BLOCKS.includes(entity.type);
  const [first, ...rest] = spans.toSorted((a, b) => a.start - b.start || block(b) - block(a) || b.end - a.end);
  if (!first) return [text.slice(start, end)];
  const inside = rest.filter((span) => span.start < first.end);
  const after = rest.filter((span) => span.end > first.end);
  const within = inside.map((span) => ({ ...span, end: Math.min(span.end, first.end) }));
  const beyond = after.map((span) => ({ ...span, start: Math.max(span.start, first.end) }));
  return [
    text.slice(start, first.start),
    wrapper(first.entity, nest(text, first.start, first.end, within, wrapper)),
    ...nest(text, first.end, end, beyond, wrapper),
  ];
}

// JavaScript indexes strings in UTF-16 units, as entities do.
export function formatted(message, language) {
  const { text, entities = [], tappable } = message;
  const styles = entities.filter(({ type }) => !["text_link", "url", "bot_command"].includes(type));
  const spans = [...styles, ...tappable].map((entity) => ({
    entity,
    start: entity.offset,
    end: entity.offset + entity.length,
  }));
  return nest(text, 0, text.length, spans, (entity, children) => wrap(entity, children, message, language));
}
