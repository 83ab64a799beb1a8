// The stand-in and the parsers share no code, so each kind of reply checks one against the other.
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { makeUpTokens, startStandIn } from "../../../src/stand-in/server.ts";
import { findFormat } from "../../../src/wire/formats.ts";
import { ResponseParser } from "../../../src/wire/response.ts";

async function start(reply, serveOther) {
  const requests = [];
  const standIn = await startStandIn((request) => requests.push(request) && reply, serveOther);
  onTestFinished(() => standIn.close());
  const send = async (path, body, options) => {
    const request = httpRequest(standIn.origin + path, { method: "POST", ...options });
    const [response] = await once(request.end(Buffer.isBuffer(body) ? body : JSON.stringify(body)), "response");
    const chunks = [];
    await new Promise((resolve) => response.on("data", (chunk) => chunks.push(chunk)).on("close", resolve));
    return { status: response.statusCode, headers: response.headers, body: Buffer.concat(chunks) };
  };
  return { requests, send };
}

const method = (stream) => (stream ? "streamGenerateContent" : "generateContent");
const contents = [{ role: "user", parts: [{ text: "Hello" }] }];
const messages = [{ role: "user", content: "Hello" }];
const ENDPOINTS = {
  Messages: (stream) => ["/v1/messages", { model: "asked", stream, messages }],
  Responses: (stream) => ["/v1/responses", { model: "asked", stream, input: "Hello" }],
  Chat: (stream) => ["/v1/chat/completions", { model: "asked", stream, messages }],
  Gemini: (stream) => [`/v1beta/models/asked:${method(stream)}`, { contents }],
  "Code Assist": (stream) => [`/v1internal:${method(stream)}`, { model: "asked", request: { contents } }],
};

const SAY = { text: "Voilà ✓" };
const CALLS = [{ call: { name: "read", input: { path: "a" } } }, { call: { name: "read", input: { path: "b" } } }];

