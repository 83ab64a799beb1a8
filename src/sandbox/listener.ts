// Opens ports inside a sandbox that has its own network, and takes the servers out of it. Connections are then accepted
// from outside, so no process or socket file that an agent could tamper with stays in the sandbox.
import { type ChildProcessWithoutNullStreams, type SpawnOptions, spawn } from "node:child_process";
import { Server } from "node:net";

/** With no address given, a server takes every address of the sandbox: 127.0.0.0/8, and ::1 if there is IPv6. */
const SCRIPT = `
const ports = process.argv.slice(1).map(Number);
const fail = (error) => {
  process._rawDebug("The sandbox could not be connected to the gateway: " + error.message);
  process.exit(1);
};
const next = (error) => {
  if (error) fail(error);
  const port = ports.shift();
  if (!port) process.exit(0);
  const server = require("node:net").createServer().on("error", fail);
  server.listen(port, () => process.send(port, server, next));
};
next();
`.replace(/\n\s*/g, "");

/**
 * Wraps `argv` so that the ports are listening before it starts. Node gets none of the command's variables, which
 * could make it load other code, and the command does not get the channel.
 */
export function listenInside(ports: readonly number[], argv: readonly string[]): string[] {
  const { LD_LIBRARY_PATH } = process.env;
  const steps = [
    `/usr/bin/env -i NODE_CHANNEL_FD=3 \${1:+"LD_LIBRARY_PATH=$1"} "$2" --v8-pool-size=1 -e "$3" ${ports.join(" ")} </dev/null`,
    "shift 3",
    "unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE",
    'exec "$@" 3>&-',
  ];
  return ["/bin/sh", "-c", steps.join(" && "), "sh", LD_LIBRARY_PATH ?? "", process.execPath, SCRIPT, ...argv];
}

/** Starts a command line that holds one from `listenInside`, and calls `onServer` with each server that it sends. */
export function spawnWithServers(
  program: string,
  args: readonly string[],
  options: SpawnOptions,
  onServer: (server: Server, port: number) => void,
): ChildProcessWithoutNullStreams {
  const child = spawn(program, args, { ...options, stdio: ["pipe", "pipe", "pipe", "ipc"] });
  child.on("message", (port, handle) => {
    if (handle instanceof Server && typeof port === "number") onServer(handle, port);
  });
  return child as ChildProcessWithoutNullStreams;
}
