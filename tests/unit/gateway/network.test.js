import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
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
  PROVIDERS,
  runClient,
  serve,
  until,
  writeTemporary,
} from "../../support/gateway.js";

/** Speaks first, and answers only once the client has finished sending. */
const listenAndEcho = () =>
  listen(
    net.createServer({ allowHalfOpen: true }, (socket) => {
      let got = "";
      socket.on("data", (chunk) => (got += chunk)).on("end", () => socket.end(got.toUpperCase()));
      socket.write("hi ");
    }),
  );

test("what is not listed is refused in one line, and is not looked up", async () => {
  const server = await serve();
  const run = await openSession({ allow: ["listed.test"] });
  const { status, socket } = await openTunnel(run.port, `Other.TEST.:${server.port}`);
  expect([status, await text(socket)]).toEqual([
    403,
    `The sandbox refused other.test:${server.port}: it is not listed in the trial's sandbox.network.\n`,
  ]);
  for (const host of ["listed.test", "0x7f.1"])
    expect((await ask(dial(run.port), { path: `http://${host}:${server.port}/` })).status).toBe(403);
  expect(run.seen.blocked).toEqual(["other.test", "listed.test", "localhost"].map((host) => `${host}:${server.port}`));
  expect([run.seen.lookups, server.sockets]).toEqual([[], []]);
});

test.each(["127.0.0.1", "::ffff:127.0.0.1"])(
  "a name that resolves to %s needs that address listed",
  async (address) => {
    const { port, sockets } = await serve();
    const name = `inner.test:${port}`;
    const tryWith = async (spec) => {
      const run = await openSession({ resolve: async () => [address], ...spec });
      const tunnel = await openTunnel(run.port, name);
      const plain = await ask(dial(run.port), { path: `http://${name}/` });
      expect(run.seen.lookups).toHaveLength(2);
      return [tunnel.status, plain.status, ...run.seen.blocked];
    };
    expect(await tryWith({ allow: [name, "127.0.0.1:1"] })).toEqual([
      403,
      403,
      `localhost:${port}`,
      `localhost:${port}`,
    ]);
    expect(sockets).toEqual([]);
    expect(await tryWith({ allow: [name, "127.0.0.1"] })).toEqual([200, 200]);
    expect(await tryWith({ allow: [name, `localhost:${port}`] })).toEqual([200, 200]);
    if (net.isIPv4(address)) expect(await tryWith({ trusted: [name] })).toEqual([200, 200]);
  },
);

test("a lone star allows every host and port", async () => {
  const { port } = await serve();
  const run = await openSession({ allow: ["*"] });
  expect((await ask(dial(run.port), { path: `http://any.test:${port}/` })).text).toBe("ok");
});

test("a tunnel and a forwarded port carry bytes both ways, past a half close", async () => {
  const [{ port }, closed] = [await listenAndEcho(), await listenAndEcho()];
  const run = await openSession({ allow: [`localhost:${port}`] });
  const forwardTo = async (to) =>
    dial((await listen(net.createServer((one) => run.session.acceptForward(one, to)))).port);
  expect(await text((await openTunnel(run.port, `127.0.0.1:${port}`)).socket.end("abc"))).toBe("hi ABC");
  expect(await text((await forwardTo(port)).end("a".repeat(1e6)))).toBe(`hi ${"A".repeat(1e6)}`);
  expect(await text(dial(run.port).end(`CONNECT localhost:${port} HTTP/1.1\r\n\r\nearly`))).toMatch(/\r\nhi EARLY$/);
  const refused = (await forwardTo(closed.port)).resume();
  await until(() => refused.destroyed);
  expect([run.seen.blocked, closed.sockets]).toEqual([[`localhost:${closed.port}`], []]);
});

