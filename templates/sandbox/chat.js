import { drawMenu } from "./composer.js";
import { button, draw, el, toast } from "./dom.js";
import { localTime } from "./formatting.js";
import { follow } from "./links.js";
import { renderMessage } from "./messages.js";
import { awaitsPayment } from "./payments.js";
import { drawReply } from "./replies.js";
import { actOnChoice, create } from "./rooms.js";
import { act, show, showAnswers, view } from "./session.js";
import { renderUpdate } from "./updates.js";

// Often enough for a reply to feel immediate.
const REFRESH_MS = 300;

const byId = (id) => document.getElementById(id);

function choice(name, current, onclick) {
  const initial = el("span", { class: "avatar", "aria-hidden": "true" }, [...name][0]);
  return button([initial, el("bdi", {}, name)], onclick, { "aria-pressed": current });
}

// Anybody may play the owner of a chat that no person has created.
function botControl({ has_owner: hasOwner, runs, has_bot: hasBot, bot_is_admin: isAdmin }) {
  if (!hasOwner) return isAdmin ? button("Demote bot", () => act("demote_bot")) : button("Make bot admin", () => act("promote_bot"));
  return runs && (hasBot ? button("Remove bot", () => act("remove_bot")) : button("Add bot", () => act("add_bot")));
}

function renderHeader({ bot, room, blocked }) {
  const [label, action] = room
    ? room.joined ? ["Leave", "leave"] : ["Join", "join"]
    : blocked ? ["Unblock bot", "unblock"] : ["Block bot", "block"];
  const username = (room ?? bot).username;
  const details = [username && `@${username}`, room ? `${room.type} ${room.id}` : "bot"];
  return el(
    "div",
    {},
    el("h2", {}, el("bdi", {}, room ? room.title : bot.first_name), el("small", {}, details.filter(Boolean).join(" · "))),
    room && botControl(room),
    button(label, () => act(action)),
  );
}

function drawMessages({ messages, refundable, rooms, language }, room) {
  const log = byId("messages");
  log.dataset.empty = room
    ? `No posts yet. ${room.has_bot ? `The bot can post to chat ${room.id}.` : "The bot is not here."}`
    : "Press /start below to meet the bot.";
  const group = rooms.find(({ type }) => type !== "channel");
  const items = messages.map((message) => ({
    message,
    mine: message.from?.id === view.person,
    refundable: refundable.includes(message.successful_payment?.telegram_payment_charge_id),
    awaiting: awaitsPayment(message),
    group,
    language,
    // So that a relative time is drawn again when its words change.
    times: message.entities?.map((entity) => localTime(entity, language)),
  }));
  const last = log.lastChild;
  draw(log, items, renderMessage);
  if (log.lastChild !== last) log.scrollTop = log.scrollHeight;
}

// A field is filled in only when its value changes, so that what is being typed stays.
function drawField(id, value) {
  const field = byId(id).elements.text;
  const shown = `${view.person} ${value}`;
  if (field.dataset.shown !== shown) field.value = field.defaultValue = value;
  field.dataset.shown = shown;
}

// On a phone the chats and the people are rows that scroll sideways.
let inView = "";
function keepInView() {
  if (inView === JSON.stringify(view)) return;
  inView = JSON.stringify(view);
  for (const current of document.querySelectorAll('nav [aria-pressed="true"]')) {
    current.parentElement.scrollLeft = current.offsetLeft - current.parentElement.offsetLeft;
  }
}

function render(state) {
  const { bot, blocked, webhook } = state;
  const room = state.rooms.find(({ id }) => id === view.chat);
  const chats = [{ id: view.person, title: bot.first_name }, ...state.rooms];
  draw(byId("chats"), chats.map(({ id, title }) => [id, title, id === view.chat]), ([id, title, current]) =>
    choice(title, current, () => show(view.person, id)),
  );
  draw(byId("people"), state.people.map((user) => [user, user.id === view.person]), ([user, current]) =>
    choice(user.first_name, current, () => show(user.id, view.chat < 0 ? view.chat : user.id)),
  );
  draw(byId("header"), [{ bot, room, blocked }], renderHeader);
  drawReply(state.messages);
  draw(byId("reply-keys"), state.reply_buttons, ({ text }) => button(text, () => actOnChoice("press_reply_button", { text })));
  drawMenu(state.menu);
  for (const attach of document.querySelectorAll(".attach")) attach.hidden = Boolean(room);
  byId("quick").hidden = room?.type === "channel";
  drawField("language", state.language);
  drawField("username", state.username);
  byId("premium").checked = state.premium;
  draw(byId("updates"), state.updates.toReversed(), renderUpdate);
  byId("composer").hidden = room?.type === "channel" && !room.runs;
  byId("composer").disabled = room ? !room.joined : blocked;
  byId("rules").textContent = !room?.joined
    ? room ? "Join the group to write in it." : ""
    : room.bot_is_admin || !room.has_bot ? "" : `Privacy mode: the bot hears /command@${bot.username}, replies to it, and a bare /command once it has written here.`;
  // After the composer, whose height decides how far the messages must scroll.
  drawMessages(state, room);
  const error = webhook?.last_error_message ? ` Last error: ${webhook.last_error_message}.` : "";
  byId("link").textContent =
    `${webhook ? `Webhook: ${webhook.url}.${error}` : "No webhook: the bot polls."}` +
    ` The bot has ${state.balance} Stars.`;
  showAnswers(state.updates, follow);
  keepInView();
}

async function refresh() {
  const path = () => `/page/state/${view.person}/${view.chat}`;
  const asked = path();
  const response = await fetch(asked);
  const state = await response.json();
  if (asked !== path()) return;
  if (response.ok) render(state);
  // This is another world, which knows neither this person nor this chat.
  else show((await act("open")).id);
}

async function keepRefreshing() {
  const wanted = new Promise((resolve) => {
    addEventListener("sandbox-changed", resolve, { once: true, signal: AbortSignal.timeout(REFRESH_MS) });
    setTimeout(resolve, REFRESH_MS);
  });
  await refresh().catch(() => toast("The sandbox is not answering. Is it still running?"));
  wanted.then(keepRefreshing);
}

function onSubmit(form, handle) {
  form.onsubmit = (event) => {
    event.preventDefault();
    const text = form.elements.text.value;
    form.reset();
    handle(text);
  };
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(event.reason.message);
});
onSubmit(byId("add-person"), async (text) => show((await act("add_person", { text })).id));
onSubmit(byId("language"), (text) => act("set_language", { text }));
onSubmit(byId("username"), (text) => act("set_username", { text }));
byId("premium").onchange = ({ target }) => act(target.checked ? "get_premium" : "end_premium");
byId("new-channel").onclick = async () => {
  const channel = await create("channel");
  if (channel) show(view.person, channel.id);
};
byId("unfold").onclick = ({ target }) => target.setAttribute("aria-expanded", target.ariaExpanded === "false");
const { id } = await act("open");
if (id !== view.person) show(id);
keepRefreshing();
