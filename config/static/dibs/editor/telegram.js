// A Telegram message as a ProseMirror document, and the ways from one to the other.
import { Schema } from "../prosemirror/prosemirror.js";

// The server has the last word on a link. This keeps out what a pasted web page brings along.
export const isLink = (url) => /^(https?:\/\/[^\s/?#]+\.[^\s/?#]+([/?#]\S*)?|(tg|ton|tonsite):\/\/\S+)$/i.test(url);

const escape = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const attribute = (name, value) => (value ? ` ${name}="${escape(String(value)).replaceAll('"', "&quot;")}"` : "");

const style = (tag, ...rules) => ({
  tag,
  toDOM: () => [tag, 0],
  parseDOM: [{ tag }, ...rules.map((rule) => (typeof rule === "string" ? { tag: rule } : rule))],
});

// A custom emoji or a time. It is kept whole, so that two alike stay two.
const piece = (tag, names) => ({
  tag,
  inline: true,
  group: "inline",
  attrs: { text: {}, ...Object.fromEntries(names.map((name) => [name, { default: "" }])) },
  leafText: (node) => node.attrs.text,
  toDOM: ({ attrs: { text, ...rest } }) => [tag, rest, text],
  parseDOM: [{
    tag: `${tag}[${names[0]}]`,
    getAttrs: (dom) => ({ text: dom.textContent, ...Object.fromEntries(names.map((n) => [n, dom.getAttribute(n) ?? ""])) }),
  }],
});

// Each name is that of Telegram's entity.
export const schema = new Schema({
  nodes: {
    doc: { content: "(line | pre | blockquote)+" },
    line: { content: "inline*", toDOM: () => ["p", { dir: "auto" }, 0], parseDOM: [{ tag: "p" }] },
    blockquote: {
      content: "(line | pre)+",
      attrs: { expandable: { default: false } },
      toDOM: ({ attrs }) => ["blockquote", attrs.expandable ? { expandable: "" } : {}, 0],
      parseDOM: [{ tag: "blockquote", getAttrs: (dom) => ({ expandable: dom.hasAttribute("expandable") }) }],
    },
    pre: {
      content: "text*",
      marks: "",
      code: true,
      attrs: { language: { default: "" } },
      toDOM: ({ attrs }) => ["pre", { "data-language": attrs.language }, 0],
      parseDOM: [{ tag: "pre", preserveWhitespace: "full", getAttrs: (dom) => ({ language: dom.dataset.language ?? "" }) }],
    },
    text: { group: "inline" },
    // The end of a line that some formatting goes on across.
    newline: {
      inline: true,
      group: "inline",
      selectable: false,
      linebreakReplacement: true,
      leafText: () => "\n",
      toDOM: () => ["br"],
      parseDOM: [{ tag: "br" }],
    },
    custom_emoji: piece("tg-emoji", ["emoji-id"]),
    date_time: piece("tg-time", ["unix", "format"]),
  },
  marks: {
    text_link: {
      tag: "a",
      attrs: { href: {} },
      inclusive: false,
      toDOM: ({ attrs }) => ["a", { href: attrs.href, rel: "noreferrer" }, 0],
      parseDOM: [{ tag: "a[href]", getAttrs: (dom) => isLink(dom.getAttribute("href")) && { href: dom.getAttribute("href") } }],
    },
    spoiler: style("tg-spoiler", "span.tg-spoiler"),
    // Google Docs puts all that it copies into a <b> whose weight is normal.
    bold: style(
      "b",
      "strong",
      { style: "font-weight", getAttrs: (weight) => /^(bold|[6-9]00)$/.test(weight) && null },
      { style: "font-weight=normal", clearMark: (mark) => mark.type.name === "bold" },
    ),
    italic: style("i", "em", { style: "font-style=italic" }),
    underline: style("u", "ins"),
    strikethrough: style("s", "strike", "del"),
    code: { ...style("code"), excludes: "_", code: true },
  },
});

// The message has formatting that the document cannot hold.
export class Unfit extends Error {}

const isBlock = ({ type }) => ["pre", "blockquote", "expandable_blockquote"].includes(type);
const isPiece = ({ type }) => type === "custom_emoji" || type === "date_time";

// From what bot/telegram/markup.py has read. Its offsets count as JavaScript's strings do.
export function documentOf({ text, entities }) {
  const spans = entities.map((entity) => ({ ...entity, from: entity.offset, to: entity.offset + entity.length }));
  const marks = spans.filter((span) => !isBlock(span) && !isPiece(span));
  const over = (at) => marks.filter(({ from, to }) => from <= at && at < to);

  function inline(start, end) {
    const nodes = [];
    for (let at = start; at < end; ) {
      const whole = spans.find((span) => isPiece(span) && span.from === at);
      const next = whole?.to ?? at + 1;
      const words = text.slice(at, next);
      const isInside = (edge) => at < edge && edge < next;
      if (next > end || marks.some(({ from, to }) => isInside(from) || isInside(to))) throw new Unfit();
      const its = over(at).reduce((set, { type, url }) => schema.mark(type, { href: url }).addToSet(set), []);
      const attrs = whole && { text: words, "emoji-id": whole.custom_emoji_id, unix: whole.unix_time, format: whole.date_time_format };
      if (whole) nodes.push(schema.node(whole.type, attrs, null, its));
      else nodes.push(words === "\n" ? schema.node("newline", null, null, its) : schema.text(words, its));
      at = next;
    }
    return nodes;
  }

  function blocks(start, end, waiting) {
    const nodes = [];
    for (let at = start; at <= end; ) {
      const block = waiting[0]?.from === at && waiting.shift();
      let stop = block ? block.to : at;
      // A block may hold the end of its own last line.
      if (block && stop < end && text[stop] !== "\n" && text[stop - 1] === "\n") stop--;
      const goesOn = () => text[stop] !== "\n" || (over(stop).length && waiting[0]?.from !== stop + 1);
      while (!block && stop < end && goesOn()) stop++;
      if (stop < end && text[stop] !== "\n") throw new Unfit();
      if (!block) nodes.push(schema.node("line", null, inline(at, stop)));
      else if (block.type === "pre") nodes.push(schema.node("pre", block, stop > at ? schema.text(text.slice(at, stop)) : null));
      else nodes.push(schema.node("blockquote", { expandable: block.type !== "blockquote" }, blocks(at, stop, waiting)));
      at = stop + 1;
    }
    return nodes;
  }

  const waiting = spans.filter(isBlock);
  const doc = schema.node("doc", null, blocks(0, text.length, waiting));
  // What is left begins in the middle of a line.
  if (waiting.length) throw new Unfit();
  return doc;
}

function inlineHtml(line) {
  let html = "";
  const open = [];
  const closeDownTo = (depth) => {
    while (open.length > depth) html += `</${open.pop().type.spec.tag}>`;
  };
  for (const node of line.children) {
    const ended = open.findIndex((mark) => !mark.isInSet(node.marks));
    if (ended >= 0) closeDownTo(ended);
    for (const mark of node.marks.filter((each) => !each.isInSet(open))) {
      html += `<${mark.type.spec.tag}${attribute("href", mark.attrs.href)}>`;
      open.push(mark);
    }
    const { tag } = node.type.spec;
    const { text, ...rest } = node.attrs;
    const attributes = Object.entries(rest).map((each) => attribute(...each)).join("");
    html += tag ? `<${tag}${attributes}>${escape(text)}</${tag}>` : escape(node.textContent);
  }
  closeDownTo(0);
  return html;
}

function blockHtml(node) {
  const { language, expandable } = node.attrs;
  if (node.type.name === "line") return inlineHtml(node);
  if (node.type.name === "pre") {
    const code = escape(node.textContent);
    return `<pre>${language ? `<code${attribute("class", `language-${language}`)}>${code}</code>` : code}</pre>`;
  }
  const inside = node.children.map(blockHtml).join("\n");
  return node.type.name === "doc" ? inside : `<blockquote${expandable ? " expandable" : ""}>${inside}</blockquote>`;
}

export const htmlOf = (doc) => (doc.textBetween(0, doc.content.size).trim() ? blockHtml(doc) : "");
