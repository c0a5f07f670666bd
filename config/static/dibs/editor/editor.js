// An editor in front of each box of bot/admin/editor.py. The box stays what the form sends, and is
// written to only when the text is edited, so that opening a text never changes it.
import * as pm from "../prosemirror/prosemirror.js";
import { documentOf, htmlOf, isLink, schema, Unfit } from "./telegram.js";

const UNFIT = "The editor cannot hold this text's formatting, such as a quote that begins in the middle of a line. Edit it as HTML.";
const UNREACHED = "The server does not answer, so the text stays as HTML.";
const { marks, nodes } = schema;
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

function hasMark(state, type) {
  const { from, to, $from, empty } = state.selection;
  return Boolean(empty ? type.isInSet(state.storedMarks ?? $from.marks()) : state.doc.rangeHasMark(from, to, type));
}
const isQuoted = ({ selection }) => selection.$from.node(1)?.type === nodes.blockquote;
const isInPre = ({ selection }) => selection.$from.parent.type === nodes.pre;

function link(state, dispatch) {
  let { from, to } = state.selection;
  const { $from, empty } = state.selection;
  const present = marks.text_link.isInSet(empty ? $from.marks() : ($from.nodeAfter?.marks ?? []));
  if (present && empty) {
    const parts = $from.parent.children;
    let [first, last] = [$from.index(), $from.index()];
    while (present.isInSet(parts[first - 1]?.marks ?? [])) first--;
    while (present.isInSet(parts[last]?.marks ?? [])) last++;
    [from, to] = [$from.posAtIndex(first), $from.posAtIndex(last)];
  }
  let question = "The link's address. Leave it empty for no link.";
  let href = present?.attrs.href ?? "";
  do {
    href = prompt(question, href)?.trim();
    if (href === undefined) return true;
    if (href && !href.includes("://")) href = `https://${href.replace(/^@/, "t.me/")}`;
    question = "Telegram would not take that. Give an address such as https://example.com.";
  } while (href && !isLink(href));
  const change = state.tr.removeMark(from, to, marks.text_link);
  if (href && from === to) change.insertText(href, from);
  if (href) change.addMark(from, from === to ? from + href.length : to, marks.text_link.create({ href }));
  dispatch(change);
  return true;
}

// A selection of everything lies outside the blocks, where nothing can be lifted out of a quote.
function quote(state, dispatch) {
  const { $from, $to } = state.selection;
  const inside = state.apply(state.tr.setSelection(pm.TextSelection.between($from, $to)));
  return (isQuoted(inside) ? pm.lift : pm.wrapIn(nodes.blockquote))(inside, (change) => {
    dispatch(change.steps.reduce((all, step) => all.step(step), state.tr));
  });
}

const toggle = (name, label, type) => ({ name, label, run: pm.toggleMark(type), isOn: (state) => hasMark(state, type) });
const TOOLS = [
  toggle("Bold", "<b>B</b>", marks.bold),
  toggle("Italic", "<i>I</i>", marks.italic),
  toggle("Underline", "<u>U</u>", marks.underline),
  toggle("Strike out", "<s>S</s>", marks.strikethrough),
  { ...toggle("Link", "Link", marks.text_link), run: link },
  toggle("Spoiler", "Spoiler", marks.spoiler),
  {
    name: "Code",
    label: "Code",
    run: (state, dispatch) => (isInPre(state) ? pm.setBlockType(nodes.line) : pm.toggleMark(marks.code))(state, dispatch),
    isOn: (state) => isInPre(state) || hasMark(state, marks.code),
  },
  { name: "Quote", label: "Quote", run: quote, isOn: isQuoted },
];

