// Lists the ports on which something listens on a Mac, where a run shares the machine's loopback.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { BlockedError, errorMessage } from "../util/errors.ts";
import { distinct } from "../util/lists.ts";

/** `known` is a port that is listening. A list that lacks it is not whole, and so cannot be relied on. */
export async function listBusyPorts(known: number): Promise<number[]> {
  const refuse = (cause: string): BlockedError =>
    new BlockedError(
      `This machine's local services cannot be closed to runs: ${cause}\n` +
        'To run with an open network instead, add "sandbox: { network: open }" to the trial.',
    );
  const options = { timeout: 20_000, maxBuffer: 64 * 1024 * 1024 };
  const { stdout } = await promisify(execFile)("/usr/sbin/netstat", ["-an", "-p", "tcp"], options).catch((error) => {
    throw refuse(errorMessage(error).trim());
  });
  const ports = parseListeningPorts(stdout);
  if (!ports.includes(known)) throw refuse("netstat does not list the ports that are listening.");
  return ports;
}

/** Reads lines such as `tcp4  0  0  127.0.0.1.5432  *.*  LISTEN`. */
export function parseListeningPorts(netstat: string): number[] {
  const lines = netstat.matchAll(/^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN\b/gm);
  return distinct([...lines].map(([, port]) => Number(port)));
}
