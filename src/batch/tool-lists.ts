// Asks the real MCP servers that mocks name in `from` for their tools: once, in the sandbox. The lists are cached.

import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SCRIPTS_FOLDER } from "../attempt/layout.ts";
import { readProgram } from "../attempt/mock-clients.ts";
import { describeBlocked, PACKAGES } from "../attempt/network-list.ts";
import { resolveArm } from "../attempt/resolve-arm.ts";
import { makeEmptyRunDirs, writeHomeFiles } from "../attempt/run-dirs.ts";
import { runShell } from "../attempt/shell.ts";
import { CacheEntry } from "../attempt/user.ts";
import { listUnknownTools, toToolListTree } from "../mocks/tool-list.ts";
import { buildEmptyJob, listJobVariables } from "../model/job.ts";
import { createTextScrubber } from "../results/scrub.ts";
import { tryLstat } from "../snapshot/folder.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { buildTree, moveUnder, writeTree } from "../snapshot/tree.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { listRealServers, type RealServer } from "../trial/tool-lists.ts";
import { BlockedError, InputError } from "../util/errors.ts";
import { list, parseJson } from "../util/json.ts";
import { LIMITS } from "../util/limits.ts";
import { distinct } from "../util/lists.ts";
import { shortPath } from "../util/paths.ts";
import { shellJoin } from "../util/text.ts";
import { type PreparedInputs, quoteLastLines, type SetupContext } from "./setup.ts";

const TIMEOUT_SECONDS = 300;
const TAIL_LINES = 12;

/** A list that the store holds is kept, so that all the runs of a results folder are offered the same tools. */
export async function prepareToolLists(
  cells: readonly Cell[],
  store: PreparedInputs,
  context: SetupContext,
): Promise<void> {
  const servers = listRealServers(context.plan.trial, cells);
  for (const server of servers.filter(({ input }) => !store.find(input))) {
    const cache = new CacheEntry(context.machine.user, "tool-lists", server.input);
    let tools = list(cache.read().tools);
    if (tools.length === 0) {
      tools = await askServer(server, context);
      cache.write({ tools });
    }
    store.put(toToolListTree(tools), server.input);
  }
  refuseUnknownTools(servers, cells, context.machine.inputs, context.plan);
}

function refuseUnknownTools(servers: readonly RealServer[], cells: readonly Cell[], inputs: Inputs, plan: Plan): void {
  const messages = servers.flatMap(({ name, input }) =>
    cells.flatMap(({ job: { mocks } }) =>
      mocks?.servers[name]?.input === input ? listUnknownTools(mocks, name, inputs) : [],
    ),
  );
  const place = (key: string): string => plan.sources.mockPlaces.get(key) ?? shortPath(plan.file ?? "the trial");
  const problems = new Map(messages.map(({ key, message }) => [key, { place: place(key), message }]));
  if (problems.size > 0) throw new InputError(...problems.values());
}

async function askServer(real: RealServer, { plan, machine, signal, note }: SetupContext): Promise<readonly unknown[]> {
  const { name, scripts } = real;
  note(`asking the MCP server ${name} for its tools, once. None of them is called.`);
  const folder = machine.scratch.newFolder();
  try {
    const dirs = await makeEmptyRunDirs(folder, buildTree([]), plan.trial, machine);
    mkdirSync(dirs.real.workspace);
    const entries = scripts.flatMap((hash) => moveUnder(`${SCRIPTS_FOLDER}/${hash}`, plan.sources.get(hash)));
    writeTree(buildTree(entries), dirs.real.home);
    const job = { ...buildEmptyJob(name), mcp: { real: real.server }, script: null };
    const { mcp, secrets } = resolveArm(job, dirs.seen, machine.path, machine.user);
    const files = { "list-tools.mjs": readProgram("list-tools"), "server.json": JSON.stringify(mcp.real) };
    writeHomeFiles(dirs, files);
    const paths = [...Object.keys(files), "tools.json"].map((file) => join(dirs.seen.home, file));
    const command = shellJoin([process.execPath, ...paths]);
    const urls = Object.values(mcp).flatMap((server) => ("url" in server ? server.url : []));
    const listed = plan.trial.sandbox.network ?? [];
    const sandbox = { ...plan.trial.sandbox, network: distinct([urls.length > 0 ? null : PACKAGES, ...listed]) };
    const result = await runShell({ command, sandbox, urls, timeout: TIMEOUT_SECONDS, signal }, dirs, machine);
    signal?.throwIfAborted();

    const output = join(dirs.real.home, "tools.json");
    const stats = tryLstat(output);
    const isWritten = result.code === 0 && stats?.isFile() && stats.size <= LIMITS.lineBytes;
    const tools = isWritten ? list(parseJson(createTextScrubber(secrets)(readFileSync(output, "utf8")))) : [];
    if (tools.length > 0) return tools;
    const what = result.ending === "timeout" ? `did not answer in ${TIMEOUT_SECONDS} s` : "listed no tools";
    // A server that refuses a login may repeat it, whatever its variable is called.
    const scrub = createTextScrubber([...secrets, ...listJobVariables(job).map((one) => machine.user.env[one] ?? "")]);

    throw new BlockedError(
      [
        `The MCP server ${name}, which a mock names in "from", ${what}. Nothing was spent.`,
        ...quoteLastLines(scrub(result.output), TAIL_LINES),
        ...(result.blocked.length > 0 ? [describeBlocked(result.blocked, listed)] : []),
        'It is asked in the sandbox, with an empty home and only the "env" or "headers" that "from" gives. Mend those, or save its tools/list result and write "from: tools.json".',
      ].join("\n"),
    );
  } finally {
    machine.scratch.discard(folder);
  }
}