test("a tunnel's TLS is the server's own, and closing the session closes both ends", async () => {
  const server = await serve(undefined, "site.test");
  const host = `site.test:${server.port}`;
  const run = await openSession({ trusted: [host] });
  const args = ["-qsS", "--cacert", writeTemporary(PROVIDERS.certificate), `https://${host}/`];
  expect((await runClient("curl", args, { https_proxy: `127.0.0.1:${run.port}` })).stdout).toBe("ok");
  const socket = (await openTunnel(run.port, host)).socket.resume();
  await until(() => server.sockets.length === 2);
  run.session.close();
  await until(() => socket.readableEnded && server.sockets.every(({ destroyed }) => destroyed));
  expect(run.seen.requests).toEqual([]);
});

test("plain HTTP is passed on with the Host that was allowed, and its body unchanged", async () => {
  const server = await serve((request, response, count) =>
    count === 2 ? request.socket.destroy() : response.writeHead(200, { "Content-Encoding": "odd" }).end("as is"),
  );
  const host = `site.test:${server.port}`;
  const run = await openSession({ trusted: [host] });
  const headers = { "Transfer-Encoding": "chunked", "Proxy-Authorization": "Basic x" };
  const response = await ask(dial(run.port), { method: "DELETE", path: `http://${host}/a%2fb?c`, headers, body: "up" });
  expect(response).toMatchObject({ text: "as is", headers: { "content-encoding": "odd" } });
  expect(server.requests[0]).toMatchObject({ url: "/a%2fb?c", headers: { host }, body: Buffer.from("up") });
  expect(server.requests[0].headers["proxy-authorization"]).toBeUndefined();
  expect((await ask(dial(run.port), { method: "GET", path: `http://${host}/` })).text).toBe("as is");
});

test("a shared port serves only requests with its own token", async () => {
  const [run, other] = [await openModel(undefined, { isShared: true }), await openModel(undefined, { isShared: true })];
  const login = (token) => ({ "Proxy-Authorization": `Basic ${btoa(`run:${token}`)}` });
  for (const headers of [{}, login(other.session.token), login("")]) {
    const challenge = { status: 407, headers: { "proxy-authenticate": 'Basic realm="skilltrial"' } };
    expect(await openTunnel(run.port, run.host, headers)).toMatchObject(challenge);
    expect(await ask(dial(run.port), { path: "http://other.test/", headers })).toMatchObject(challenge);
  }
  const base = run.session.buildBasePath(`https://${run.host}/v1`);
  for (const token of [`${other.session.token}.`, ""])
    expect((await ask(dial(run.port), { path: base.replace(`${run.session.token}.`, token) })).status).toBe(407);
  expect([run.seen.requests, run.seen.blocked]).toEqual([[], []]);

  const idle = Array.from({ length: 300 }, () => dial(run.port).resume());
  await until(() => idle.some(({ destroyed }) => destroyed));
  expect((await ask(dial(run.port), { path: base })).text).toBe("ok");
  const args = ["-qsS", "--proxy-anyauth", "--cacert", writeTemporary(run.ca), `https://${run.host}/`];
  const env = { https_proxy: `http://run:${run.session.token}@127.0.0.1:${run.port}` };
  expect((await runClient("curl", args, env)).stdout).toBe("ok");
  expect(JSON.stringify([run.provider.requests, run.seen])).not.toContain(run.session.token);
  expect((await openSession()).session.token).toBeNull();
});

/** A proxy that takes every name to mean loopback. `asked` has each request's target and login. */
async function listenAsProxy({ status = 200, name } = {}) {
  const asked = [];
  const note = ({ url, headers }) => asked.push([url, headers["proxy-authorization"]]);
  const server = name
    ? https.createServer({ SNICallback: (_name, done) => done(null, PROVIDERS.getContext(name)) })
    : http.createServer();
  server.on("request", (request, response) => {
    note(request);
    response.writeHead(status).end("from the proxy");
  });
  server.on("connect", async (request, socket) => {
    note(request);
    if (status !== 200) return socket.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    const upstream = dial(Number(request.url.split(":")[1]));
    await once(upstream, "connect");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(upstream).pipe(socket);
  });
  return { ...(await listen(server)), asked };
}

