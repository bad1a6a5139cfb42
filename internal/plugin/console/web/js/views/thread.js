// The conversation, oldest first, ending in the replies that are being written.

import { h } from "../dom.js";
import { set } from "../state.js";
import { day } from "../wording.js";
import { marker } from "./marker.js";
import { button } from "./parts.js";
import { message, openTurn, reply } from "./speech.js";

/** @typedef {import("../visit.js").Visit} Visit */

/** How near an end of the thread, in pixels, counts as being there. */
const NEAR = 300;

/**
 * @param {Visit} visit
 * @param {Session} session
 * @param {import("../history.js").History} history
 */
export function thread(visit, session, history) {
  const { entries } = history;
  const messages = new Map(entries.filter((e) => e.fate && e.fate.phase !== "Refused").map((e) => [e.payload.messageId, e]));
  const days = Map.groupBy(entries, (entry) => new Date(entry.time).toDateString());

  return h("div.thread-frame", {},
    // Arrivals are announced one by one instead: a live region would read out every fragment.
    h("div.thread", {
      id: "thread", role: "log", "aria-live": "off", "aria-label": "Conversation", tabindex: 0,
      onscroll: (/** @type {{target: HTMLElement}} */ { target }) => scrolled(visit, target),
    }, h("div.entries", {},
      history.before > 0 && h("div.earlier", {},
        button(visit.paging ? "Loading…" : "Show earlier", () => visit.loadEarlier(), { key: "earlier" })),
      entries.length === 0 && !history.before && h("div.empty", {},
        h("h2", {}, "Nothing has been said yet"),
        h("p", {}, session.queues.length ? "Write the first message below." : "This session has no agent so far.")),
      [...days].flatMap(([key, group]) => [
        h("h2.day", { key }, day(group[0]?.time ?? key)),
        ...group.map((entry) => {
          if (entry.fate) return message(visit, session, entry, entry.fate);
          if (entry.type === "chat.message_taken") return marker(entry, messages);
          if (entry.actor.kind === "agent" || entry.type === "agent.error" || entry.type === "agent.posted") return reply(visit, session, entry);
          return marker(entry, messages);
        }),
      ]),
      session.queues.map((queue) => queue.turn && !queue.turn.approval && openTurn(visit, session, queue, queue.turn)))),
    visit.scrolledBack && button("Newest", showNewest, { class: "newest", icon: "down" }));
}

export function showNewest() {
  document.getElementById("thread")?.scrollTo({ top: 0 });
}

/**
 * The thread is laid out from the bottom, so scrollTop runs from 0 at the newest entry to below it.
 * @param {Visit} visit
 * @param {HTMLElement} element
 */
function scrolled(visit, { scrollTop, scrollHeight, clientHeight }) {
  const scrolledBack = scrollTop < -NEAR;
  if (scrolledBack !== visit.scrolledBack) set(visit, { scrolledBack });
  if (scrollHeight - clientHeight + scrollTop < NEAR) void visit.loadEarlier();
}
