import { once } from "node:events";
import net from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../../src/util/limits.ts";
import { folder } from "../../support/folders.js";
import {
  ask,
  DUMMY,
  dial,
  listen,
  openModel,
  openSession,
  openTls,
  openTunnel,
  readResponse,
  runClient,
  serve,
  startRequest,
  until,
} from "../../support/gateway.js";

const listKinds = ({ seen }) => seen.requests.flatMap(({ ends }) => ends.map((failure) => failure?.kind ?? null));

/** A model whose server does as it likes with the socket once a request has come. */
async function openRawModel(answer, options) {
  const provider = await listen(net.createServer((socket) => socket.once("data", () => answer(socket))));
  const origin = `http://127.0.0.1:${provider.port}`;
  const run = await openSession({ models: [origin], ...options });
  return { ...run, provider, origin, ask: (request) => ask(dial(run.port), { path: origin, ...request }) };
}

test("a provider that cannot be reached gives a 502 that says why", async () => {
  const run = await openModel(undefined, {
    resolve: () => Promise.reject(Object.assign(new Error("getaddrinfo"), { code: "ENOTFOUND" })),
  });
  const { status, text } = await run.ask();
  expect([status, listKinds(run)]).toEqual([502, ["unreachable"]]);
  expect(JSON.parse(text).error.message).toContain(`https://${run.host} could not be reached (ENOTFOUND). Check`);
  expect(run.seen.requests[0].calls).toEqual([]);
});

test("a server that is not running, has no address or does not speak TLS gives a 502", async () => {
  const [stopped, plain] = [await serve(), await serve()];
  const cases = [
    [`https://plain.test:${plain.port}`, "it does not speak TLS"],
    [`http://none.test:${plain.port}`, "the name has no address"],
    [`http://stopped.test:${stopped.port}`, "ECONNREFUSED"],
  ];
  const resolve = async (name) => (name === "none.test" ? [] : ["127.0.0.1"]);
  const run = await openSession({ models: cases.map(([origin]) => origin), resolve });
  stopped.server.close();
  for (const [path, cause] of cases)
    expect(await ask(dial(run.port), { path })).toMatchObject({ status: 502, text: expect.stringContaining(cause) });
  expect(listKinds(run)).toEqual(cases.map(() => "unreachable"));
});

test("a session that closes while it connects leaves no connection behind", async () => {
  const silent = await listen(net.createServer((socket) => socket.resume()));
  const origin = `https://model.test:${silent.port}`;
  for (const env of [{}, { HTTPS_PROXY: `127.0.0.1:${silent.port}` }]) {
    const run = await openSession({ models: [origin], env });
    const before = silent.sockets.length;
    ask(dial(run.port), { path: origin }).catch(() => {});
    await until(() => silent.sockets[before]?.bytesRead > 0);
    run.session.close();
    await until(() => silent.sockets[before].destroyed);
    expect(listKinds(run)).toEqual(["abandoned"]);
  }
});

test("a unix socket serves as the proxy port, and a broken response is broken there too", async () => {
  const run = await openModel((request, response, count) =>
    count === 1 ? response.end("ok") : response.write("part", () => request.socket.destroy()),
  );
  const path = join(folder(), "port");
  const server = net.createServer({ pauseOnConnect: true }, (socket) => run.session.accept(socket)).listen(path);
  onTestFinished(() => void server.close());
  const request = { path: `https://${run.host}/` };
  expect((await ask(net.connect(path), request)).text).toBe("ok");
  await expect(ask(net.connect(path), request)).rejects.toThrow("aborted");
});