const resolveNothing = () => Promise.reject(new Error("no DNS here"));
const trustProviders = () => ({ SSL_CERT_FILE: writeTemporary(PROVIDERS.certificate) });

test("the user's proxy carries model traffic, tunnels and plain HTTP, for names that only it can resolve", async () => {
  const [proxy, site] = [await listenAsProxy(), await serve(undefined, "site.test")];
  const address = `http://me:p%40ss%@127.0.0.1:${proxy.port}`;
  const [secure, plain] = [`site.test:${site.port}`, `http://site.test:${site.port}/page`];
  const env = { ...trustProviders(), https_proxy: address, HTTP_PROXY: address };
  const run = await openModel(undefined, { env, resolve: resolveNothing, allow: [secure] });
  for (const _ of [1, 2]) expect((await run.ask({ headers: { "X-Api-Key": DUMMY } })).text).toBe("ok");
  expect(run.provider.requests[0].headers).toMatchObject({ "x-api-key": KEY });
  expect(run.provider.requests[0].headers["proxy-authorization"]).toBeUndefined();
  const args = ["-qsS", "--cacert", env.SSL_CERT_FILE, `https://${secure}/`];
  expect((await runClient("curl", args, { https_proxy: `127.0.0.1:${run.port}` })).stdout).toBe("ok");
  expect((await ask(dial(run.port), { path: plain })).text).toBe("from the proxy");
  expect(proxy.asked).toEqual([run.host, secure, plain].map((target) => [target, `Basic ${btoa("me:p@ss%")}`]));
});

test("a proxy that speaks TLS is verified too", async () => {
  const proxy = await listenAsProxy({ name: "proxy.test" });
  const open = (name) =>
    openModel(undefined, { env: { ...trustProviders(), ALL_PROXY: `https://${name}:${proxy.port}` } });
  expect((await (await open("proxy.test")).ask()).text).toBe("ok");
  expect((await (await open("wrong.test")).ask()).status).toBe(502);
  expect(proxy.asked).toHaveLength(1);
});

test("the proxy is not asked for the stand-in, for NO_PROXY, or for a name that is private here", async () => {
  const [proxy, standIn] = [await listenAsProxy(), await serve()];
  const env = { ...trustProviders(), ALL_PROXY: `127.0.0.1:${proxy.port}` };
  const rehearsal = await openModel(undefined, { env, standIn: `http://127.0.0.1:${standIn.port}` });
  const inner = `inner.test:${standIn.port}`;
  const direct = await openModel(undefined, { env: { ...env, no_proxy: "model.test" }, allow: [inner] });
  expect([(await rehearsal.ask()).text, (await direct.ask()).text]).toEqual(["ok", "ok"]);
  expect((await openTunnel(direct.port, inner)).status).toBe(403);
  expect(proxy.sockets).toEqual([]);
});

test.each([
  ["http", 407, /through the proxy at 127.0.0.1:\d+ \(it answered 407.*Check HTTPS_PROXY/],
  ["http", 403, /it answered 403/],
  ["socks5", 200, /HTTPS_PROXY is not the address of an HTTP or HTTPS proxy/],
])("a %s proxy that answers %i is named as the cause, without its login", async (scheme, status, message) => {
  const proxy = await listenAsProxy({ status });
  const run = await openModel(undefined, { env: { HTTPS_PROXY: `${scheme}://me:secret@127.0.0.1:${proxy.port}` } });
  const response = await ask(await openTls(run, run.host), { host: run.host });
  expect(response).toMatchObject({ status: 502, text: expect.stringMatching(message) });
  expect([response.text.includes("secret"), run.seen.requests[0].ends[0].kind]).toEqual([false, "unreachable"]);
});
