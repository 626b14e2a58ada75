// Hands OpenClaw's events to memidx-hook, and gives its agent the tools in tools.json.
// `memidx connect openclaw` copies this folder and adds command.json and tool-command.json.
import { execFile, execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const TIME_OUT_MS = 2000;
const TOOL_TIME_OUT_MS = 30000;
const OFFER_HOLDS_MS = 600000;
const MOST_KEPT = 1000;
const READ_OF_OUTPUT = 3000; // Characters from each end.
const WORKING_TOOLS = ["read", "write", "edit", "apply_patch", "exec"];
// OpenClaw withholds MEMORY.md from these sessions, or keeps them off the disk, but still runs plugins in them.
const CLOSED_TO_MEMORY = /(?:^|:)(?:group|channel|cron|subagent):|:incognito-|@g\.us$|:guild-[^:]+:channel-/i;
const CONTEXT_FIELDS = [
  "runId", "agentId", "sessionKey", "sessionId", "workspaceDir", "trigger", "inputProvenance",
  "channel", "messageProvider", "chatId", "senderId",
];

// The context of each session's running turn. A tool is told less: not that a heartbeat called it, for one.
// OpenClaw can load this file more than once in a process, and the copies must agree.
const turns = (globalThis[Symbol.for("memidx.turns")] ??= new Map());
const offers = new Map();
const reported = new Map(); // The ids of the tool calls that the hook has been told of.

const readJson = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), "utf8"));
const settingsOf = (api) => api.runtime?.config?.current?.() ?? api.config;

function keep(map, key, value) {
  map.delete(key);
  map.set(key, value);
  if (map.size > MOST_KEPT) map.delete(map.keys().next().value);
}

// What says where rooms are routed and who the owner is. The rest of the settings holds tokens, and is not sent.
function privacySettings(api) {
  const config = settingsOf(api);
  if (!config) return undefined;
  const routing = (owner) => ({ session: { scope: owner?.session?.scope, groupScope: owner?.session?.groupScope } });
  const channels = Object.entries(config.channels ?? {}).map(([name, one]) => [name, { allowFrom: one?.allowFrom }]);
  return {
    ...routing(config),
    bindings: (config.bindings ?? []).map(routing),
    commands: { ownerAllowFrom: config.commands?.ownerAllowFrom },
    channels: Object.fromEntries(channels),
  };
}

function isPrivateTurn(ctx) {
  return (
    typeof ctx?.sessionKey === "string" &&
    !CLOSED_TO_MEMORY.test(ctx.sessionKey) &&
    !["group", "channel"].includes(ctx.chatType) &&
    !["cron", "heartbeat"].includes(ctx.trigger)
  );
}

const knownOf = (ctx) => Object.fromEntries(CONTEXT_FIELDS.map((name) => [name, ctx?.[name]]));
const requestFor = (api, ctx, rest) => JSON.stringify({ ctx: knownOf(ctx), config: privacySettings(api), ...rest });

// Resolves to what the program prints.
function run(commandFile, input, options) {
  return new Promise((resolve, reject) => {
    const [program, ...args] = readJson(commandFile);
    const done = (error, output) => (error ? reject(error) : resolve(output));
    const child = execFile(program, args, { killSignal: "SIGKILL", ...options }, done);
    child.stdin.on("error", () => {});
    child.stdin.end(input);
  });
}

// Never rejects: a turn must go on without memory rather than fail.
async function callHook(api, hook, event, ctx) {
  try {
    if (!isPrivateTurn(ctx)) return undefined;
    return JSON.parse(await run("command.json", requestFor(api, ctx, { hook, event }), { timeout: TIME_OUT_MS }));
  } catch {
    return undefined;
  }
}

// OpenClaw cannot await a session's tools, so asking for them stops the gateway. The answer is kept to make that rare.
function namesOffered(api, ctx) {
  const input = requestFor(api, ctx);
  if (!(offers.get(input)?.until > Date.now())) {
    try {
      const [program, ...args] = readJson("tool-command.json");
      const output = execFileSync(program, args, { input, timeout: TIME_OUT_MS, killSignal: "SIGKILL", stdio: "pipe" });
      const { tools, error } = JSON.parse(output);
      if (error) throw new Error(error);
      keep(offers, input, { tools, until: Date.now() + OFFER_HOLDS_MS });
    } catch (error) {
      api.logger?.warn(`memidx offers no tools in this turn. Run \`memidx doctor\`. ${error.message}`);
      return [];
    }
  }
  return offers.get(input).tools;
}

