// An agent on the A2A JavaScript SDK, for the interop tests.
//
//   node agent.js PORT 1.0|0.3
//
// It echoes what it is told. "wait" holds the task open until POST /release,
// "ask" asks a question, and "deploy" asks for approval as kagent does.
// "shout" reports progress, and returns the message's file in upper case, in two chunks.
// GET /seen lists the messages it received and the tasks it was told to cancel.
import { randomUUID } from "node:crypto";
import express from "express";
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { UserBuilder, agentCardHandler, jsonRpcHandler } from "@a2a-js/sdk/server/express";

/** @import { AgentExecutor } from "@a2a-js/sdk/server" */

const [port, protocolVersion] = process.argv.slice(2);
const HITL = "https://kagent.dev/extensions/hitl/v1";

/** @type {{messages: {text: string, taskId: string, contextId: string, metadata: unknown}[], cancelled: string[]}} */
const seen = { messages: [], cancelled: [] };
/**
 * What lets each open task go on to a final state, by its id.
 * @type {Map<string, (state: string) => void>}
 */
const waiting = new Map();

/** @type {AgentExecutor["execute"]} */
async function execute({ userMessage, taskId, contextId, task }, bus) {
  const text = userMessage.parts.map(({ content }) => content?.$case === "text" ? content.value : "").join("");
  seen.messages.push({ text, taskId, contextId, metadata: userMessage.metadata });

  /** @type {(state: string, message?: object) => void} */
  const status = (state, message) =>
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({
      taskId, contextId,
      status: { state, message: message && { messageId: randomUUID(), role: "ROLE_AGENT", ...message } },
    })));
  const artifactId = randomUUID();
  /** @type {(part: object, append?: boolean) => void} */
  const produce = (part, append = false) =>
    bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({
      taskId, contextId, append, artifact: { artifactId, parts: [part] },
    })));
  /** @type {(fragment: string, append?: boolean) => void} */
  const say = (fragment, append) => produce({ text: fragment }, append);
  /** @type {(part: object) => void} */
  const report = (part) => status("TASK_STATE_WORKING", { parts: [part] });

  bus.publish(AgentEvent.task(task ?? Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } })));
  status("TASK_STATE_WORKING");

  const decision = userMessage.metadata?.[HITL]?.approvals[0];
  if (decision) {
    say(decision.approved ? "deployed" : `not deployed: ${decision.rejection_reason}`);
    status("TASK_STATE_COMPLETED");
  } else if (text === "deploy") {
    const tools = [{ id: "tool-1", name: "deploy", args: { to: "production" } }];
    status("TASK_STATE_INPUT_REQUIRED", {
      parts: [{ text: "May I deploy?" }],
      extensions: [HITL],
      metadata: { [HITL]: { type: "tool_approval_request", hint: "May I deploy?", tools } },
    });
  } else if (text === "ask") {
    status("TASK_STATE_INPUT_REQUIRED", { parts: [{ text: "Which colour?" }] });
  } else if (text === "shout") {
    const { content, filename, mediaType } = userMessage.parts[1];
    const loud = Buffer.from(content?.$case === "raw" ? Buffer.from(content.value).toString().toUpperCase() : "");
    report({ text: `Reading ${filename}` });
    report({ data: { id: "call-1", name: "upper", args: { filename } }, metadata: { adk_type: "function_call" } });
    await new Promise((go) => waiting.set(taskId, go));
    waiting.delete(taskId);
    report({ data: { id: "call-1", name: "upper", response: { bytes: loud.length } }, metadata: { adk_type: "function_response" } });
    produce({ raw: loud.subarray(0, 4).toString("base64"), filename: `loud-${filename}`, mediaType });
    produce({ raw: loud.subarray(4).toString("base64") }, true);
    status("TASK_STATE_COMPLETED");
  } else {
    say("you said: ");
    const state = text === "wait" ? await new Promise((go) => waiting.set(taskId, go)) : "TASK_STATE_COMPLETED";
    waiting.delete(taskId);
    if (state === "TASK_STATE_COMPLETED") say(text, true);
    status(state);
  }
  bus.finished();
}

/** @param {string} taskId */
async function cancelTask(taskId) {
  seen.cancelled.push(taskId);
  waiting.get(taskId)?.("TASK_STATE_CANCELED");
}

const card = AgentCard.fromJSON({
  name: "echo",
  description: "Echoes what it is told.",
  version: "1",
  supportedInterfaces: [{ url: `http://127.0.0.1:${port}/rpc`, protocolBinding: "JSONRPC", protocolVersion }],
  capabilities: { streaming: true, extensions: [{ uri: HITL }] },
});
const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), { execute, cancelTask });
const legacyCompat = { enabled: protocolVersion === "0.3" };

express()
  .use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler, legacyCompat }))
  .use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat }))
  .get("/seen", (_, res) => res.json(seen))
  .post("/release", (_, res) => {
    waiting.forEach((go) => go("TASK_STATE_COMPLETED"));
    res.end();
  })
  .listen(Number(port), "127.0.0.1");
