// What waits for the user, above the composer: a closed session, approvals and handoffs.

import { h } from "../dom.js";
import { closeCause, count, figure, inOrder, moment, who } from "../wording.js";
import { setBudget } from "./forms.js";
import { icon } from "./icons.js";
import { button, guarded, name } from "./parts.js";

/** @typedef {import("../visit.js").Visit} Visit */

/**
 * @param {Visit} visit
 * @param {Session} session
 */
export function cards(visit, session) {
  return h("div.cards", {},
    session.closure && closure(visit, session, session.closure),
    !session.closure && session.tokens.spent && budgetSpent(visit, session),
    session.queues.map((queue) => queue.turn?.approval && approval(visit, queue, queue.turn.approval, queue.turn.call)),
    session.offers.map((offer) => handoff(visit, offer)));
}

/**
 * @param {{key: string, tone: string, symbol: import("./icons.js").IconName, title: string}} heading
 * @param {import("../dom.js").Child[]} body
 */
function card({ key, tone, symbol, title }, ...body) {
  return h("section.card", { key, class: tone, "aria-label": title }, icon(symbol), h("div", {}, h("h2", {}, title), ...body));
}

/**
 * @param {Visit} visit
 * @param {Session} session
 * @param {Closure} closure
 */
function closure(visit, { can }, { done, at, by, reason, read, expiring, staying }) {
  const cause = closeCause(reason, by);
  if (!done) {
    return card({ key: "closure", tone: "closure", symbol: "clock", title: "This session is closing" },
      h("p", {}, `It is being closed ${cause}, and waits for the open turn to end.`));
  }
  return card({ key: "closure", tone: "closure", symbol: "lock", title: "This session is closed" },
    h("p", {}, `Closed ${cause} on ${moment(at)}.`),
    h("p.hint", {},
      "Reopening brings back the whole conversation and its agents. ",
      read ? `${count(read, "pending message")} will be read.` : "No pending message will be read.",
      expiring > 0 && ` ${count(expiring, "message")} waited too long and will expire.`,
      staying > 0 && ` ${count(staying, "message")} will go on waiting.`),
    guarded(can.reopen, "why-not-reopen", (props) =>
      button("Reopen session", () => visit.ask("POST", "reopen"), { class: "primary", icon: "reopen", ...props })));
}

/**
 * @param {Visit} visit
 * @param {Session} session
 */
function budgetSpent(visit, { tokens, can }) {
  return card({ key: "budget", tone: "warn", symbol: "alert", title: "The token budget is spent" },
    h("p", {}, `${figure(tokens.used)} of ${count(tokens.budget, "token")} are used. No turn starts until the budget is raised.`),
    guarded(can.budget, "why-not-budget", (props) => button("Raise budget", () => setBudget(visit, tokens), props)));
}

/**
 * @param {Visit} visit
 * @param {Queue} queue
 * @param {Approval} approval
 * @param {string} [call] The tool call that it is about.
 */
function approval(visit, { agent, can }, { id, summary, question }, call) {
  /** @param {boolean} approved */
  const decide = (approved) => visit.ask("POST", "decision", { agent, approval: id, approved, comment: visit.comments.get(id) });
  return card({ key: id, tone: "warn approval", symbol: "shield", title: `${agent} asks ${question ? "a question" : "for approval"}` },
    h("p.summary", { dir: "auto" }, inOrder(summary)),
    call && h("p.summary", {}, h("code", {}, inOrder(call))),
    question && h("p.hint", {}, "Answer it with ", h("code", {}, `kubectl parley approve SESSION ${id} --response ANSWER`), "."),
    guarded(can.decide, `why-not-${id}`, (props) => [
      !question && button("Approve", () => decide(true), { class: "primary", ...props }),
      button(question ? "Decline" : "Deny", () => decide(false), props),
      can.decide.allowed && h("input.input", {
        placeholder: "Comment (optional)", "aria-label": "Comment", value: visit.comments.get(id) ?? "",
        oninput: (/** @type {{target: HTMLInputElement}} */ { target }) => visit.comments.set(id, target.value),
      }),
    ]));
}

/**
 * @param {Visit} visit
 * @param {Offer} offer
 */
function handoff(visit, { id, from, to, by, summary, accept }) {
  return card({ key: id, tone: "accent handoff", symbol: "handoff", title: `Handoff from ${from} to ${to}` },
    h("p.summary", { dir: "auto" }, inOrder(summary)),
    h("p.hint", {}, "Offered by ", name(who(by)), `. Accepting sends this summary to ${to}.`),
    guarded(accept, `why-not-${id}`, (props) =>
      button("Accept", () => visit.ask("POST", `handoffs/${encodeURIComponent(id)}/accept`), { class: "primary", ...props })));
}
