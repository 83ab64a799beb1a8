import { once } from "node:events";
import net from "node:net";
import tls from "node:tls";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { LIMITS } from "../../../src/util/limits.ts";
import {
  ask,
  DUMMY,
  dial,
  KEY,
  listen,
  openModel,
  openSession,
  openTls,
  openTunnel,
  runClient,
  serve,
  startRequest,
  until,
  writeTemporary,
} from "../../support/gateway.js";

const BEARER = { Authorization: `Bearer ${DUMMY}` };

test("a request is shown with its dummy, and forwarded with the key in its headers and query only", async () => {
  const run = await openModel((_request, response) => response.writeHead(201, { "X-Id": "7" }).end("hello"));
  const headers = {
    ...BEARER,
    "X-Amz-Date": "20260101",
    "X-Twice": ["a", "b"],
    "Accept-Encoding": "gzip",
    "Proxy-Connection": "keep-alive",
    Connection: "x-hop",
    "X-Hop": "1",
    "Transfer-Encoding": "chunked",
  };
  const path = `/v1/a%3Ab/./${DUMMY}?key=${DUMMY}&q='`;
  expect(await run.ask({ path, headers, body: DUMMY })).toMatchObject({ status: 201, text: "hello" });

  const [sent] = run.provider.requests;
  expect(sent.url).toBe(`/v1/a%3Ab/./${DUMMY}?key=${encodeURIComponent(KEY)}&q='`);
  expect(String(sent.body)).toBe(DUMMY);
  expect(sent.rawHeaders).toEqual(
    [
      ["Host", run.host],
      ["Authorization", `Bearer ${KEY}`],
      ["X-Amz-Date", "20260101"],
      ["X-Twice", "a", "X-Twice", "b"],
      ["Accept-Encoding", "identity"],
      ["Content-Length", String(DUMMY.length)],
      ["Connection", "keep-alive"],
    ].flat(),
  );
  const [shown] = run.seen.requests;
  expect(shown).toMatchObject({ method: "POST", status: 201, calls: ["sent", "head"], ends: [null] });
  expect([shown.url.origin, shown.url.searchParams.get("key")]).toEqual([`https://${run.host}`, DUMMY]);
  expect([shown.headers.authorization, shown.responseHeaders["x-id"]]).toEqual([BEARER.Authorization, "7"]);
  expect(String(Buffer.concat(shown.chunks))).toBe("hello");
});

test("an Accept-Encoding that AWS's signature covers is kept", async () => {
  const run = await openModel();
  const Authorization = "AWS4-HMAC-SHA256 Credential=x, SignedHeaders=accept-encoding;host, Signature=0";
  await run.ask({ headers: { Authorization, "Accept-Encoding": "gzip" } });
  expect(run.provider.requests[0].headers["accept-encoding"]).toBe("gzip");
});

test("curl and Python's strict checks accept the certificates, and a client without the CA is reported", async () => {
  const run = await openModel();
  const [ca, url] = [writeTemporary(run.ca), `https://${run.host}/v1/messages`];
  const env = { https_proxy: `http://127.0.0.1:${run.port}` };
  const body = writeTemporary("x".repeat(2_000_000));
  expect(await runClient("curl", ["-qsS", "--cacert", ca, "-T", body, url], env)).toMatchObject({ stdout: "ok" });
  expect(run.provider.requests[0].body.length).toBe(2_000_000);
  const script = `import ssl, sys, urllib.request
context = ssl.create_default_context(cafile=sys.argv[1])
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen(sys.argv[2], context=context).read().decode())`;
  expect(await runClient("python3", ["-c", script, ca, url], env)).toMatchObject({ stdout: "ok\n", stderr: "" });
  (await openTls(run, run.host)).end();
  (await openTunnel(run.port, run.host)).socket.end();
  await run.ask();
  expect(run.seen.untrusted).toEqual([]);

  expect((await runClient("curl", ["-qs", url], env)).code).toBe(60);
  await until(() => run.seen.untrusted.length === 1);
  await expect(openTls({ port: run.port }, run.host)).rejects.toThrow(/verify/);
  await until(() => run.seen.untrusted.length === 2);
  expect(run.seen.untrusted).toEqual(["model.test", "model.test"]);
});

