// The panel that keeps each agent's queue, and the session's tokens, in plain sight.

import { h } from "../dom.js";
import { state } from "../state.js";
import { count, duration, excerpt, figure, who } from "../wording.js";
import { addAgents, offerHandoff, setBudget } from "./forms.js";
import { activityBadge, avatar, button, hue, name } from "./parts.js";
import { attachments, changeButtons } from "./speech.js";

/** @typedef {import("../visit.js").Visit} Visit */

const batchNames = { All: "All pending", SameSender: "One sender's", One: "One message" };

/**
 * @param {Visit} visit
 * @param {Session} session
 */
export function queues(visit, session) {
  const present = session.queues.filter((q) => q.activity !== "removed");
  const absent = state.overview?.backends.filter((b) => !present.some((q) => q.agent === b.name)) ?? [];
  return h("aside.queues", { "aria-label": "Queues", tabindex: 0 },
    h("div.heading", {}, h("h2", {}, "Queues"),
      session.can.addAgent.allowed && absent.length > 0 && button("Add agent", () => addAgents(visit, absent), { class: "link" })),
    present.length === 0 && h("p.hint", {}, "No agent takes part yet."),
    present.map((queue) => queueCard(visit, session, queue, present.filter((q) => q !== queue))),
    tokenUse(visit, session));
}

/**
 * @param {Visit} visit
 * @param {Session} session
 * @param {Queue} queue
 * @param {Queue[]} others
 */
function queueCard(visit, session, queue, others) {
  const { agent, pending, settings, turn, can } = queue;
  const hold = () => visit.ask("POST", "hold", { agent, hold: !settings.hold });
  return h("section.queue", { key: agent, class: hue(session, agent), "aria-label": `${agent}'s queue` },
    h("header", {}, avatar(agent, "agent"), h("h3", {}, agent), activityBadge(queue)),
    h("div.depth", { class: queue.full && "full" },
      h("div.slots", { "aria-hidden": true },
        Array.from({ length: settings.maxPending }, (_, i) => h("i", { key: i, class: i < pending.length && "taken" }))),
      h("span", {}, `${pending.length} of ${settings.maxPending}`)),
    turn && h("p.hint", {},
      `Turn ${turn.number} `,
      turn.reading.length ? `is reading ${count(turn.reading.length, "message")}.` : "continues an earlier one.",
      settings.hold && " The queue is on hold."),
    pending.length > 0 && h("ol.pending", {}, pending.map((entry) =>
      h("li", { key: entry.seq },
        h("span.position", { "aria-hidden": true }, entry.fate?.position),
        h("div", {},
          h("div.sender", {}, name(who(entry.actor)), changeButtons(visit, entry)),
          h("p", { dir: "auto" }, excerpt(entry.payload.text ?? "")),
          attachments(entry))))),
    settingsList(agent, settings),
    h("div.actions", {},
      can.hold.allowed && button(settings.hold ? "Lift hold" : "Hold", hold,
        { key: "hold", class: "small", icon: settings.hold ? "play" : "pause" }),
      can.offer.allowed && others.length > 0 && button("Hand off", () => offerHandoff(visit, agent, others),
        { class: "small", icon: "handoff" })));
}

/**
 * @param {string} agent
 * @param {Settings} settings
 */
function settingsList(agent, { backend, batch = "All", debounce, debounceMax = "", pendingTimeout, approvalTimeout }) {
  return facts([
    ["Backend", backend !== agent && backend],
    ["Each turn reads", batchNames[batch]],
    ["Waits for quiet", debounce && `${duration(debounce)}, at most ${duration(debounceMax)}`],
    ["Messages expire", pendingTimeout && `after ${duration(pendingTimeout)}`],
    ["Approvals time out", approvalTimeout && `after ${duration(approvalTimeout)}`],
  ]);
}

/**
 * @param {Visit} visit
 * @param {Session} session
 */
function tokenUse(visit, { tokens, can }) {
  const { used, budget, spent, intervals } = tokens;
  return h("section.tokens", { "aria-label": "Tokens" },
    h("div.heading", {}, h("h2", {}, "Tokens"),
      can.budget.allowed && button(budget ? "Change budget" : "Set budget", () => setBudget(visit, tokens), { class: "link" })),
    h("p", {}, h("strong", {}, figure(used)), budget ? ` of ${figure(budget)}` : " used, no budget"),
    budget > 0 && h("div.gauge", { class: spent && "full", "aria-hidden": true },
      h("i", { style: { width: `${Math.min(100, 100 * used / budget)}%` } })),
    intervals.length > 1 && facts(intervals.map((interval) => [`Interval ${interval.number}`, figure(interval.used)])));
}

/** @param {[string, string | false | undefined][]} pairs Those with no value are left out. */
function facts(pairs) {
  return h("dl.facts", {}, pairs.map(([term, value]) => value && h("div", { key: term }, h("dt", {}, term), h("dd", {}, value))));
}
