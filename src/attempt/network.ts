// Closes a run's network and connects it to the gateway, through which it reaches its model and what its trial lists.
import { type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { SessionSpec, Watcher } from "../gateway/session-spec.ts";
import type { MockServer } from "../mocks/server.ts";
import { listBusyPorts } from "../sandbox/busy-ports.ts";
import { spawnWithServers } from "../sandbox/listener.ts";
import type { ClosedNetwork } from "../sandbox/policy.ts";
import { distinct } from "../util/lists.ts";
import type { Machine } from "./machine.ts";
import { coversEntry, listLoopbackPorts, OPEN, PACKAGES, toEntry } from "./network-list.ts";
import { type NetworkSettings, prepareNetworkSettings } from "./network-settings.ts";
import { PUBLIC_REGISTRIES } from "./registries.ts";
import type { RunDirs } from "./run-dirs.ts";

export interface ModelAccess extends Pick<SessionSpec, "keys" | "standIn" | "paths" | "denied"> {
  origins: string[];
  /** The origins that the host calls by itself. A refusal of one is not reported, since no trial should allow it. */
  unreported?: readonly string[];
  /** The addresses that the host calls once as it starts. The agent may need them too, so a second refusal is reported. */
  calledOnce?: readonly string[];
  /** The variables, besides NODE_EXTRA_CA_CERTS, by which the host is told of a CA. */
  caVariables: string[];
  /** Whether the host reaches its model by TLS through the proxy, and so must trust the gateway's CA. */
  needsCa: boolean;
  watcher: Omit<Watcher, "onBlocked">;
}

export interface NetworkRequest {
  /** `sandbox.network`, as the trial wrote it. */
  entries: readonly string[];
  /** The addresses of an arm's MCP servers, which are allowed by being named. */
  urls?: readonly string[];
  model?: ModelAccess;
  mocks?: MockServer | undefined;
}

export interface RunNetwork extends NetworkSettings {
  /** The entries that would allow what has been refused so far. Undefined if the network is open or unconfined. */
  readonly blocked: string[] | undefined;
  /** When each of those was first refused, in milliseconds since the epoch. */
  readonly blockedAt: number[];
  /** What the sandbox must enforce, or null if the run shares the machine's network. */
  closed: ClosedNetwork | null;
  /** Gives the plain-HTTP address at which the run reaches a model's `address` through the gateway, with no proxy. */
  toBaseUrl(address: string): string;
  /** Starts a command line whose policy has `closed`, and connects it to the gateway. */
  spawn(program: string, args: readonly string[], options: SpawnOptionsWithoutStdio): ChildProcessWithoutNullStreams;
  close(): void;
}

/** The gateway's port on a run's own loopback. It is below the range from which the system picks ports. */
const GATEWAY_PORT = 23817;
const MOST_BLOCKED = 50;
const TOOLS_CA_VARIABLES = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO"];

const MOCKS_CA_VARIABLES = ["AWS_CA_BUNDLE", "DENO_CERT", "HTTPLIB2_CA_CERTS"];

const NO_MODEL: Omit<Watcher, "onBlocked"> = { onRequest: () => null, onBadRequest() {}, onUntrusted() {} };

export async function openNetwork(
  { entries, urls = [], model, mocks }: NetworkRequest,
  dirs: RunDirs,
  machine: Machine,
): Promise<RunNetwork> {
  const isOpen = machine.sandbox === null || entries.includes(OPEN);
  const isShared = isOpen || !machine.sandbox?.hasOwnLoopback;
  const mirrors = isOpen || entries.includes(PACKAGES) ? machine.getMirrors() : null;
  const listed = entries.filter((entry) => entry !== OPEN && entry !== PACKAGES);
  const allow = isOpen ? ["*"] : [...listed, ...(mirrors ? PUBLIC_REGISTRIES : [])];
  const trusted = distinct([...urls, ...(mirrors?.urls ?? [])].map(toEntry));
  const gateway = await machine.getGateway();
  // TLS is ended for a model's address even if the trial lists it, so the agent's own tools must then trust the CA too.
  const isListed = (origin: string): boolean =>
    isOpen || listed.some((entry) => coversEntry(entry, toEntry(origin) ?? ""));
  const isForTools = [...(model?.origins.filter(isListed) ?? []), ...(mocks?.origins ?? [])].some((origin) =>
    origin.startsWith("https:"),
  );
  const variables = [
    ...(model?.caVariables ?? []),
    ...(isForTools ? TOOLS_CA_VARIABLES : []),
    ...(mocks?.origins.length ? MOCKS_CA_VARIABLES : []),
  ];
  const ca = model?.needsCa || isForTools ? { certificate: await gateway.getCaCertificate(), variables } : null;

  const blocked = new Map<string, number>();
  const unreported = (model?.unreported ?? []).map((origin) => origin.replace(/^\w+:\/\//, ""));
  const awaited = new Set(model?.calledOnce);
  const session = gateway.openSession({
    ...{ models: model?.origins ?? [], keys: model?.keys ?? [], standIn: model?.standIn ?? null },
    ...{ paths: model?.paths, denied: model?.denied, allow, trusted, isShared, mocks },
    watcher: {
      ...(model?.watcher ?? NO_MODEL),
      onBlocked(address) {
        const isHostsOwn = awaited.delete(address) || unreported.some((entry) => coversEntry(entry, address));
        if (!isHostsOwn && !blocked.has(address) && blocked.size < MOST_BLOCKED) blocked.set(address, Date.now());
      },
    },
  });
  const servers = new Servers();
  const close = (): void => {
    servers.close();
    session.close();
  };

  try {
    const local = distinct([...listed, ...trusted].flatMap(listLoopbackPorts));
    const forwarded = distinct([...local, ...distinct((model?.origins ?? []).map(toEntry)).flatMap(listLoopbackPorts)]);
    const port = isShared ? await servers.listen((socket) => session.accept(socket)) : chooseGatewayPort(forwarded);
    const origin = `http://127.0.0.1:${port}`;
    const proxy = new URL(origin);
    if (session.token) Object.assign(proxy, { username: "run", password: session.token });
    const closedPorts = isShared && !isOpen ? await listBusyPorts(port) : [];
    const reachesOthers = allow.length + trusted.length > 0;
    const mocked = mocks && { mocks: mocks.mocks, address: origin + session.mocksPath };
    const serveExit = (server: Server, exit: number): void =>
      servers.add(server, (socket) => (exit === port ? session.accept(socket) : session.acceptForward(socket, exit)));
    return {
      ...prepareNetworkSettings({ proxy, reachesOthers, mirrors, ca, mocked }, dirs, machine),
      get blocked() {
        return isOpen ? undefined : [...blocked.keys()];
      },
      get blockedAt() {
        return [...blocked.values()];
      },
      closed: isOpen
        ? null
        : {
            exits: [port, ...forwarded],
            closedPorts: closedPorts.filter((busy) => busy !== port && !local.includes(busy)),
          },
      toBaseUrl: (address) => origin + session.buildBasePath(address),
      spawn: (program, args, options) =>
        isShared ? spawn(program, args, options) : spawnWithServers(program, args, options, serveExit),
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}

function chooseGatewayPort(taken: readonly number[]): number {
  let port = GATEWAY_PORT;
  while (taken.includes(port)) port++;
  return port;
}

/** The servers on which a run's connections arrive. */
class Servers {
  readonly #servers: Server[] = [];
  #isClosed = false;

  /** Listens on a free port of the machine's loopback, and returns that port. */
  async listen(accept: (socket: Socket) => void): Promise<number> {
    const server = createServer().listen(0, "127.0.0.1");
    this.add(server, accept);
    await once(server, "listening");
    return (server.address() as AddressInfo).port;
  }

  add(server: Server, accept: (socket: Socket) => void): void {
    this.#servers.push(server);
    // A connection that cannot be accepted fails in the run, and the server goes on.
    server.on("error", () => {});
    server.on("connection", accept);
    // A run that is ended as it starts may send its servers afterwards.
    if (this.#isClosed) this.close();
  }

  close(): void {
    this.#isClosed = true;
    for (const server of this.#servers.splice(0)) server.close();
  }
}
