import { button, el } from "./dom.js";
import { notice } from "./messages.js";
import { act } from "./session.js";

function summary(update) {
  const { message, callback_query: press, pre_checkout_query: checkout } = update;
  if (message?.refunded_payment) return `Refund to ${message.chat.first_name}`;
  if (message?.successful_payment) return `${message.from.first_name} paid`;
  if (message?.forward_origin) return `${message.from.first_name} forwarded a message`;
  if (message) return notice(message) ?? `${message.from.first_name}: ${message.text ?? message.caption ?? "an attachment"}`;
  if (update.channel_post) return `A post in ${update.channel_post.chat.title}`;
  if (press) return `${press.from.first_name} pressed ${press.data}`;
  if (checkout) return `${checkout.from.first_name} checked out`;
  const { from, chat, new_chat_member: member } = update.my_chat_member ?? update.chat_member;
  const inside = member.status === "member";
  if (chat.type !== "private" && from.id !== member.user.id) {
    return `${member.user.first_name} is now ${member.status} in ${chat.title}`;
  }
  if (update.my_chat_member) return `${from.first_name} ${inside ? "unblocked" : "blocked"} the bot`;
  return `${from.first_name} ${inside ? "joined" : "left"} ${chat.title}`;
}

export function renderUpdate({ update, state, wanted, times }) {
  const id = update.update_id;
  return el(
    "li",
    { "aria-label": `Update ${id}` },
    el("p", { class: "summary" }, summary(update)),
    el(
      "details",
      {},
      el(
        "summary",
        {},
        `${id} · `,
        el("span", { "data-state": state }, times > 1 ? `${state} ×${times}` : state),
      ),
      el("pre", {}, JSON.stringify(update, null, 1)),
    ),
    !wanted && el("p", { class: "hint" }, "The bot has not asked for this kind of update."),
    wanted && el(
      "div",
      { class: "tools" },
      button(times ? "Redeliver" : "Deliver", () => act("redeliver", { update: id })),
      button("Send under a new id", () => act("renumber", { update: id })),
    ),
  );
}