test("the stand-in gets the requests for any model, with their Host, and no name is resolved", async () => {
  const standIn = await serve();
  const long = `${"a".repeat(63)}.${"b".repeat(63)}.models.test`;
  const run = await openSession({
    models: ["https://*.models.test", "https://[::1]", "https://127.0.0.2"],
    standIn: `http://127.0.0.1:${standIn.port}`,
  });
  const hosts = ["a.models.test", long, "[::1]", "127.0.0.2"];
  for (const host of hosts) expect((await ask(await openTls(run, `${host}:443`), { host })).text).toBe("ok");
  expect(standIn.requests.map(({ headers }) => headers.host)).toEqual(hosts);
  expect(run.seen.requests.map(({ url }) => url.href)).toEqual(hosts.map((host) => `https://${host}/`));
  expect((await openTunnel(run.port, "models.test:443")).status).toBe(403);
  expect(run.seen.lookups).toEqual([]);
});

test("plain HTTP is model traffic in a tunnel, in absolute form and at a forwarded port", async () => {
  const provider = await serve();
  const host = `127.0.0.1:${provider.port}`;
  const run = await openSession({ models: [`http://localhost:${provider.port}`] });
  const forward = await listen(net.createServer((socket) => run.session.acceptForward(socket, provider.port)));
  const { socket } = await openTunnel(run.port, host);
  await ask(socket, { host, path: "/1", headers: BEARER });
  await ask(dial(run.port), { host: "other.test", path: `http://${host}/2`, headers: BEARER });
  await ask(dial(forward.port), { host, path: "/3", headers: BEARER });
  await ask(tls.connect({ host: "127.0.0.1", port: forward.port, ca: run.ca }), { host, path: "/4", headers: BEARER });
  const early = dial(run.port);
  early.write(`CONNECT ${host} HTTP/1.1\r\n\r\nGET /5 HTTP/1.1\r\nAuthorization: Bearer ${DUMMY}\r\n\r\n`);
  await until(() => provider.requests.length === 5);
  expect(provider.requests.map(({ url, headers }) => [url, headers.host, headers.authorization])).toEqual(
    [1, 2, 3, 4, 5].map((number) => [`/${number}`, host, `Bearer ${KEY}`]),
  );
  expect(run.seen.requests).toHaveLength(5);
});

test("a key cannot be steered to another host, or sent without TLS", async () => {
  const other = await serve();
  const elsewhere = `other.test:${other.port}`;
  const run = await openModel(undefined, { trusted: [elsewhere] });
  expect((await run.ask({ host: elsewhere, headers: BEARER })).status).toBe(421);
  expect((await run.ask({ path: `http://${elsewhere}/`, headers: BEARER })).status).toBe(421);
  expect(run.seen.requests).toEqual([]);
  await ask(dial(run.port), { path: `http://${elsewhere}/`, headers: BEARER });
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([BEARER.Authorization]);

  // The provider speaks only TLS, so an answer shows that TLS was used.
  expect((await ask(dial(run.port), { path: `http://${run.host}/`, headers: BEARER })).text).toBe("ok");
  (await openTls(run, run.host)).write(`GET //${elsewhere}/ HTTP/1.1\r\nHost: ${run.host}\r\nHost: other.test\r\n\r\n`);
  await until(() => run.provider.requests.length === 2);
  expect(run.provider.requests[1].rawHeaders).not.toContain("other.test");
  expect(run.seen.requests[1].url.host).toBe(run.host);
});

test("a redirect is passed on, a WebSocket gets 426, and an offer of HTTP/2 is ignored", async () => {
  const run = await openModel((_request, response) => response.writeHead(307, { Location: "/next" }).end());
  const upgrade = (Upgrade, more) => run.ask({ headers: { Connection: "Upgrade", Upgrade }, ...more });
  expect((await upgrade("websocket", { method: "GET" })).status).toBe(426);
  expect(await upgrade("h2c", { body: "whole" })).toMatchObject({ status: 307, headers: { location: "/next" } });
  expect(run.provider.requests.map(({ body, headers }) => [String(body), headers.upgrade])).toEqual([
    ["whole", undefined],
  ]);
});

