import { button, el, toast } from "./dom.js";
import { act, changed, view } from "./session.js";

// Checkouts that the bot approved and that wait for "Finish paying".
const approved = new Set();

function orderFor(message) {
  return { person: view.person, chat: message.chat.id, message: message.message_id };
}

export function awaitsPayment(message) {
  return approved.has(JSON.stringify(orderFor(message)));
}

async function checkout(order) {
  const { answer } = await act("checkout", order);
  if (!answer) throw new Error("The bot did not answer the checkout in time.");
  if (!answer.ok) throw new Error(answer.error_message);
}

export async function pay(message, { times = 1, deliver = true } = {}) {
  const order = orderFor(message);
  // Every checkout comes first, as on two devices: after one payment the bot would refuse the next.
  for (let done = 0; done < times; done++) await checkout(order);
  for (let done = 0; done < times; done++) await act("charge", { ...order, deliver });
  if (!deliver) toast("The Stars are taken, and the bot has not been told.");
}

async function payLate(message) {
  const order = orderFor(message);
  await checkout(order);
  approved.add(JSON.stringify(order));
  toast("The bot approved. Let the hold lapse, then press Finish paying.");
  changed();
}

function finishPaying(message) {
  const order = orderFor(message);
  approved.delete(JSON.stringify(order));
  return act("charge", order);
}

export function mishaps(message, awaiting) {
  return el(
    "div",
    { class: "tools" },
    button("Pay twice", () => pay(message, { times: 2 })),
    awaiting
      ? button("Finish paying", () => finishPaying(message), { class: "primary" })
      : button("Pay late", () => payLate(message)),
    button("Pay and lose the update", () => pay(message, { deliver: false })),
  );
}

export function receipt({ successful_payment: paid, refunded_payment: refunded }, refundable) {
  const { total_amount: stars, telegram_payment_charge_id: text } = paid ?? refunded;
  return el(
    "p",
    { class: "service" },
    paid ? `You paid ${stars} Stars` : `${stars} Stars were refunded`,
    refundable && button("Refund", () => act("refund", { text })),
  );
}
