// A gateway session on a port of loopback, with servers for it to reach and clients that speak to it.
import { execFile } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import tls from "node:tls";
import { onTestFinished } from "vitest";
import { Authority } from "../../src/gateway/certificates.ts";
import { Gateway } from "../../src/gateway/gateway.ts";
import { folder } from "./folders.js";

export const DUMMY = "sk-dummy-0000";
export const KEY = "sk-real/$&-0123456789abcdef";

/** Signs the providers' certificates. A gateway trusts it only through NODE_EXTRA_CA_CERTS. */
export const PROVIDERS = new Authority();

export const writeTemporary = (content) => join(folder({ file: content }), "file");

/** Listens until the test ends. `sockets` has every connection that was made. */
export async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { port: server.address().port, sockets, server };
}

/** An HTTP server, with TLS if `name` is given. `requests` has what it was sent. */
export async function serve(answer = (_request, response) => response.end("ok"), name = null) {
  const requests = [];
  const handle = async (request, response) => {
    const { method, url, headers, rawHeaders } = request;
    const body = await buffer(request).catch(() => null);
    requests.push({ method, url, headers, rawHeaders, body });
    answer(request, response, requests.length);
  };
  const SNICallback = (_name, done) => done(null, PROVIDERS.getContext(name));
  const server = name === null ? http.createServer(handle) : https.createServer({ SNICallback }, handle);
  return { ...(await listen(server)), requests };
}

/** Every name resolves to loopback, unless `resolve` says otherwise. `seen` has all that the watcher was told. */
export async function openSession({ env, resolve = async () => ["127.0.0.1"], stallMs, watcher, ...spec } = {}) {
  const seen = { requests: [], blocked: [], bad: [], untrusted: [], lookups: [] };
  const gateway = new Gateway(env ?? { NODE_EXTRA_CA_CERTS: writeTemporary(PROVIDERS.certificate) }, {
    resolve: (name) => {
      seen.lookups.push(name);
      return resolve(name);
    },
    stallMs,
  });
  onTestFinished(() => gateway.close());
  const session = gateway.openSession({
    models: [],
    allow: [],
    trusted: [],
    keys: [{ dummy: DUMMY, key: KEY }],
    standIn: null,
    isShared: false,
    ...spec,
    watcher: {
      onRequest(request) {
        const one = { ...request, calls: [], chunks: [], ends: [] };
        seen.requests.push(one);
        return {
          onSent: () => one.calls.push("sent"),
          onHead: (status, headers) => Object.assign(one, { status, responseHeaders: headers }).calls.push("head"),
          onData: (chunk) => one.chunks.push(chunk),
          onEnd: (failure) => one.ends.push(failure),
        };
      },
      onBlocked: (address) => seen.blocked.push(address),
      onBadRequest: (message) => seen.bad.push(message),
      onUntrusted: (host) => seen.untrusted.push(host),
      ...watcher,
    },
  });
  const { port } = await listen(net.createServer((socket) => session.accept(socket)));
  return { gateway, session, port, seen, ca: await gateway.getCaCertificate() };
}

/** A provider at https://model.test:PORT, and a session that has it as its model. */
export async function openModel(answer, options) {
  const provider = await serve(answer, "model.test");
  const host = `model.test:${provider.port}`;
  const run = await openSession({ models: [`https://${host}`], ...options });
  const start = async (request) => startRequest(await openTls(run, host), { host, ...request });
  return { ...run, provider, host, start, ask: async (request) => readResponse(await start(request)) };
}

export const dial = (port) => net.connect({ port, host: "127.0.0.1" }).on("error", () => {});

export async function openTunnel(port, target, headers) {
  const request = http.request({ host: "127.0.0.1", port, method: "CONNECT", path: target, headers, agent: false });
  const [response, socket, head] = await once(request.end(), "connect");
  socket.on("error", () => {}).unshift(head);
  return { status: response.statusCode, headers: response.headers, socket };
}

export async function openTls({ port, ca }, target) {
  const { socket } = await openTunnel(port, target);
  const secure = tls.connect({ socket, ca, host: target.replace(/:\d+$/, "").replace(/[[\]]/g, "") });
  await once(secure, "secureConnect");
  return secure.on("error", () => {});
}

/** Resolves at the head of the response. */
export async function startRequest(socket, { host = "unnamed.test", method = "POST", path = "/", headers, body } = {}) {
  const request = http.request({ createConnection: () => socket, method, path, headers: { Host: host, ...headers } });
  // Node sends `Connection: close` without an agent, unless it is told otherwise.
  if (!request.hasHeader("connection")) request.setHeader("Connection", "keep-alive");
  return (await once(request.on("error", () => {}).end(body), "response"))[0];
}

export async function readResponse(response) {
  return { status: response.statusCode, headers: response.headers, text: String(await buffer(response)) };
}

export const ask = async (socket, request) => readResponse(await startRequest(socket, request));

/** Runs a client that shares no code with the gateway, with none of this machine's proxy settings. */
export function runClient(program, args, env) {
  return new Promise((resolve, reject) =>
    execFile(program, args, { env: { PATH: process.env.PATH, ...env } }, (error, stdout, stderr) =>
      typeof error?.code === "string" ? reject(error) : resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

/** Waits for something that another socket's event brings about. */
export async function until(holds) {
  while (!holds()) await new Promise((resolve) => setTimeout(resolve, 5));
}
