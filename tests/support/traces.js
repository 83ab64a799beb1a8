import { TraceBuilder } from "../../src/trace/builder.ts";

/** A builder whose lines are events themselves. */
export const eventBuilder = () => new TraceBuilder((line) => (line.type ? [line] : null));

export function traceOf(...events) {
  const builder = eventBuilder();
  for (const event of events.flat(Number.POSITIVE_INFINITY)) builder.push(JSON.stringify(event));
  return builder.trace();
}

export const shell = (output = "", command = "true") => ({ action: { kind: "shell", command }, output });
export const load = (name = "greet", rest = {}) => ({ action: { kind: "skill", name }, ...rest });

/** The events of a turn that begins at `at` and is over 5 later. A call with a null outcome is not answered. */
export function turn(at, calls = [], agent = "main") {
  const id = (index) => `${agent}-${at}-${index}`;
  return [
    { type: "reply", agent, id: String(at), at },
    ...calls.map(({ action, tool = action.kind }, index) => ({
      type: "call",
      agent,
      id: id(index),
      tool,
      input: action,
      action,
      at,
    })),
    { type: "reply-end", agent, at: at + 1 },
    ...calls.flatMap(({ outcome = "ok", output = "" }, index) =>
      outcome ? [{ type: "result", id: id(index), outcome, output, at: at + 5 }] : [],
    ),
  ];
}

/** The events of a last turn, in which the agent answers. */
export const answerAt = (at, text = "Done.") => [turn(at), { type: "text", agent: "main", text }];

export const END = { type: "end", fault: null };
export const look = (at, ...changed) => ({ at, changed, final: false });
export const lastLook = (at, ...changed) => ({ at, changed, final: true });
