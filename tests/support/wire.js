import { Tracer } from "../../src/attempt/tracer.ts";
import { WireRecorder } from "../../src/attempt/wire-recorder.ts";
import { getHost } from "../../src/hosts/registry.ts";
import { buildEmptyJob } from "../../src/model/job.ts";

const TOOLS = ["bash", "skill", "task"];
export const EXITED = { ending: "exit", exit_code: 0 };
export const bash = (command, id) => ({ id, name: "bash", input: { command } });
export const task = (prompt, id) => ({ id, name: "task", input: { prompt } });

/** A run of a host with OpenCode's tools and no reader, whose chat traffic a test makes up. */
export function wiredRun({ bare = false, traits } = {}) {
  const host = { ...getHost("opencode"), reader: undefined, wire: { ...getHost("opencode").wire, ...traits } };
  const job = { ...buildEmptyJob("opencode"), bare };
  const [tracer, entries] = [new Tracer(host, job), []];
  const recorder = new WireRecorder(host.wire, job, (entry) => {
    entries.push(entry);
    tracer.pushWire(entry);
  });
  let ids = 0;

  /** Sends a request, and returns a function that answers it. */
  const send = (messages, tools) => {
    const body = { model: "asked", messages, tools: tools.map((name) => ({ type: "function", function: { name } })) };
    const url = new URL("https://provider.example/v1/chat/completions");
    const held = recorder.record({ method: "POST", url, headers: {}, body: Buffer.from(JSON.stringify(body)) });
    const response = held.forward(() => {});
    return ({ status = 200, json, failure = null }) => {
      response.onHead(status, { "content-type": "application/json" });
      if (json) response.onData(Buffer.from(JSON.stringify(json)));
      response.onEnd(failure);
    };
  };

  const converse = (messages, tools = TOOLS) => ({
    messages,
    begin: () => send(messages, tools),
    /** Asks the model, which gives this response. */
    ask({ calls = [], say = calls.length > 0 ? "" : "Done.", finish, model = "asked" } = {}) {
      const tool_calls = calls.map(({ id = `call-${++ids}`, name, input }) => ({
        id,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      }));
      const message = { role: "assistant", content: say, ...(calls.length > 0 && { tool_calls }) };
      const choices = [{ index: 0, message, finish_reason: finish ?? (calls.length > 0 ? "tool_calls" : "stop") }];
      send(messages, tools)({ json: { model, choices, usage: { prompt_tokens: 100, completion_tokens: 10 } } });
      messages.push(message);
      return this;
    },
    /** Answers the last response's calls, in order. */
    answer(...outputs) {
      const { tool_calls } = messages.at(-1);
      messages.push(...outputs.map((content, at) => ({ role: "tool", tool_call_id: tool_calls[at].id, content })));
      return this;
    },
    tell(content) {
      messages.push({ role: "user", content });
      return this;
    },
  });

  return {
    entries,
    trace: (exit) => tracer.trace(exit),
    converse,
    agent: (prompt, { system = "You are an agent.", tools } = {}) =>
      converse([{ role: "system", content: system }], tools).tell(prompt),
  };
}
