// A company's proxy that ends TLS, with a certificate authority of its own. It answers for every name, and forwards nothing.
import { createServer } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { TLSSocket } from "node:tls";
import { listen, PROVIDERS, writeTemporary } from "./gateway.js";

/** Sends all traffic to the server at `origin`. `asked` has each address that was asked for, and `env` is the user's. */
export async function corporateProxy(origin) {
  const asked = [];
  const proxy = createServer().on("connect", ({ url }, socket) => {
    asked.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const secure = new TLSSocket(socket, { isServer: true, secureContext: PROVIDERS.getContext(url.split(":")[0]) });
    pipeline(secure, connect(new URL(origin).port, "127.0.0.1"), secure, () => {});
  });
  const { port } = await listen(proxy);
  const env = { HTTPS_PROXY: `http://127.0.0.1:${port}`, NODE_EXTRA_CA_CERTS: writeTemporary(PROVIDERS.certificate) };
  return { asked, env };
}
