// Verifies that the parts of an arm other than its listed skills reach the agent: instructions, ambient skills, hooks,
// MCP servers, stubs, mocks and variables.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildAmbientText } from "../../attempt/launch.ts";
import { STUBS_FOLDER } from "../../attempt/layout.ts";
import type { Job, Places } from "../../model/job.ts";
import type { McpServer } from "../../model/mocks.ts";
import type { Hook } from "../../model/trial.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import type { ModelRequest } from "../../stand-in/server.ts";
import { reduceToLetters } from "../../trace/fingerprint.ts";
import { fields, list, mapValues, parseJson, text } from "../../util/json.ts";
import { clip } from "../../util/text.ts";
import { buildMockProbe, isToolOffered } from "./mocks.ts";

const HOME_MARK = "/\0";

interface ArmProbe {
  /** The job, with its hooks and servers wrapped so that they leave notes in the run's temporary folder. */
  job: Job;
  /** A shell command for the agent to run, whose output shows the stubs and variables. */
  command: string;
  /** Reads what the hooks and servers noted, while the run's folders still exist. */
  collect(places: Places): void;
  listFaults(requests: readonly ModelRequest[]): string[];
}

export function buildArmProbe(job: Job, inputs: Inputs): ArmProbe {
  const servers = Object.entries(job.mcp);
  const stubs = Object.keys(job.stubs);
  const variables = Object.keys(job.env).filter((name) => !/KEY|TOKEN|SECRET/i.test(name));
  const notes = new Map<string, string>();
  const noteNames = [
    ...job.hooks.flatMap((_, index) => [`hook-${index}`, `hook-${index}.err`]),
    ...servers.map(([name]) => `mcp-${name}`),
  ];
  const mockProbe = buildMockProbe(job.mocks, inputs);
  const commands = [
    ...mockProbe.commands,
    ...stubs.map((name) => `command -v ${name}`),
    ...variables.map((name) => `echo "${name} is \${${name}+set}"`),
  ];
  return {
    job: { ...job, hooks: job.hooks.map(wrapHook), mcp: mapValues(job.mcp, wrapServer) },
    command: [...commands, "true"].join("; "),
    collect({ tmp }) {
      for (const name of noteNames)
        if (existsSync(join(tmp, name))) notes.set(name, readFileSync(join(tmp, name), "utf8"));
    },
    listFaults(requests) {
      const shown = requests
        .map((request) => `${request.text}\f${request.tools.join(" ")}\f${JSON.stringify(request.body)}`)
        .join("\f");
      const first = reduceToLetters(requests[0]?.text ?? "");
      const hasInstructions = job.instructions === null || first.includes(reduceToLetters(job.instructions));
      // The home's path differs from one sandbox to another, so only the text around it is compared.
      const ambient = buildAmbientText(job, HOME_MARK, inputs).split(HOME_MARK);
      return [
        ambient.every((part) => first.includes(reduceToLetters(part)))
          ? null
          : "the arm's ambient skills are not whole in the model's first request. Shorten them.",
        hasInstructions
          ? null
          : "the arm's instructions are not whole in the model's first request. Shorten them, or the workspace's instruction file.",
        ...job.hooks.map((hook, index) =>
          findHookFault(hook, notes.get(`hook-${index}`), notes.get(`hook-${index}.err`) ?? ""),
        ),
        ...servers.map(([name, server]) => findServerFault(name, server, notes.get(`mcp-${name}`) ?? "", shown)),
        ...stubs.map((name) =>
          shown.includes(`${STUBS_FOLDER}/${name}`)
            ? null
            : `the stub "${name}" is not first on the agent's PATH, so the real command would run.`,
        ),
        ...mockProbe.listFaults(shown),
        ...variables.map((name) =>
          shown.includes(`${name} is set`) ? null : `the variable ${name} does not reach the agent's shell.`,
        ),
      ].filter((fault) => fault !== null);
    },
  };
}

/** Wraps a hook to run for every tool and note its exit code. Its decision is dropped, since to block is no fault. */
function wrapHook(hook: Hook, index: number): Hook {
  const note = `{run-tmp}/hook-${index}`;
  return { ...hook, matcher: "", command: `(\n${hook.command}\n) >/dev/null 2>${note}.err; echo $? >>${note}` };
}

function findHookFault({ event, command }: Hook, codes: string | undefined, stderr: string): string | null {
  const hook = `the ${event} hook \`${clip(command.replace(/\{scripts\}\/\w+\//g, ""), 60)}\``;
  if (codes === undefined) return `${hook} did not run.`;
  // Exit code 2 means "block", but a shell or Python that cannot open its script exits with 2 as well.
  const isMissing = /(can't|cannot) open|No such file/i.test(stderr);
  const ran = codes.split("\n").some((code) => code === "0" || (code === "2" && !isMissing));
  // A hook whose last command is a false test exits with 1 and prints nothing. That is no fault.
  if (ran || (codes.startsWith("1\n") && stderr.trim() === "")) return null;
  return `${hook} failed with exit code ${codes.split("\n")[0]}: ${clip(stderr, 300)} A run sees the scripts that a command names, and what "sandbox" opens.`;
}

/** Wraps a server so that its output is copied to a file, from which we learn its tools. */
function wrapServer(server: McpServer, name: string): McpServer {
  if ("url" in server) return server;
  const script = 'out=$1; shift; "$@" | tee "$out"';
  return {
    ...server,
    command: "/bin/sh",
    args: ["-c", script, "sh", `{run-tmp}/mcp-${name}`, server.command, ...server.args],
  };
}

function findServerFault(name: string, server: McpServer, output: string, shown: string): string | null {
  // A server with a URL is not verified: the preflight contacts nothing beyond loopback, and cannot listen in on HTTP.
  if ("url" in server) return null;
  const tools = output
    .split("\n")
    .flatMap((line) => list(fields(fields(parseJson(line)).result).tools).map((tool) => text(fields(tool).name)));
  if (tools.length === 0)
    return `the MCP server "${name}" did not start, or has no tools. Try its command by hand. A run sees the scripts that it names, and what "sandbox" opens.`;
  const missing = tools.find((tool) => !isToolOffered(name, tool, shown));
  return missing ? `the tool "${missing}" of the MCP server "${name}" is not offered to the model.` : null;
}