describe.each(Object.keys(ENDPOINTS).flatMap((name) => [true, false].map((stream) => [name, stream])))(
  "%s, streaming: %s",
  (name, stream) => {
    const [path, body] = ENDPOINTS[name](stream);
    async function ask(reply) {
      const { requests, send } = await start(reply);
      const response = await send(path, body);
      const parser = new ResponseParser(findFormat(path));
      parser.head(response.status, response.headers);
      parser.push(response.body);
      return { ...parser.read(), isOver: parser.isOver, request: requests[0] };
    }

    test("both sides read the request alike, and the reply's text, calls and tokens come through", async () => {
      const parts = [SAY, ...CALLS];
      const { request, ...response } = await ask({ parts });
      expect(request).toMatchObject({ wire: findFormat(path).name, model: "asked", prompt: "Hello", path, turn: 0 });
      expect(findFormat(path).parseRequest(body, path)).toMatchObject({
        model: "asked",
        streams: stream,
        items: [{ kind: "text", role: "user", text: "Hello" }],
      });
      expect(response).toEqual({
        model: "asked",
        text: SAY.text,
        calls: CALLS.map(({ call }) => ({ ...call, id: expect.stringMatching(/./) })),
        tokens: { ...makeUpTokens(request, parts), cacheWrite: 0 },
        ending: "complete",
        fault: null,
        retryAfter: null,
        isOver: true,
      });
    });

    const counted = { tokens: { output: expect.any(Number) }, isOver: true };
    const failed = (message) => ({
      ending: "failed",
      fault: { kind: "provider", message: expect.stringMatching(message) },
    });
    test.each([
      [
        "capped",
        { parts: [SAY], capped: true },
        { ...SAY, ...counted, ending: "capped", fault: { kind: "output-cap" } },
      ],
      ["filtered", { parts: [], filtered: true }, { ...counted, ending: "refused", fault: { kind: "refusal" } }],
      ["empty", { parts: [] }, { ...counted, ending: "complete", text: "", calls: [] }],
      ["from another model", { parts: [SAY], model: "other" }, { ending: "complete", model: "other" }],
      ["without usage", { parts: [SAY], usage: false }, { ending: "complete", tokens: null }],
      ["closed", { parts: [SAY, { fault: "close" }] }, { ...SAY, ...failed(/cut off/) }],
      ["a page", { parts: [{ fault: "garbage" }] }, failed(/not of the .* format: "<!doctype html>/)],
      ["garbage after text", { parts: [SAY, { fault: "garbage" }] }, failed(/not of the .* format/)],
      ["a 401", { parts: [], refusal: { status: 401 } }, { ending: "failed", fault: { kind: "auth" }, isOver: true }],
      [
        "a 429",
        { parts: [], refusal: { status: 429, headers: { "retry-after": "7" } } },
        { fault: { kind: "rate-limit" }, retryAfter: 7 },
      ],
      ...(stream ? [["cut", { parts: [SAY, { fault: "cut" }] }, { ...SAY, ...failed(/cut off/), isOver: false }]] : []),
    ])("a reply that is %s", async (_, reply, expected) => {
      expect(await ask(reply)).toMatchObject(expected);
    });
  },
);

test("a Responses stream numbers its events, and announces each item before its deltas", async () => {
  const { send } = await start({ parts: [SAY, CALLS[0], { call: { name: "exec", input: "code" } }] });
  const { body } = await send(...ENDPOINTS.Responses(true));
  const events = [...body.toString().matchAll(/^data: (.*)/gm)].map(([, data]) => JSON.parse(data));
  expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
  const steps = events.filter(({ type }) => /item\.added|delta/.test(type));
  const { output } = events.at(-1).response;
  expect(steps.map((event) => event.item_id ?? event.item.id)).toEqual(output.flatMap(({ id }) => [id, id]));
});

test("the turn of a Responses request is found however the client lays out earlier replies", async () => {
  const user = { role: "user", content: "Go on." };
  const said = { role: "assistant", content: "Done." };
  const call = (call_id) => ({ type: "function_call", call_id });
  const result = (call_id) => ({ type: "function_call_output", call_id });
  const { requests, send } = await start({ parts: [] });
  for (const input of [
    [user, said, call("call_t0_1_1"), call("call_t0_1_2"), result("call_t0_1_1"), result("call_t0_1_2")],
    [user, call("call_t0_1_0"), result("call_t0_1_0"), call("call_t0_1_1"), result("call_t0_1_1")],
    [user, { type: "item_reference", id: "fc_1_0" }, result("call_t0_1_0")],
    [user, call("call_t0_1_0"), result("call_t0_1_0"), said, user],
    [user, said, call("renamed"), result("renamed"), call("again"), result("again")],
  ])
    await send("/v1/responses", { input });
  expect(requests.map(({ turn }) => turn)).toEqual([1, 1, 1, 2, 2]);
});

test("the stand-in takes gzip and zstd bodies, and notes the Host header", async () => {
  const plain = Buffer.from(JSON.stringify({ input: "Hello" }));
  // This is a zstd frame of one uncompressed block, since Node 20 cannot compress with zstd.
  const zstd = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, plain.length, (plain.length << 3) | 1, 0, 0, ...plain]);
  const { requests, send } = await start({ parts: [] });
  for (const [encoding, body] of Object.entries({ gzip: gzipSync(plain), zstd }))
    await send("/responses?a=1", body, { headers: { "content-encoding": encoding, host: "provider.example" } });
  expect(requests).toMatchObject(Array(2).fill({ prompt: "Hello", host: "provider.example", path: "/responses" }));
});

test("other endpoints are answered by `serveOther` or with 404, and a WebSocket with 426", async () => {
  const { requests, send } = await start({ parts: [] }, ({ method, path, body }) =>
    path === "/account" ? { json: [method, body] } : undefined,
  );
  const served = await send("/account?a=1", { id: 1 });
  expect([served.status, JSON.parse(served.body)]).toEqual([200, ["POST", { id: 1 }]]);
  expect((await send("/models", {})).status).toBe(404);
  const upgrade = { method: "GET", headers: { connection: "Upgrade", upgrade: "websocket" } };
  expect((await send("/v1/responses", undefined, upgrade)).status).toBe(426);
  expect(requests).toEqual([]);
});
