import { toast } from "./dom.js";

// Who is being played, and where. Kept per tab, so that two tabs can be two people.
export const view = JSON.parse(sessionStorage.getItem("view")) ?? { person: 0, chat: 0 };

export function changed() {
  dispatchEvent(new Event("sandbox-changed"));
}

export function show(person, chat = person) {
  Object.assign(view, { person, chat });
  sessionStorage.setItem("view", JSON.stringify(view));
  changed();
}

// Rejects when the sandbox refuses, which ends a chain of actions. chat.js shows the reason.
export async function act(action, details = {}) {
  const response = await fetch("/page/act", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ do: action, ...view, ...details }),
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  changed();
  return result;
}

const unanswered = new Set();

export async function press(message, data) {
  const update = await act("press", { message: message.message_id, text: data });
  unanswered.add(update.update_id);
  changed();
}

export function showAnswers(updates, follow) {
  for (const { update, answer } of updates) {
    if (!answer || !unanswered.delete(update.update_id)) continue;
    if (answer.text) toast(answer.text);
    if (answer.url) follow(answer.url);
  }
}