test("a base path stands for an address, with its query and login", async () => {
  const run = await openModel();
  const base = run.session.buildBasePath(`https://me:p%40ss@${run.host}/v1?api-version=1&alt=json`);
  expect(base).toMatch(/^[\w./]+\/v1$/);
  await ask(dial(run.port), { path: `${base}/messages?alt=sse`, headers: { Authorization: "Bearer none" } });
  await ask(dial(run.port), { path: `http://127.0.0.1:${run.port}${base}/messages`, headers: BEARER });
  await ask(dial(run.port), { path: `${run.session.buildBasePath(`https://${run.host}`)}/v1/messages` });
  expect(run.provider.requests.map(({ url, headers }) => [url, headers.host, headers.authorization])).toEqual([
    ["/v1/messages?alt=sse&api-version=1", run.host, `Basic ${btoa("me:p@ss")}`],
    ["/v1/messages?api-version=1&alt=json", run.host, `Bearer ${KEY}`],
    ["/v1/messages", run.host, undefined],
  ]);
  expect(run.seen.requests[0].url.href).toBe(`https://${run.host}/v1/messages?alt=sse&api-version=1`);
  expect((await ask(dial(run.port), { path: "/v1/messages" })).status).toBe(400);
});

/** A zstd frame of blocks that each repeat the letter `a` 128 KB times. */
function repeatInZstd(blocks, windowByte = 0x38) {
  const block = (isLast) => Buffer.of(0x02 | isLast, 0x00, 0x10, 0x61);
  const all = Array.from({ length: blocks }, (_, at) => block(at === blocks - 1));
  return Buffer.concat([Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0x00, windowByte), ...all]);
}

const TEXT = "The same few words. ".repeat(20);
/** `TEXT`, as the zstd program compresses it. */
const ZSTD = Buffer.from("KLUv/QRY3QAAoFRoZSBzYW1lIGZldyB3b3Jkcy4gAQDyTp1Mx01E+Q==", "base64");
const SKIPPED = Buffer.of(0x53, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9);

test.each([
  ["gzip", gzipSync(TEXT), TEXT],
  ["deflate", deflateSync(TEXT), TEXT],
  ["deflate", deflateRawSync(TEXT), TEXT],
  ["br", brotliCompressSync(TEXT), TEXT],
  ["zstd", ZSTD, TEXT],
  ["zstd", Buffer.concat([ZSTD, SKIPPED, repeatInZstd(2)]), TEXT + "a".repeat(256 * 1024)],
  ["zstd, GZIP", gzipSync(ZSTD), TEXT],
  ["gzip", Buffer.alloc(0), ""],
])("a body in %s is decompressed in both directions, and forwarded as it was sent", async (coding, body, text) => {
  const headers = { "Content-Encoding": coding };
  const run = await openModel((_request, response) => response.writeHead(200, headers).end(body));
  const response = await run.ask({ headers, body });
  expect([response.text, response.headers["content-encoding"]]).toEqual([text, undefined]);
  expect(run.provider.requests[0]).toMatchObject({ body, headers: { "content-encoding": coding } });
  const [shown] = run.seen.requests;
  expect([String(shown.body), String(Buffer.concat(shown.chunks)), shown.ends]).toEqual([text, text, [null]]);
});

test.each([
  ["a stated length", 413, () => ({ headers: { "Content-Length": LIMITS.bodyBytes + 1 } })],
  ["chunks", 413, () => ({ headers: { "Transfer-Encoding": "chunked" }, body: Buffer.alloc(LIMITS.bodyBytes + 1) })],
  ["gzip", 413, () => encoded("gzip", Buffer.concat(Array(500).fill(gzipSync(Buffer.alloc(1 << 23)))))],
  ["zstd", 413, () => encoded("zstd", repeatInZstd(100_000))],
  ["a zstd window of 1 GB", 413, () => encoded("zstd", repeatInZstd(1, 0xa0))],
  ["cut gzip", 400, () => encoded("gzip", gzipSync(TEXT).subarray(0, 20))],
  ["cut zstd", 400, () => encoded("zstd", ZSTD.subarray(0, 20))],
  ["text that says it is zstd", 400, () => encoded("zstd", TEXT)],
  ["an unknown coding", 400, () => encoded("lzma", TEXT)],
])("a request is refused for %s, and the session goes on", async (_name, status, build) => {
  const run = await openModel();
  const response = await run.ask(build());
  expect(response.status).toBe(status);
  expect(run.seen.bad).toEqual([expect.stringMatching(status === 413 ? /limit of 64 MB/ : /cannot be decompressed/)]);
  expect(JSON.parse(response.text).error.message).toContain(run.seen.bad[0]);
  expect(run.provider.requests).toEqual([]);
  expect((await run.ask()).text).toBe("ok");
});

const encoded = (coding, body) => ({ headers: { "Content-Encoding": coding }, body });

test("the requests that a session holds are bounded together, and their share is given back", async () => {
  const held = [];
  const run = await openModel(undefined, { watcher: { onRequest: () => new Promise((done) => held.push(done)) } });
  const send = () => run.ask(encoded("zstd", repeatInZstd(400)));
  for (const count of [1, 2]) {
    send().catch(() => {});
    await until(() => held.length === count);
  }
  expect((await send()).text).toContain("128 MB together");
  held[0](null);
  send().catch(() => {});
  await until(() => held.length === 3);
  expect(run.seen.bad).toHaveLength(1);
});

test("a request that the watcher stops is neither forwarded nor answered", async () => {
  let asked = 0;
  const onRequest = () => {
    asked++;
    return null;
  };
  const run = await openModel(undefined, { watcher: { onRequest } });
  const response = run.ask();
  await until(() => asked === 1);
  run.session.close();
  await expect(response).rejects.toThrow(/hang up|ECONNRESET/);
  expect(run.provider.sockets).toEqual([]);
});

test("a request whose session closes while the watcher decides is not forwarded", async () => {
  const ends = [];
  let decide;
  const run = await openModel(undefined, { watcher: { onRequest: () => new Promise((done) => (decide = done)) } });
  run.ask().catch(() => {});
  await until(() => decide);
  run.session.close();
  decide({ onEnd: (failure) => ends.push(failure.kind) });
  await until(() => ends.length > 0);
  expect([ends, run.provider.sockets]).toEqual([["abandoned"], []]);
});

test("a watcher that throws stops only a request that it has not seen", async () => {
  const fail = () => {
    throw new Error("broken");
  };
  const answers = [fail, () => ({ onSent: async () => fail(), onHead: fail, onData: fail, onEnd: fail })];
  const run = await openModel(undefined, { watcher: { onRequest: () => answers.shift()(), onBlocked: fail } });
  expect((await run.ask()).status).toBe(500);
  expect((await run.ask()).text).toBe("ok");
  expect((await openTunnel(run.port, "other.test:443")).status).toBe(403);
  expect(run.provider.requests).toHaveLength(1);
});

test("an echoed key reaches the run and the watcher as its dummy", async () => {
  const echo = (key) => `${key} ${encodeURIComponent(key)} é ${key.replace("/", "\\/")} sk-re`;
  const run = await openModel((_request, response) => {
    const body = gzipSync(echo(KEY));
    response.writeHead(401, KEY, { "X-Key": KEY, "Content-Encoding": "gzip", "Content-Length": body.length }).end(body);
  });
  const response = await startRequest(await openTls(run, run.host), { host: run.host, headers: BEARER });
  const text = (await response.setEncoding("utf8").toArray()).join("");
  expect([text, response.headers["x-key"], response.statusMessage]).toEqual([echo(DUMMY), DUMMY, "Unauthorized"]);
  const [{ chunks, responseHeaders }] = run.seen.requests;
  expect([String(Buffer.concat(chunks)), responseHeaders["x-key"]]).toEqual([echo(DUMMY), DUMMY]);
});

test.each(["identity", "gzip"])("each event of a stream in %s arrives before the next is sent", async (coding) => {
  let send;
  const run = await openModel((_request, response) => {
    send = (text) => response.write(coding === "gzip" ? gzipSync(text) : text);
    response.writeHead(200, { "Content-Encoding": coding }).flushHeaders();
  });
  const response = (await run.start({ headers: BEARER })).setEncoding("utf8").on("error", () => {});
  for (const [sent, arrives] of [
    ["data: s\n\n", "data: s\n\n"],
    [`data: ${KEY.slice(0, 9)}`, "data: "],
    [`${KEY.slice(9)}\n\n`, `${DUMMY}\n\n`],
  ]) {
    send(sent);
    expect(await once(response, "data")).toEqual([arrives]);
  }
});

test("account-level APIs are refused only where the key would be put in", async () => {
  const run = await openModel();
  const refused = await run.ask({ path: "/v1/messages/batches", headers: BEARER });
  expect([refused.status, JSON.parse(refused.text).error.message]).toEqual([403, expect.stringContaining("batches")]);
  expect((await run.ask({ path: `/upload/v1beta/files?key=${DUMMY}` })).status).toBe(403);
  expect([run.provider.requests, run.seen.blocked]).toEqual([[], []]);
  expect((await run.ask({ path: "/v1/files", headers: { Authorization: "Bearer own" } })).status).toBe(200);
});
