// What the console's server sends. Each interface mirrors the Go type of the same name.

/** Whether the user can do something now, and the server's sentence if not. */
interface Control {
  allowed: boolean;
  reason?: string;
}

interface Problem {
  reason: string;
  message: string;
}

interface Actor {
  kind: "user" | "agent" | "system";
  name: string;
  onBehalfOf?: string;
}

interface Usage {
  inputTokens: number;
  outputTokens: number;
}

interface Overview {
  /** Names the cluster, user and namespace, to keep their drafts apart. */
  scope: string;
  namespace: string;
  user: string;
  sessions: Row[];
  backends: Backend[];
  create: Control;
}

interface Row {
  name: string;
  phase: string;
  project?: string;
  agents: string[];
  pending: number;
  approvals: number;
}

interface Backend {
  name: string;
  protocol: string;
  model?: string;
  requiresHandoff?: boolean;
}

/** One update of an open session. A page replaces the thread; entries add to it or change it. */
interface Frame {
  session?: Session;
  page?: Page;
  entries?: Entry[];
  replies?: Reply[];
  problem?: Problem;
}

interface Page {
  entries: Entry[];
  /** What to ask for to get the page before, or 0 at the start of the log. */
  before: number;
}

/** An open turn's reply so far. */
interface Reply {
  agent: string;
  run: number;
  html: string;
}

interface Session extends Row {
  seq: number;
  time: string;
  advisory?: boolean;
  executionActivated?: boolean;
  closure?: Closure;
  tokens: Tokens;
  queues: Queue[];
  offers: Offer[];
  can: Record<"close" | "reopen" | "budget" | "erase" | "fork" | "addAgent", Control>;
}

interface Closure {
  done: boolean;
  at: string;
  by: Actor;
  reason: string;
  /** What a reopening would do with the pending messages. */
  read: number;
  expiring: number;
  staying: number;
}

interface Tokens {
  used: number;
  budget: number;
  spent: boolean;
  intervals: { number: number; used: number }[];
}

interface Queue {
  agent: string;
  activity: "idle" | "working" | "waiting" | "stopping" | "suspended" | "backlogged" | "held" | "unactivated" | "removed";
  settings: Settings;
  /** A message sent now would wait rather than start a turn. */
  wouldQueue: boolean;
  full: boolean;
  pending: Entry[];
  turn?: Turn;
  /** The turn that the user can have continued. */
  continuable?: number;
  can: Record<"send" | "stop" | "decide" | "hold" | "offer", Control>;
}

interface Settings {
  backend: string;
  maxPending: number;
  hold?: boolean;
  batch?: "All" | "SameSender" | "One";
  debounce?: string;
  debounceMax?: string;
  pendingTimeout?: string;
  approvalTimeout?: string;
}

interface Turn {
  number: number;
  run: number;
  reading: Entry[];
  waiting?: Problem;
  approval?: Approval;
  call?: string;
}

interface Approval {
  id: string;
  summary?: string;
  question?: boolean;
}

interface Offer {
  id: string;
  from: string;
  to: string;
  by: Actor;
  summary: string;
  accept: Control;
}

interface Entry {
  seq: number;
  time: string;
  type: string;
  agent: string;
  actor: Actor;
  payload: Payload;
  fate?: Fate;
  /** An agent's text, rendered from Markdown. */
  html?: string;
  /** The names of its files and data. */
  attachments?: string[];
  own?: boolean;
  /** The user may edit or cancel this message. */
  changeable?: boolean;
}

interface Payload {
  text?: string;
  erased?: boolean;
  messageId?: string;
  messageIds?: string[];
  command?: string;
  interrupt?: boolean;
  turn?: number;
  continues?: number;
  usage?: Usage;
  approval?: Approval;
  approvals?: Approval[];
  approved?: boolean;
  reason?: string;
  message?: string;
  from?: string;
  to?: string;
  successor?: { handoff: string; session?: string };
  terminationReason?: string;
  fork?: { seq: number };
}

interface Fate {
  phase: "Queued" | "Delivered" | "Answered" | "Failed" | "Cancelled" | "Refused";
  position?: number;
  turn?: number;
  replySeq?: number;
  editSeq?: number;
  reason?: string;
  message?: string;
}

interface Timeline {
  first: number;
  last: number;
  lanes: Lane[];
  closed: Span[];
}

interface Lane {
  agent: string;
  turns: Span[];
  depths: Span[];
}

/** Something that held from the event at `from` until the one at `to`. */
interface Span {
  from: number;
  to: number;
  seconds: number;
  activity?: Queue["activity"];
  turn?: number;
  reason?: string;
  depth?: number;
}

// The part of Trusted Types that dom.js uses, which TypeScript's library lacks.
interface Window {
  trustedTypes?: {
    createPolicy(name: string, rules: { createHTML(html: string): string }): { createHTML(html: string): string };
  };
}
