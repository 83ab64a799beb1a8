// An adapter for ./tiny-agent. Pass it to `registerHost`, and trial files can say `hosts: [tiny]`.
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const run = (input) => ({ name: "run", input: { input } });
const open = (input) => ({ name: "open", input: { input } });

function faultOf(status) {
  const kind = status === 401 ? "auth" : status === 429 ? "rate-limit" : "provider";
  return { kind, message: `The provider answered ${status ?? "nothing"}.` };
}

function replyEvents({ id, message, usage, at }) {
  const agent = "main";
  const calls = (message.tool_calls ?? []).map((call) => {
    const { input } = JSON.parse(call.function.arguments);
    const action = call.function.name === "run" ? { kind: "shell", command: input } : { kind: "read", path: input };
    return { type: "call", agent, id: call.id, tool: call.function.name, input, action, at };
  });
  const tokens = usage && {
    input: usage.prompt_tokens,
    cached: usage.prompt_tokens_details?.cached_tokens ?? 0,
    cacheWrite: 0,
    output: usage.completion_tokens,
  };
  return [
    { type: "reply", agent, id, at },
    { type: "text", agent, text: message.content ?? "" },
    ...calls,
    ...(tokens ? [{ type: "usage", id, tokens }] : []),
    { type: "reply-end", agent, at },
  ];
}

/** @type {import("skilltrial").Host} */
export const tiny = {
  name: "tiny",
  title: "Tiny Agent",
  program: "tiny-agent",
  tested: "1.0.0",
  install: "put examples/own-host on your PATH",
  can: { plugins: false, hooks: [], mcp: [], effort: false, retryAfter: false },
  instructions: ["AGENTS.md"],
  reportsCost: false,
  skills: {
    folder: ".agents/skills",
    builtIn: [],
    listed: (text) =>
      [...text.matchAll(/^Skill (\S+) \(.*?\): (.*)$/gm)].map(([, name, description]) => ({ name, description })),
    hidden: () => false,
  },
  login: {
    find: ({ env }) => (env.TINY_KEY ? { source: "TINY_KEY", key: env.TINY_KEY } : null),
    advice: "Export TINY_KEY.",
  },
  launch: ({ entry, prompt, login, witness }) => ({
    args: [entry.model ?? "tiny-1"],
    env: { TINY_URL: entry.base_url, TINY_KEY: login.key, TINY_HOOK: witness },
    stdin: prompt,
    files: {},
  }),
  reader: () => (line) => {
    const { type, id, output, status, failed, at } = line;
    if (type === "reply") return replyEvents(line);
    if (type === "result") return [{ type, id, output, outcome: status === 0 ? "ok" : "failed", at }];
    return type === "end" ? [{ type, fault: failed ? faultOf(status) : null }] : null;
  },
  dialect: {
    wire: "openai-chat",
    basePath: "/v1",
    load: ({ file }) => open(file),
    read: open,
    write: (path, content) => run(`mkdir -p "$(dirname ${quote(path)})"; printf %s ${quote(content)} >${quote(path)}`),
    shell: run,
  },
};
