// What people and agents said, and what became of it.

import { h } from "../dom.js";
import { clock, count, inOrder, moment, who } from "../wording.js";
import { editMessage, erase, fork } from "./forms.js";
import { icon } from "./icons.js";
import { avatar, button, hue, name } from "./parts.js";

/**
 * @typedef {import("../visit.js").Visit} Visit
 * @typedef {import("../dom.js").Child} Child
 */

/**
 * @param {Visit} visit
 * @param {Session} session
 * @param {Entry} entry
 * @param {Fate} fate
 */
export function message(visit, session, entry, fate) {
  const { seq, actor, agent, payload } = entry;
  return h("article.speech.message", { key: seq, id: `seq-${seq}`, tabindex: -1, "data-fate": fate.phase },
    avatar(who(actor), "person"),
    h("div.said", {},
      h("header", {},
        name(who(actor)), h("span", {}, `to ${agent}`), time(entry),
        payload.command && h("span.tag", {}, payload.command),
        payload.interrupt && fate.phase !== "Refused" && h("span.tag.warn", {}, "Interrupted"),
        Boolean(fate.editSeq) && h("span.tag", {}, "Edited"),
        tools(visit, session, entry)),
      payload.erased ? erased() : payload.text && h(fate.phase === "Cancelled" ? "s.text" : "p.text", { dir: "auto" }, payload.text),
      attachments(entry),
      h("footer", {}, fateNote(agent, fate), changeButtons(visit, entry))));
}

/**
 * @param {Visit} visit
 * @param {Entry} entry
 */
export function changeButtons(visit, entry) {
  const path = `messages/${encodeURIComponent(entry.payload.messageId ?? "")}`;
  return entry.changeable && h("span.changes", {},
    button("Edit", () => editMessage(visit, path, entry), { class: "link" }),
    button("Cancel", () => visit.ask("DELETE", path), { class: "link" }));
}

/**
 * @param {string} agent
 * @param {Fate} fate
 */
function fateNote(agent, { phase, position, turn, reason, message: why }) {
  switch (phase) {
    case "Queued": return note("accent", "clock", `in ${agent}'s queue`, position !== undefined && ` · position ${position}`);
    case "Delivered": return note("", "check", `Being read in turn ${turn}`);
    case "Answered": return note("", "checks", `Answered in turn ${turn}`);
    case "Cancelled": return note("", "close", "Cancelled");
    case "Refused": return note("danger", "alert", `Refused: ${why}`);
    case "Failed":
      if (turn) return note("", "check", `Read in turn ${turn}, which was cut short`);
      return note("warn", "alert", `${reason === "MessageExpired" ? "Expired" : "Not delivered"}: ${why}`);
  }
}

/**
 * The end of a call to an agent: an answer, a request for approval, or a failure. Also a post, or a step with attachments.
 * @param {Visit} visit
 * @param {Session} session
 * @param {Entry} entry
 */
export function reply(visit, session, entry) {
  const { seq, agent, html, payload: { turn, usage, erased: gone, reason, message: why, approval, approvals } } = entry;
  const continuable = session.queues.some((q) => q.agent === agent && q.continuable === turn);
  return agentSpeech(session, agent, { key: seq, id: `seq-${seq}` },
    [h("span", {}, turn ? `turn ${turn}` : "post"), time(entry),
      usage && h("span.usage", {}, count(usage.inputTokens + usage.outputTokens, "token")), tools(visit, session, entry)],
    gone ? erased() : html && h("div.markdown", { html }),
    attachments(entry),
    approval && h("footer", {}, (approvals ?? [approval]).map(({ summary, question }) =>
      note("warn", "shield", `${question ? "Asked" : "Asked for approval"}: ${inOrder(summary)}`))),
    reason && h("footer", {},
      note(reason === "TurnStopped" ? "" : "danger", reason === "TurnStopped" ? "stop" : "alert",
        why, " ", h("code", {}, reason)),
      continuable && button("Continue", () => visit.ask("POST", "continue", { agent, turn }), { class: "small", icon: "play" })));
}

/**
 * @param {Visit} visit
 * @param {Session} session
 * @param {Queue} queue
 * @param {Turn} turn
 */
export function openTurn(visit, session, { agent, activity }, { number, run, waiting }) {
  const html = session === visit.session && visit.replies.find((r) => r.agent === agent && r.run === run)?.html;
  return agentSpeech(session, agent, { key: `open ${agent}`, "aria-busy": true },
    [h("span", {}, `turn ${number}`), h("span", {}, activity === "stopping" ? "stopping…" : html ? "writing…" : "working…")],
    html ? h("div.markdown.streaming", { html }) : h("div.dots", { "aria-hidden": true }, h("i"), h("i"), h("i")),
    waiting && h("footer", {}, note("warn", "clock", waiting.message, " ", h("code", {}, waiting.reason))));
}

/**
 * @param {Session} session
 * @param {string} agent
 * @param {import("../dom.js").Props} props
 * @param {import("../dom.js").Leaf[]} details
 * @param {Child[]} body
 */
function agentSpeech(session, agent, props, details, ...body) {
  return h("article.speech.reply", { class: hue(session, agent), ...props },
    avatar(agent, "agent"), h("div.said", {}, h("header", {}, name(agent), details), ...body));
}

/**
 * @param {Visit} visit
 * @param {Session} session
 * @param {Entry} entry
 */
function tools(visit, { can }, entry) {
  return h("span.tools", {},
    can.fork.allowed && button("Fork from here", () => fork(visit, entry.seq),
      { class: "quiet square", icon: "fork", title: "Fork from here" }),
    can.erase.allowed && (entry.payload.text || entry.attachments) && button("Erase", () => erase(visit, entry),
      { class: "quiet square", icon: "erase", title: "Erase" }));
}

/**
 * @param {string} tone
 * @param {import("./icons.js").IconName} symbol
 * @param {Child[]} words
 */
const note = (tone, symbol, ...words) => h("span.note", { class: tone }, icon(symbol), h("span", {}, ...words));

/** @param {Entry} entry */
export const attachments = ({ attachments: names }) => names &&
  h("ul.tags.attachments", { "aria-label": "Attachments" }, names.map((each) => h("li.tag", {}, inOrder(each))));

const erased = () => h("p.erased", {}, icon("erase"), "This text was erased.");

/** @param {Entry} entry */
export const time = ({ time: at, seq }) => h("time", { datetime: at, title: `${moment(at)} · event ${seq}` }, clock(at));
