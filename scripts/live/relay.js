// A relay between the hosts and the model server. It changes nothing, and keeps a log of all that passes.
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { buffer } from "node:stream/consumers";

/**
 * Listens on loopback, and passes each request on to `address`. Each exchange is added to `exchanges` when its request
 * comes, and to `logFile` when it is over. `observe` is called while the host waits, and its answer is kept with it.
 */
export async function startRelay(address, logFile, observe = () => null) {
  const exchanges = [];
  const server = createServer((incoming, outgoing) => {
    relay(incoming, outgoing).catch(() => outgoing.destroy());
  });

  async function relay(incoming, outgoing) {
    const body = await buffer(incoming);
    const exchange = { at: Date.now(), path: incoming.url, request: body.toString(), observed: observe() };
    exchanges.push(Object.assign(exchange, { status: null, response: "", isWhole: false }));

    const target = new URL(address);
    const send = target.protocol === "https:" ? httpsRequest : httpRequest;
    // The log is read as text, so the server must not compress its response.
    const headers = { ...incoming.headers, host: target.host, "accept-encoding": "identity" };
    const path = target.pathname.replace(/\/$/, "") + incoming.url;
    const forwarded = send(target, { method: incoming.method, path, headers, agent: false });
    forwarded.on("error", () => outgoing.destroy());
    forwarded.on("response", (response) => {
      exchange.status = response.statusCode;
      outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
      response.setEncoding("utf8");
      response.on("data", (text) => {
        exchange.response += text;
      });
      response.on("end", () => {
        exchange.isWhole = true;
      });
      response.on("error", () => outgoing.destroy());
      response.pipe(outgoing);
    });
    outgoing.on("close", () => {
      // When a host hangs up, the server must stop working on its request, as it would with no relay.
      forwarded.destroy();
      exchange.endedAt = Date.now();
      appendFileSync(logFile, `${JSON.stringify(exchange)}\n`);
    });
    forwarded.end(body);
  }

  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    exchanges,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
