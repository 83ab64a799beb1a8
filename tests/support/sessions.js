// Small transcripts in the hosts' own forms.
export const jsonl = (...lines) =>
  `${lines
    .flat()
    .map((line) => JSON.stringify(line))
    .join("\n")}\n`;

const usage = { input_tokens: 10, cache_read_input_tokens: 90, output_tokens: 5 };

/** Lines of a saved Claude Code session. Each reply takes 100 tokens in, 90 of them cached, and 5 out. */
export function claudeSession(sessionId, more = {}) {
  const common = { sessionId, cwd: "/shop", timestamp: "2026-03-01T10:00:00.000Z", ...more };
  let calls = 0;
  const user = (content, extra) => ({ type: "user", message: { role: "user", content }, ...common, ...extra });
  const reply = (id, block) => ({ type: "assistant", message: { id, content: [block], usage }, ...common });
  const call = (name, input, content = "", is_error = false) => {
    const id = `call-${++calls}`;
    return [
      reply(id, { type: "text", text: "Next." }),
      reply(id, { type: "tool_use", id, name, input }),
      user([{ type: "tool_result", tool_use_id: id, content, is_error }]),
    ];
  };
  const skill = (name) => [
    ...call("Skill", { skill: name }, `Launching skill: ${name}`),
    user(`Base directory for this skill: /skills/${name}`, { isMeta: true }),
  ];
  return { user, call, skill, say: (text) => reply(`say-${++calls}`, { type: "text", text }) };
}

/** A rollout of an older Codex, which has only running totals. A step is a prompt, or the input tokens of a request. */
export function codexRollout(meta, ...steps) {
  const message = (payload) => ({ type: "event_msg", payload });
  const total = { input_tokens: 0, output_tokens: 0 };
  const lines = steps.map((step) => {
    if (typeof step === "string") return message({ type: "user_message", message: step });
    total.input_tokens += step;
    total.output_tokens += 1;
    const last_token_usage = { input_tokens: step, output_tokens: 1 };
    return message({ type: "token_count", info: { total_token_usage: { ...total }, last_token_usage } });
  });
  return jsonl({ type: "session_meta", payload: meta }, lines);
}

/** A `codex exec --json` stream. A step is `[command, exit code, output]`. */
export const codexStream = (thread_id, ...steps) =>
  jsonl(
    { type: "thread.started", thread_id },
    steps.map(([command, exit_code = 0, aggregated_output = ""], index) => ({
      type: "item.completed",
      item: { id: `item_${index}`, type: "command_execution", command, exit_code, aggregated_output },
    })),
    { type: "turn.completed", usage: { input_tokens: 100, cached_input_tokens: 40, output_tokens: 7 } },
  );
