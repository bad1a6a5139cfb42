// The things that the user is asked about before they are done.

import { request } from "../api.js";
import { h } from "../dom.js";
import { sessionLink } from "../overview.js";
import { state } from "../state.js";
import { count, excerpt, figure, who } from "../wording.js";
import { choices, field, openDialog } from "./dialog.js";
import { name } from "./parts.js";

/** @typedef {import("../visit.js").Visit} Visit */

/** @param {Overview} overview */
export function newSession({ backends }) {
  openDialog({
    title: "New session",
    confirm: "Create",
    submit: (form) => create({
      name: form.get("name"),
      agents: chosenAgents(form),
      type: form.get("type"),
      project: form.get("project"),
      tokenBudget: Number(form.get("tokenBudget")),
    }),
  },
  nameField(""),
  agentChoices(backends),
  h("details", {}, h("summary", {}, "More options"), h("div.fields", {},
    field("Type", h("select.input", { name: "type" }, h("option", {}, "Creative"), h("option", {}, "Advisory")),
      "Only a Creative session can activate execution."),
    field("Project", h("input.input", { name: "project" }), "Sessions of one project share handoffs and an execution."),
    budgetField(0))));
}

/**
 * @param {Visit} visit
 * @param {number} seq
 */
export function fork(visit, seq) {
  const queues = visit.session?.queues.filter((q) => q.activity !== "removed") ?? [];
  openDialog({
    title: "Fork from here",
    confirm: "Fork",
    submit: (form) => create({
      name: form.get("name"),
      agents: queues.map(({ agent }) => ({ agent, backend: form.get(`backend-${agent}`) })),
      forkFrom: { session: visit.name, seq },
    }),
  },
  h("p", {}, `A new session starts with this conversation up to event ${figure(seq)}. No old turn runs again.`),
  nameField(`${visit.name}-fork`),
  queues.map(({ agent, settings }) => field(`Backend for ${agent}`,
    h("select.input", { name: `backend-${agent}` },
      state.overview?.backends.map((b) => h("option", { selected: b.name === settings.backend }, b.name))))));
}

/**
 * @param {Visit} visit
 * @param {Backend[]} backends
 */
export function addAgents(visit, backends) {
  openDialog({
    title: "Add an agent",
    confirm: "Add",
    submit: (form) => request("POST", `${visit.path}/agents`, { agents: chosenAgents(form) }),
  }, agentChoices(backends));
}

/** @param {Visit} visit */
export function closeSession(visit) {
  openDialog({ title: `Close ${visit.name}?`, confirm: "Close session", submit: () => request("POST", `${visit.path}/close`) },
    h("p", {}, "It takes no more messages, from anyone. The conversation is kept, and pending messages stay pending."));
}

/**
 * @param {Visit} visit
 * @param {Tokens} tokens
 */
export function setBudget(visit, { used, budget }) {
  openDialog({
    title: "Token budget",
    confirm: "Save",
    submit: (form) => request("POST", `${visit.path}/budget`, { tokenBudget: Number(form.get("tokenBudget")) }),
  }, h("p", {}, `This session has used ${count(used, "token")}.`), budgetField(budget));
}

/**
 * @param {Visit} visit
 * @param {string} path
 * @param {Entry} entry
 */
export function editMessage(visit, path, entry) {
  openDialog({
    title: "Edit message",
    confirm: "Save",
    submit: (form) => request("PATCH", `${visit.path}/${path}`, { text: form.get("text") }),
  }, field("Text", h("textarea.input", { name: "text", required: !entry.attachments, dir: "auto" }, entry.payload.text),
    `It keeps its place in ${entry.agent}'s queue${entry.attachments ? ", and its attachments" : ""}.`));
}

/**
 * @param {Visit} visit
 * @param {string} from
 * @param {Queue[]} others
 */
export function offerHandoff(visit, from, others) {
  openDialog({
    title: `Hand off ${from}'s work`,
    confirm: "Offer",
    submit: (form) => request("POST", `${visit.path}/handoffs`, { from, to: form.get("to"), summary: form.get("summary") }),
  },
  choices("To", "radio", "to", others.map(({ agent }) => ({ value: agent, label: agent }))),
  field("Summary", h("textarea.input", { name: "summary", required: true }), "The agent reads this once the offer is accepted."));
}

/**
 * @param {Visit} visit
 * @param {Entry} entry
 */
export function erase(visit, { seq, actor, fate, payload }) {
  const one = fate ? { messageId: payload.messageId } : { seq };
  const sender = { name: actor.name, onBehalfOf: actor.onBehalfOf };
  openDialog({
    title: "Erase text",
    confirm: "Erase for good",
    danger: true,
    submit: (form) => request("POST", `${visit.path}/erasures`, form.get("scope") === "sender" ? { sender } : one),
  },
  h("blockquote", { dir: "auto" }, excerpt(payload.text ?? "")),
  fate && choices("What to erase", "radio", "scope", [
    { value: "one", label: "This message" },
    { value: "sender", label: ["Everything by ", name(who(actor))] },
  ]),
  h("p", {}, "The text goes from here and from every fork that shares it, and cannot be brought back. The erasure itself stays on record."));
}

/** @param {object} session */
async function create(session) {
  /** @type {{metadata: {name: string}}} */
  const { metadata } = await request("POST", "sessions", session);
  location.hash = sessionLink(metadata.name);
}

/** @param {string} suggestion */
function nameField(suggestion) {
  const mounted = (/** @type {HTMLInputElement} */ input) => input.defaultValue = suggestion;
  return field("Name", h("input.input", { name: "name", required: true, autocomplete: "off", spellcheck: "false", mounted }),
    "Lower-case letters, digits and hyphens.");
}

/** @param {number} budget */
function budgetField(budget) {
  const mounted = (/** @type {HTMLInputElement} */ input) => input.defaultValue = budget ? String(budget) : "";
  return field("Token budget",
    h("input.input", { name: "tokenBudget", type: "number", min: 1, max: Number.MAX_SAFE_INTEGER, placeholder: "No limit", mounted }),
    "Input and output together, over the session's whole life.");
}

/** @param {Backend[]} backends */
function agentChoices(backends) {
  if (!backends.length) return h("p.hint", {}, "This namespace has no AgentBackend yet. An admin can add one.");
  return choices("Agents", "checkbox", "agent", backends.map(({ name: backend, protocol, model, requiresHandoff }) => ({
    value: backend,
    label: backend,
    hint: [protocol, model, requiresHandoff && "joins by handoff"].filter(Boolean).join(" · "),
  })));
}

/** @param {FormData} form */
const chosenAgents = (form) => form.getAll("agent").map((agent) => ({ agent }));