function newline(state, dispatch) {
  dispatch(state.tr.replaceSelectionWith(nodes.newline.create()).scrollIntoView());
  return true;
}
const PLUGINS = [
  pm.history(),
  pm.keymap({
    "Mod-b": pm.toggleMark(marks.bold),
    "Mod-i": pm.toggleMark(marks.italic),
    "Mod-u": pm.toggleMark(marks.underline),
    "Mod-k": link,
    "Mod-z": pm.undo,
    "Mod-y": pm.redo,
    "Mod-Shift-z": pm.redo,
    "Shift-Enter": pm.chainCommands(pm.exitCode, newline),
  }),
  pm.keymap(pm.baseKeymap),
];

// ProseMirror's own way would drop the empty lines of a pasted text.
function pastedText(text, $at) {
  const lines = text.split(/\r\n?|\n/).map((line) => nodes.line.create(null, line ? schema.text(line, $at.marks()) : null));
  return new pm.Slice(pm.Fragment.from(lines), 1, 1);
}

async function read(box) {
  const text = box.value;
  if (!text.trim()) return documentOf({ text: "", entities: [] });
  const body = new URLSearchParams({ text, csrfmiddlewaretoken: box.form.elements.csrfmiddlewaretoken.value });
  const answer = await fetch(box.dataset.reader, { method: "POST", body, redirect: "error" })
    .then((response) => response.json())
    .catch(() => ({ error: UNREACHED }));
  if (text !== box.value) return read(box);
  if (answer.error) throw new Error(answer.error);
  return documentOf(answer);
}

function edit(box) {
  const frame = box.parentElement;
  const bar = make("div", { className: "tools", role: "toolbar", ariaLabel: "Formatting" });
  const note = make("p", { className: "note", ariaLive: "polite" });
  const label = box.labels[0];
  const view = new pm.EditorView(null, {
    state: pm.EditorState.create({ schema }),
    attributes: {
      role: "textbox",
      "aria-multiline": "true",
      "aria-label": label.textContent,
      style: `--rows: ${box.rows}`,
      ...(box.lang && { lang: box.lang }),
    },
    clipboardTextParser: pastedText,
    clipboardTextSerializer: ({ content }) => content.textBetween(0, content.size, "\n"),
    dispatchTransaction(change) {
      show(view.state.apply(change));
      if (!change.docChanged) return;
      box.value = htmlOf(view.state.doc);
      box.dispatchEvent(new Event("input", { bubbles: true }));
    },
  });

  function addButton(name, innerHTML, pressed) {
    const button = make("button", { type: "button", title: name, innerHTML, onclick: pressed });
    if (button.textContent !== name) button.ariaLabel = name;
    // The selection and a phone's keyboard stay as they are.
    button.addEventListener("mousedown", (event) => event.preventDefault());
    return bar.appendChild(button);
  }
  const buttons = TOOLS.map(({ name, label, run }) =>
    addButton(name, label, () => {
      run(view.state, view.dispatch);
      view.focus();
    }),
  );
  const html = addButton("HTML", "HTML", () => (box.hidden ? showHtml(true) : open()));
  html.className = "as-html";

  function show(state) {
    view.updateState(state);
    TOOLS.forEach(({ isOn }, index) => (buttons[index].ariaPressed = isOn(state)));
  }

  function showHtml(isShown) {
    html.ariaPressed = view.dom.hidden = isShown;
    box.hidden = !isShown;
    for (const button of buttons) button.disabled = isShown;
  }

  async function open() {
    try {
      show(pm.EditorState.create({ doc: await read(box), plugins: PLUGINS }));
      const hadFocus = document.activeElement === box;
      note.textContent = "";
      showHtml(false);
      if (hadFocus) view.focus();
    } catch (error) {
      note.textContent = error instanceof Unfit ? UNFIT : error.message;
    }
  }

  showHtml(true);
  frame.prepend(bar, view.dom);
  frame.append(note);
  label.addEventListener("click", () => box.hidden && view.focus());
  open();
}

// By then a browser has put back what was typed before the Back button was pressed.
const start = () => document.querySelectorAll(".editor textarea:enabled").forEach(edit);
if (document.readyState === "complete") start();
else addEventListener("pageshow", start, { once: true });
