// Children are appended as nodes or as text, never parsed, so what people write stays text.
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function button(label, onclick, attributes = {}) {
  return el("button", { onclick, ...attributes }, label);
}

const drawn = new WeakMap();

// Redraws only the items whose data changed, so that focus, selection and a click in progress
// survive a refresh.
export function draw(parent, items, render) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map();
  for (const item of items) {
    const key = JSON.stringify(item);
    after.set(key, before.get(key) ?? render(item));
  }
  for (const [key, node] of before) if (!after.has(key)) node.remove();
  [...after.values()].forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
  drawn.set(parent, after);
}

// Long enough to read the 200 characters that an answer to a press can have.
const TOAST_MS = 6000;
let toastTimer;

export function toast(text) {
  const node = document.getElementById("toast");
  node.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.textContent = ""), TOAST_MS);
}
