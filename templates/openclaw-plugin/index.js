// Hands OpenClaw's events to memidx-hook. `memidx connect openclaw` copies this folder and adds command.json.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

const TIME_OUT_MS = 2000;
// OpenClaw withholds MEMORY.md from these sessions, or keeps them off the disk, but still runs plugins in them.
const CLOSED_TO_MEMORY = /(?:^|:)(?:group|channel|cron|subagent):|:incognito-|@g\.us$|:guild-[^:]+:channel-/i;
const CONTEXT_FIELDS = [
  "runId", "agentId", "sessionKey", "sessionId", "workspaceDir", "trigger", "inputProvenance",
  "channel", "messageProvider", "chatId", "senderId",
];

// What says where rooms are routed and who the owner is. The rest of the settings holds tokens, and is not sent.
function privacySettings(api) {
  const config = api.runtime?.config?.current?.() ?? api.config;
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

// Never rejects: a turn must go on without memory rather than fail.
function callHook(api, hook, event, ctx) {
  return new Promise((resolve) => {
    try {
      if (!isPrivateTurn(ctx)) return resolve(undefined);
      const config = privacySettings(api);
      const [program, ...args] = JSON.parse(readFileSync(new URL("./command.json", import.meta.url), "utf8"));
      const child = execFile(program, args, { timeout: TIME_OUT_MS, killSignal: "SIGKILL" }, (error, output) => {
        try {
          resolve(error || !output ? undefined : JSON.parse(output));
        } catch {
          resolve(undefined);
        }
      });
      child.stdin.on("error", () => {});
      const known = Object.fromEntries(CONTEXT_FIELDS.map((name) => [name, ctx[name]]));
      child.stdin.end(JSON.stringify({ hook, ctx: known, config, event }));
    } catch {
      resolve(undefined);
    }
  });
}

export default {
  id: "memidx",
  name: "memidx",
  register(api) {
    // The history can run to megabytes, so only what the hook reads of it is sent.
    api.on("before_prompt_build", ({ prompt, currentUserMessage, messages }, ctx) => {
      const last = (messages ?? []).slice(-1).map((message) => ({ role: message?.role }));
      return callHook(api, "before_prompt_build", { prompt, currentUserMessage, messages: last }, ctx);
    });
    api.on("after_tool_call", async ({ toolName, params, error }, ctx) => {
      if (["memory_get", "read", "exec"].includes(toolName) && /\.md/i.test(JSON.stringify(params ?? {}))) {
        await callHook(api, "after_tool_call", { toolName, params, error }, ctx);
      }
    });
    api.on("agent_end", async ({ messages }, ctx) => {
      await callHook(api, "agent_end", { messages: (messages ?? []).slice(-1) }, ctx);
    });
  },
};
