// What the gateway adds to a first token and to each event of a stream, and its memory when eight runs send 1 MB
// requests. It runs in a process of its own, ends TLS and records the wire.
// `node bench/gateway.js 20` sends 20 requests of each kind.
import { fork } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { dirname, join } from "node:path";
import tls from "node:tls";
import { fileURLToPath } from "node:url";
import { WireRecorder } from "../build/attempt/wire-recorder.js";
import { Gateway } from "../build/gateway/gateway.js";
import { wire } from "../build/hosts/claude/wire.js";
import { machine, scratch, sizeArgument, target } from "./measure.js";

const REQUESTS = sizeArgument(200, 10);
const SESSIONS = 8;
const TARGET = { ms: 10, megabytes: 300 };
const KB = 1024;
const [HOST, DUMMY, KEY] = ["model.test", "sk-dummy-for-the-bench", "sk-made-up-key-for-the-bench"];

/** Each has a session of its own. */
const SERIES = [
  { what: "a first token, 100 KB request", bytes: 100 * KB },
  { what: "a first token, 100 KB request, new connection", bytes: 100 * KB, keepAlive: false },
  { what: "a first token, 1 MB request", bytes: KB * KB },
  { what: "each token of a stream", bytes: KB, isStream: true },
];

/** Records as an attempt does: it parses each request and response, and writes what is new to a file. */
function createWatcher(file) {
  const write = (entry) => appendFileSync(file, `${JSON.stringify(entry)}\n`);
  const recorder = new WireRecorder(wire, { bare: false, mcp: {} }, write);
  const onRequest = (request) => {
    const recorded = recorder.record(request);
    if (!recorder.hasParsed) throw new Error("The recorder could not parse the bench's request.");
    return recorded.forward(() => {});
  };
  return { onRequest, onBlocked() {}, onBadRequest() {}, onUntrusted() {} };
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** The child's part: it opens the sessions, and then answers each message with its use of resources. */
async function serveGateway() {
  const [{ origin, caFile }] = await once(process, "message");
  const gateway = new Gateway({ NODE_EXTRA_CA_CERTS: caFile }, { resolve: async () => ["127.0.0.1"] });
  const spec = { models: [origin], allow: [], trusted: [], keys: [{ dummy: DUMMY, key: KEY }] };
  const ports = Array.from({ length: SESSIONS + SERIES.length }, (_, index) => {
    const watcher = createWatcher(join(dirname(caFile), `wire-${index}.jsonl`));
    const session = gateway.openSession({ ...spec, standIn: null, isShared: false, watcher });
    return listen(net.createServer((socket) => session.accept(socket)));
  });
  process.send({ ports: await Promise.all(ports), ca: await gateway.getCaCertificate() });
  process.on("message", () => process.send(process.resourceUsage()));
  process.on("disconnect", () => process.exit());
}

const toEvent = (type, rest) => `event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`;

/** Answers at once, so that no work of the gateway's can hide in a wait. Each token is the time at which it was sent. */
async function answer(request, response) {
  await once(request.resume(), "end");
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  response.write(
    toEvent("message_start", { message: { model: "bench", usage: { input_tokens: 1 } } }) +
      toEvent("content_block_start", { index: 0, content_block: { type: "text", text: "" } }),
  );
  for (let token = 0; token < Number(request.headers["x-tokens"]); token++) {
    if (token > 0) await new Promise((resolve) => setTimeout(resolve, 25));
    const delta = { type: "text_delta", text: `at ${performance.now()} ` };
    response.write(toEvent("content_block_delta", { index: 0, delta }));
  }
  response.end(
    toEvent("content_block_stop", { index: 0 }) +
      toEvent("message_delta", { delta: { stop_reason: "end_turn" }, usage: { output_tokens: 1 } }) +
      toEvent("message_stop"),
  );
}

/** A conversation of about `bytes` in messages of 4 KB, which grows by two short ones each turn. */
function buildBody(bytes, turn) {
  const messages = Array.from({ length: 2 * Math.round(bytes / (8 * KB)) + 2 * turn + 1 }, (_, at) => ({
    role: at % 2 === 0 ? "user" : "assistant",
    content: [{ type: "text", text: `Message ${at}. ${at * 4 * KB < bytes ? 'Say "a" line.\n'.repeat(240) : ""}` }],
  }));
  const tools = [{ name: "Bash", description: "Runs a command.", input_schema: { type: "object" } }];
  return Buffer.from(JSON.stringify({ model: "bench", stream: true, system: "Be brief.", tools, messages }));
}

/** The same client serves both ways. With `proxyPort`, its connections are tunnels through the gateway. */
function createAgent({ port, ca, proxyPort, keepAlive }) {
  const secureContext = tls.createSecureContext({ ca });
  const secure = (socket) => tls.connect({ socket: socket.setNoDelay(true), servername: HOST, secureContext });
  const createConnection = (_options, done) => {
    if (proxyPort === undefined) return secure(net.connect(port, "127.0.0.1"));
    http
      .request({ host: "127.0.0.1", port: proxyPort, method: "CONNECT", path: `${HOST}:${port}`, agent: false })
      .on("connect", (_response, socket) => done(null, secure(socket)))
      .end();
  };
  return Object.assign(new https.Agent({ keepAlive }), { createConnection, port });
}

/** The milliseconds to the first token, and those that each token took to arrive. */
async function ask(agent, body, tokens = 1) {
  const began = performance.now();
  const headers = { "X-Api-Key": DUMMY, "X-Tokens": tokens, "Content-Type": "application/json" };
  const request = https.request({ agent, host: HOST, port: agent.port, method: "POST", path: "/v1/messages", headers });
  const [response] = await once(request.end(body), "response");
  const arrivals = [];
  for await (const text of response.setEncoding("utf8"))
    for (const [, sent] of text.matchAll(/"at ([\d.]+) /g)) arrivals.push([Number(sent), performance.now()]);
  if (arrivals.length !== tokens)
    throw new Error(`${arrivals.length} of ${tokens} tokens came: ${response.statusCode}.`);
  return { first: arrivals[0][1] - began, delays: arrivals.map(([sent, came]) => came - sent) };
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function measure() {
  // The child starts first, because on Linux its peak memory starts at its parent's.
  const child = fork(fileURLToPath(import.meta.url));
  child.on("exit", () => process.exit(1));
  const askChild = async (message) => {
    child.send(message);
    return (await once(child, "message"))[0];
  };
  const authority = new (await import("../build/gateway/certificates.js")).Authority();
  const SNICallback = (name, done) => done(null, authority.getContext(name));
  const port = await listen(https.createServer({ SNICallback }, answer));
  const caFile = join(scratch(), "ca.pem");
  writeFileSync(caFile, authority.certificate);
  const { ports, ca } = await askChild({ origin: `https://${HOST}:${port}`, caFile });
  const readCpuMs = () => askChild("use").then((use) => (use.userCPUTime + use.systemCPUTime) / 1000);

  const rows = [];
  for (const [index, { what, bytes, keepAlive = true, isStream }] of SERIES.entries()) {
    const agents = [
      createAgent({ port, ca: authority.certificate, keepAlive }),
      createAgent({ port, ca, proxyPort: ports[SESSIONS + index], keepAlive }),
    ];
    const [times, cpuBefore] = [[[], []], await readCpuMs()];
    // The two ways take turns, so that a change in load falls on both alike.
    for (let turn = 0; turn < (isStream ? 1 : REQUESTS); turn++) {
      const body = buildBody(bytes, turn);
      for (const [way, agent] of agents.entries()) {
        const { first, delays } = await ask(agent, body, isStream ? REQUESTS : 1);
        times[way].push(...(isStream ? delays : [first]));
      }
    }
    const [direct, through] = times.map(median);
    const cpu = ((await readCpuMs()) - cpuBefore) / REQUESTS;
    const figures = { "direct, ms": direct, "gateway, ms": through, "added, ms": through - direct, "its CPU, ms": cpu };
    rows.push({ what, ...Object.fromEntries(Object.entries(figures).map(([name, ms]) => [name, +ms.toFixed(1)])) });
  }

  await Promise.all(
    ports.slice(0, SESSIONS).map(async (proxyPort) => {
      const agent = createAgent({ port, ca, proxyPort, keepAlive: true });
      for (let turn = 0; turn < REQUESTS; turn++) await ask(agent, buildBody(KB * KB, turn));
    }),
  );
  const peak = ((await askChild("use")).maxRSS * KB) / 1e6;

  console.log(machine());
  console.table(rows);
  for (const row of rows) target(`added to ${row.what}`, row["added, ms"], TARGET.ms, " ms");
  target(`memory, ${SESSIONS} runs that each send ${REQUESTS} requests of 1 MB`, peak, TARGET.megabytes, " MB");
  process.exit();
}

await (process.send ? serveGateway() : measure());
