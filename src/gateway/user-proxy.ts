// Finds the proxy that the user's environment sets for an origin.
import { BlockList, isIP } from "node:net";
import { decodePercents, isLocalhost, type Origin, parseAuthority, splitAddress, type Target } from "./entries.ts";

export interface UserProxy {
  /** The variable that names it, for messages. Its value may hold a login, and is never shown. */
  variable: string;
  origin: Origin;
  authorization: string | null;
}

/** Returns null if `origin` is reached directly. Throws if the proxy's address cannot be used. */
export function findProxy(env: NodeJS.ProcessEnv, origin: Origin): UserProxy | null {
  const findSet = (...names: string[]): string | undefined =>
    names.flatMap((name) => [name, name.toUpperCase()]).find((name) => env[name]?.trim());
  const variable = findSet(origin.isSecure ? "https_proxy" : "http_proxy", "all_proxy");
  if (variable === undefined || isLoopback(origin.host)) return null;
  const exceptions = (env[findSet("no_proxy") ?? ""] ?? "").split(/[\s,]+/);
  if (exceptions.some((exception) => isExcepted(exception, origin))) return null;

  const value = env[variable]?.trim() ?? "";
  const address = value.includes("://") ? value : `http://${value}`;
  const proxy = splitAddress(address);
  if (proxy === null || !URL.canParse(address))
    throw new Error(`${variable} is not the address of an HTTP or HTTPS proxy. Set it to one, as in http://HOST:PORT`);
  return { variable, origin: proxy.origin, authorization: formatLogin(new URL(address)) };
}

/** The login of an address as the value of an Authorization header, or null if it has none. */
export function formatLogin({ username, password }: URL): string | null {
  if (username === "" && password === "") return null;
  const bytes = decodePercents(`${username}:${password}`);
  return `Basic ${Buffer.from(bytes, "latin1").toString("base64")}`;
}

function isLoopback(host: string): boolean {
  if (isIP(host) === 4) return host.startsWith("127.") || host === "0.0.0.0";
  return isLocalhost(host) || host.endsWith(".localhost");
}

/** As in curl, a name also stands for its subdomains, and a range of IP addresses may be given. */
function isExcepted(exception: string, { host, port }: Target): boolean {
  if (exception === "*") return true;
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(exception) ?? [];
  if (bits !== undefined) {
    const family = isIP(host);
    if (family === 0 || family !== isIP(network) || Number(bits) > (family === 4 ? 32 : 128)) return false;
    const type = family === 4 ? "ipv4" : "ipv6";
    const range = new BlockList();
    range.addSubnet(network, Number(bits), type);
    return range.check(host, type);
  }
  const named = parseAuthority(exception.replace(/^\*?\./, ""));
  return named !== null && (named.port ?? port) === port && (host === named.host || host.endsWith(`.${named.host}`));
}
