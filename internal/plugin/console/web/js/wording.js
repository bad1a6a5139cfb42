// Puts the server's names and figures into words.

const clockFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dayFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const momentFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const numberFormat = new Intl.NumberFormat();

/** @param {string} time */
export const clock = (time) => clockFormat.format(new Date(time));

/** @param {string} time */
export const day = (time) => dayFormat.format(new Date(time));

/** @param {string} time */
export const moment = (time) => momentFormat.format(new Date(time));

/** @param {number} n */
export const figure = (n) => numberFormat.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} text A Go duration, such as 1h0m0s. */
export const duration = (text) => text.replace(/(?<=[hm])0[ms]/g, "");

/** @param {Actor} actor */
export const who = ({ name, onBehalfOf }) => onBehalfOf ? `${onBehalfOf} via ${name}` : name;

/** @param {string} text */
export const excerpt = (text) => text.length > 240 ? `${text.slice(0, 240)}…` : text;

/**
 * Spells out the characters that reorder text, with which what is approved could read as something else.
 * @param {string} text
 */
export const inOrder = (text = "") => text.replace(/\p{Bidi_Control}/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** @param {string} phase */
export const phaseName = (phase) => phase === "ClosedAbnormally" ? "Aborted" : phase;

/** @type {Record<Queue["activity"], string>} */
export const activityName = {
  idle: "Idle",
  working: "Working",
  waiting: "Waiting",
  stopping: "Stopping",
  suspended: "Needs approval",
  backlogged: "Waiting",
  held: "On hold",
  unactivated: "Joins by handoff",
  removed: "Removed",
};

/**
 * Says why a session closed, to follow the word "closed".
 * @param {string} reason
 * @param {Actor} by
 */
export function closeCause(reason, by) {
  switch (reason) {
    case "Requested": return `by ${who(by)}`;
    case "Aborted": return `by ${who(by)} (aborted)`;
    case "IdleTimeout": return "because it was idle";
    case "HeartbeatTimeout": return "because heartbeats stopped";
    case "Deleted": return "because its Session was deleted";
    default: return `(${reason})`;
  }
}

/**
 * What a screen reader says when an entry arrives.
 * @param {Entry} entry
 */
export function spoken({ type, agent, actor, payload, attachments = [] }) {
  const said = excerpt(payload.text ?? attachments.join(", "));
  switch (type) {
    case "chat.message": return `${who(actor)} to ${agent}: ${said}`;
    case "agent.response": return `${agent} replied: ${said}`;
    case "agent.posted": return `${agent} posted: ${said}`;
    case "agent.error": return `${agent}: ${payload.message}`;
    case "turn.suspended": return `${agent} asks for approval: ${excerpt(payload.approval?.summary ?? "")}`;
    case "handoff.offered": return `${payload.from}'s work is offered to ${payload.to}.`;
    case "session.closed": return "The session closed.";
    case "session.reopened": return "The session was reopened.";
    default: return "";
  }
}