async function callTool(api, sessionKey, tool, args, signal) {
  let answer;
  try {
    const input = requestFor(api, turns.get(sessionKey), { tool, arguments: args });
    answer = JSON.parse(await run("tool-command.json", input, { timeout: TOOL_TIME_OUT_MS, signal }));
  } catch (error) {
    if (signal?.aborted) throw error;
    const cause = error.killed
      ? `did not answer within ${TOOL_TIME_OUT_MS / 1000} seconds. A change may have been stored all the same`
      : `could not be run (${error.code ?? error.signal ?? error.name})`;
    throw new Error(`memidx ${cause}. Tell the user to run \`memidx doctor\`.`);
  }
  if (answer.error) throw new Error(answer.error);
  return { content: [{ type: "text", text: answer.text }], details: {} };
}

function toolsFor(api, tools, given) {
  const ctx = {
    agentId: given.agentId,
    sessionKey: given.sessionKey,
    workspaceDir: given.workspaceDir,
    channel: given.messageChannel,
    chatId: given.deliveryContext?.to ?? given.nativeChannelId,
    senderId: given.requesterSenderId,
  };
  // Without this consent no turn is seen, and so every call would be refused.
  const hasConsent = settingsOf(api)?.plugins?.entries?.memidx?.hooks?.allowConversationAccess === true;
  const names = hasConsent && isPrivateTurn(ctx) ? namesOffered(api, ctx) : [];
  const offered = tools.filter(({ name }) => names.includes(name));
  if (!offered.length) return null;
  return offered.map((tool) => ({
    ...tool,
    label: tool.name,
    execute: (_id, args, signal) => callTool(api, ctx.sessionKey, tool.name, args, signal),
  }));
}

// Adds the lessons about a file, command or error to a tool's result. If this threw, OpenClaw would drop that result.
async function withLessons(api, { toolName, toolCallId, args, result, isError }, ctx) {
  const turn = turns.get(ctx?.sessionKey);
  if (!turn || !WORKING_TOOLS.includes(toolName) || !Array.isArray(result?.content)) return undefined;
  keep(reported, toolCallId, true);
  const { path, file_path, offset, limit, command, input } = args ?? {};
  const text = toolName === "exec" ? result.content.map((part) => part?.text ?? "").join("\n") : "";
  const isLong = text.length > 2 * READ_OF_OUTPUT;
  const output = isLong ? `${text.slice(0, READ_OF_OUTPUT)}\n${text.slice(-READ_OF_OUTPUT)}` : text;
  const error = Boolean(isError || result.details?.exitCode);
  const event = { toolName, params: { path, file_path, offset, limit, command, input }, output, error };
  const lessons = (await callHook(api, "after_tool_call", event, turn))?.prependContext;
  return lessons ? { result: { ...result, content: [...result.content, { type: "text", text: lessons }] } } : undefined;
}

export default {
  id: "memidx",
  name: "memidx",
  register(api) {
    const tools = readJson("tools.json");
    api.registerTool((given) => toolsFor(api, tools, given), { names: tools.map(({ name }) => name) });
    // The history can run to megabytes, so only what the hook reads of it is sent.
    api.on("before_prompt_build", ({ prompt, currentUserMessage, messages }, ctx) => {
      keep(turns, ctx?.sessionKey, knownOf(ctx));
      const last = (messages ?? []).slice(-1).map((message) => ({ role: message?.role }));
      return callHook(api, "before_prompt_build", { prompt, currentUserMessage, messages: last }, ctx);
    });
    api.registerAgentToolResultMiddleware?.((event, ctx) => withLessons(api, event, ctx), { runtimes: ["openclaw"] });
    api.on("after_tool_call", async ({ toolName, toolCallId, params, error }, ctx) => {
      if (reported.delete(toolCallId)) return;
      if (["memory_get", "read", "exec"].includes(toolName) && /\.md/i.test(JSON.stringify(params ?? {}))) {
        await callHook(api, "after_tool_call", { toolName, params, error }, ctx);
      }
    });
    api.on("agent_end", async ({ messages }, ctx) => {
      // The session's next turn may have begun already.
      if (turns.get(ctx?.sessionKey)?.runId === ctx?.runId) turns.delete(ctx?.sessionKey);
      await callHook(api, "agent_end", { messages: (messages ?? []).slice(-1) }, ctx);
    });
  },
};
