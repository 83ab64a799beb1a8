import { EventEmitter } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { Dispatcher } from "../../../../src/features/queue/dispatch.ts";
import { newId } from "../../../../src/features/queue/protocol.ts";

/** One attempt, on a Redis that takes everything. `start` plays a worker that has begun it. */
async function dispatched() {
  const [tickets, sent] = [[], []];
  let hear;
  const connection = {
    address: { shown: "redis://queue.test" },
    redis: new Proxy({}, { get: () => async () => 0 }),
    bullmq: {
      Queue: class extends EventEmitter {
        toKey = (key) => key;
        add = (_name, _data, { jobId }) => tickets.push(jobId);
      },
    },
    listen: async (_, handler) => (hear = handler),
    unlisten() {},
    send: (_, message) => sent.push(message),
  };
  const offered = { lanes: [{ name: "claude" }], trees: [], locate: () => ({ lane: 0, cell: 0 }) };
  const { signal } = new AbortController();
  const machine = { scratch: { newFolder: () => "" } };
  const dispatch = new Dispatcher(connection, offered, { machine, signal }, 3_600_000, 3_600_000);
  onTestFinished(() => dispatch.close());
  dispatch.proving = false;
  const watch = { signal, starting: signal, onUsage: vi.fn(), onLost: vi.fn(), maySpend: vi.fn() };
  const made = dispatch.attempt({}, watch);
  await vi.waitUntil(() => tickets.length > 0);
  const reading = { tokens: null, cost: null, model: null, replied: false, ended: false };
  Object.assign(reading, { gated: true, partial: false, denied: false });
  const start = (token = newId(), question) => hear({ type: "reading", ticket: tickets[0], token, reading, question });
  return { dispatch, made, watch, sent, start };
}

test("a run that workers keep losing stops its host, and not the batch", async () => {
  const { dispatch, made, watch, sent, start } = await dispatched();
  const first = newId();
  for (const token of [first, newId(), first, newId()]) start(token);
  // A worker that wakes is not heard, and is not lost twice.
  expect([watch.onUsage.mock.calls.length, watch.onLost.mock.calls.length]).toEqual([3, 2]);
  expect(sent.at(-1).type).not.toBe("stop");
  start();
  await expect(made).rejects.toThrow("Workers keep losing one run of claude");
  expect([sent.at(-1).type, watch.onLost.mock.calls.length, dispatch.failure]).toEqual(["stop", 4, null]);
});

test("a worker's question is answered after its usage is counted, and only the holder may go on", async () => {
  const { watch, sent, start } = await dispatched();
  const ask = async (token) => {
    const question = newId();
    start(token, question);
    return (await vi.waitUntil(() => sent.find((message) => message.question === question))).allowed;
  };
  watch.maySpend.mockImplementation(async () => watch.onUsage.mock.calls.length < 3);
  const [first, second] = [newId(), newId()];
  expect([await ask(first), await ask(second), await ask(first), await ask(second)]).toEqual([
    true,
    true,
    false,
    false,
  ]);
});
