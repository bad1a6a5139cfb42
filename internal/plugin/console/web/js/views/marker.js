// The lines between speeches: merged turns, decisions, handoffs, closes and reopens.

import { h } from "../dom.js";
import { closeCause, count, excerpt, figure, who } from "../wording.js";
import { icon } from "./icons.js";
import { name } from "./parts.js";
import { time } from "./speech.js";

/**
 * @param {Entry} entry
 * @param {Map<string | undefined, Entry>} messages Those in the page, by id.
 */
export function marker(entry, messages) {
  const { agent, actor, payload: p } = entry;
  const by = name(who(actor));

  /**
   * @param {"aside" | "milestone"} kind
   * @param {import("./icons.js").IconName} symbol
   * @param {import("../dom.js").Child} words
   * @param {import("../dom.js").Child} [detail]
   */
  const line = (kind, symbol, words, detail) => h("div.marker", { key: entry.seq, class: kind },
    h("p", {}, icon(symbol), h("span", {}, words, " ", time(entry))), detail);

  switch (entry.type) {
    case "chat.message_delivered": {
      if (p.continues) return line("aside", "play", [by, ` asked ${agent} to continue turn ${p.continues}`]);
      const ids = p.messageIds ?? [];
      return ids.length > 1 && line("aside", "merge", `${agent} read ${count(ids.length, "message")} together in turn ${p.turn}`,
        h("ol.read", {}, ids.map((id) => h("li", {}, quote(messages.get(id))))));
    }
    case "chat.message_taken": {
      const ids = p.messageIds ?? [];
      return line("aside", "merge", `${agent} took ${count(ids.length, "message")} into turn ${p.turn}`,
        h("ol.read", {}, ids.map((id) => h("li", {}, quote(messages.get(id))))));
    }
    case "turn.decided":
    case "turn.resumed":
      return line("aside", p.approved ? "check" : "close", [by, ` ${p.approved ? "approved" : "denied"} ${agent}'s request`],
        p.text && h("blockquote", { dir: "auto" }, p.text));
    case "handoff.offered": return line("aside", "handoff", [by, ` offered ${p.from}'s work to ${p.to}`]);
    case "handoff.accepted": return line("aside", "handoff", [by, ` accepted the handoff to ${agent}`]);
    case "handoff.declined": return line("aside", "close", [by, ` declined the handoff to ${agent}`]);
    case "handoff.superseded":
      return line("aside", "close", [`The offer to ${agent} was superseded`,
        p.successor && ` by ${p.successor.handoff}`, p.successor?.session && ` in session ${p.successor.session}`]);
    case "execution.activated": return line("milestone", "interrupt", [by, " activated execution"]);
    case "session.closed": return line("milestone", "lock", `Closed ${closeCause(p.terminationReason ?? "", actor)}`);
    case "session.reopened": return line("milestone", "reopen", ["Reopened by ", by]);
    case "session.forked": return line("milestone", "fork", `Forked from another session at event ${figure(p.fork?.seq ?? 0)}`);
    default: return false;
  }
}

/**
 * One of the messages that a turn read, leading to where it was said.
 * @param {Entry | undefined} message
 */
function quote(message) {
  if (!message) return h("span.quote", {}, "A message from further up");
  const { seq, actor, payload, attachments = [] } = message;
  return h("button.quote", { type: "button", onclick: () => document.getElementById(`seq-${seq}`)?.focus() },
    name(who(actor)), " ", payload.erased ? h("em", {}, "Erased") : excerpt(payload.text ?? attachments.join(", ")));
}