test.each([
  [{ NODE_TLS_REJECT_UNAUTHORIZED: "0" }, /name that authority's certificate in NODE_EXTRA_CA_CERTS/],
  [{ SSL_CERT_FILE: "/no/such/file" }, /SSL_CERT_FILE names could not be read/],
])("a provider whose authority is unknown is sent nothing", async (env, message) => {
  const run = await openModel(undefined, { env });
  expect(await run.ask()).toMatchObject({ status: 502, text: expect.stringMatching(message) });
  expect([listKinds(run), run.provider.requests]).toEqual([["certificate"], []]);
});

test("a provider with another name's certificate is sent nothing", async () => {
  const provider = await serve(undefined, "other.test");
  const origin = `https://model.test:${provider.port}`;
  const run = await openSession({ models: [origin] });
  expect((await ask(dial(run.port), { path: origin })).status).toBe(502);
  expect([listKinds(run), provider.requests]).toEqual([["certificate"], []]);
});

test.each([
  ["text", "hello\r\n\r\n"],
  ["an impossible status", "HTTP/1.1 042 Odd\r\nContent-Length: 0\r\n\r\n"],
  ["another protocol", "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n"],
  ["a bare 101", "HTTP/1.1 101 Switching\r\n\r\n"],
  ["endless headers", `HTTP/1.1 200 OK\r\nX: ${"x".repeat(200_000)}`],
])("a provider that answers with %s gives a 502", async (_name, bytes) => {
  const run = await openRawModel((socket) => socket.write(bytes));
  expect(await run.ask()).toMatchObject({ status: 502, text: expect.stringContaining("cannot be read") });
  expect(listKinds(run)).toEqual(["reset"]);
  await until(() => run.provider.sockets[0].destroyed);
});

const CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npart\r\n";

test.each([
  ["before its head", (socket) => socket.resetAndDestroy(), ""],
  ["between chunks", (socket) => socket.end(CHUNKED), "part"],
  ["short of its length", (socket) => socket.end("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart"), "part"],
  ["at a bad chunk", (socket) => socket.write(`${CHUNKED}zz\r\n`), expect.any(String)],
  ["in bad gzip", (socket) => socket.write(CHUNKED.replace("\r\n", "\r\nContent-Encoding: gzip\r\n")), ""],
])("a response that breaks %s is broken for the run too", async (_name, answer, stdout) => {
  const run = await openRawModel(answer);
  const curl = await runClient("curl", ["-qs", run.origin], { http_proxy: `http://127.0.0.1:${run.port}` });
  expect(curl).toMatchObject({ code: 56, stdout });
  expect([listKinds(run), run.provider.sockets.length]).toEqual([["reset"], 1]);
});

test("a reset is passed on through TLS, after what came before it", async () => {
  const run = await openModel((request, response) => response.write("part", () => request.socket.destroy()));
  const chunks = [];
  const response = (await run.start()).on("data", (chunk) => chunks.push(String(chunk)));
  await expect(once(response, "end")).rejects.toThrow("aborted");
  expect([chunks, listKinds(run)]).toEqual([["part"], ["reset"]]);
});

test("a response that ends with its connection is whole, and so is one with no body", async () => {
  const run = await openRawModel((socket) => socket.end("HTTP/1.0 200 OK\r\n\r\nall"));
  expect([(await run.ask()).text, listKinds(run)]).toEqual(["all", [null]]);
  const empty = await openModel(({ method }, response) =>
    response.writeHead(method === "HEAD" ? 200 : 204, method === "HEAD" ? { "Content-Length": 5 } : {}).end(),
  );
  expect((await empty.ask({ method: "HEAD" })).headers["content-length"]).toBe("5");
  expect([(await empty.ask()).status, listKinds(empty)]).toEqual([204, [null, null]]);
});

test("connections are kept, and a request on one that had died is sent again once", async () => {
  const run = await openModel((request, response, count) => (count === 3 ? request.socket.destroy() : response.end()));
  await run.ask();
  await run.ask();
  expect(run.provider.sockets).toHaveLength(1);
  expect((await run.ask({ body: "again" })).status).toBe(200);
  expect([run.provider.sockets.length, String(run.provider.requests[3].body)]).toEqual([2, "again"]);
  expect(listKinds(run)).toEqual([null, null, null]);
  expect(run.seen.requests[2].calls).toEqual(["sent", "head"]);
});

test("a provider that stalls fails its request, before or after the head", async () => {
  const stallMs = { private: 200 };
  const silent = await openRawModel(() => {}, { stallMs });
  expect(await silent.ask()).toMatchObject({ status: 504, text: expect.stringContaining("sent nothing for 0.2 s") });
  const halted = await openRawModel((socket) => socket.write(CHUNKED), { stallMs });
  await expect(halted.ask()).rejects.toThrow("aborted");
  expect([listKinds(silent), listKinds(halted)]).toEqual([["stalled"], ["stalled"]]);
  await until(() => silent.provider.sockets[0].destroyed && halted.provider.sockets[0].destroyed);
});

test("a server on loopback is not held to the limit for public ones", async () => {
  const run = await openModel((_request, response) => setTimeout(() => response.end("late"), 100), {
    stallMs: { public: 1 },
  });
  expect((await run.ask()).text).toBe("late");
});

test.each(["identity", "gzip"])("an endless response in %s is cut at the limit", async (coding) => {
  const plain = Buffer.alloc(1 << 20);
  const piece = coding === "gzip" ? gzipSync(plain) : plain;
  const run = await openModel((_request, response) => {
    const write = () => response.write(piece, (error) => error || setImmediate(write));
    response.writeHead(200, { "Content-Encoding": coding });
    write();
  });
  await expect(once((await run.start()).resume(), "end")).rejects.toThrow("aborted");
  expect(listKinds(run)).toEqual(["too-large"]);
  expect(Buffer.concat(run.seen.requests[0].chunks).length).toBeLessThanOrEqual(LIMITS.bodyBytes);
  await until(() => run.provider.sockets[0].destroyed);
});

test("a run that does not read holds the provider back", async () => {
  const bytes = 60 << 20;
  const run = await openModel((_request, response) => response.end(Buffer.alloc(bytes)));
  const response = await run.start();
  const { chunks } = run.seen.requests[0];
  for (let before = -1; before !== chunks.length; await new Promise((done) => setTimeout(done, 200)))
    before = chunks.length;
  expect(Buffer.concat(chunks).length).toBeLessThan(bytes / 2);
  expect([(await readResponse(response)).text.length, listKinds(run)]).toEqual([bytes, [null]]);
});

test("a run that hangs up, or whose session closes, ends its request upstream", async () => {
  const run = await openModel((_request, response) => response.write("part"));
  (await run.start()).destroy();
  await until(() => run.provider.sockets[0].destroyed);
  expect(listKinds(run)).toEqual(["abandoned"]);

  const response = await run.start();
  run.gateway.close();
  expect(listKinds(run)).toEqual(["abandoned", "abandoned"]);
  await expect(readResponse(response)).rejects.toThrow("aborted");
  await until(() => run.provider.sockets[1].destroyed);
  await expect(openTunnel(run.port, run.host)).rejects.toThrow();
  expect(run.seen.untrusted).toEqual([]);
});

test("a key that no header can carry is named as the cause, and not shown", async () => {
  const run = await openModel(undefined, { keys: [{ dummy: DUMMY, key: "secret-line\nsecond" }] });
  const { status, text } = await run.ask({ headers: { "X-Api-Key": DUMMY } });
  expect([status, text.includes("line breaks"), text.includes("secret")]).toEqual([502, true, false]);
});

test("garbage and cut requests from a run end only their own connections", async () => {
  const run = await openModel();
  const openers = [
    () => dial(run.port),
    async () => (await openTunnel(run.port, run.host)).socket,
    () => openTls(run, run.host),
  ];
  for (const open of openers)
    for (const bytes of [
      "\x16\x03\x01\x00\x05hello",
      "\0\0\0\r\n\r\n",
      "CONNECT : HTTP/1.1\r\n\r\n",
      "CONNECT a.test HTTP/1.1\r\n\r\n",
      "OPTIONS * HTTP/1.1\r\n\r\n",
      "GET http://[ HTTP/1.1\r\n\r\n",
      `POST https://${run.host}/ HTTP/1.1\r\nContent-Length: 9\r\n\r\npart`,
      `POST https://${run.host}/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n`,
    ]) {
      const socket = (await open()).resume().end(bytes);
      await until(() => socket.destroyed);
    }
  expect((await run.ask()).text).toBe("ok");
  expect([run.provider.requests.length, run.seen.bad]).toEqual([1, []]);
});

test("a session's connections are bounded, and another session is not held up", async () => {
  const [full, other] = [await openModel(), await openModel()];
  const sockets = [];
  for (let count = 0; count < 256; count++) sockets.push((await openTunnel(full.port, full.host)).socket);
  await expect(openTunnel(full.port, full.host)).rejects.toThrow();
  expect((await other.ask()).text).toBe("ok");
  await once(sockets[0].resume().end(), "close");
  expect((await startRequest(dial(full.port), { path: `https://${full.host}/` })).statusCode).toBe(200);
});
