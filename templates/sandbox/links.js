import { toast } from "./dom.js";
import { actOnChoice } from "./rooms.js";
import { show, view } from "./session.js";

const LOOPBACK = /^https?:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?([/?#]|$)/i;

// Links that start or add the bot, open or boost a chat, or share do so. One to this machine, such
// as the admin's, opens in a new tab. Any other is only shown.
export async function follow(url) {
  if (LOOPBACK.test(url)) return void open(url, "_blank", "noopener,noreferrer");
  const { person } = view;
  const { opens, says } = await actOnChoice("follow", { text: url });
  if (says) toast(says);
  if (opens) show(person, opens);
}
