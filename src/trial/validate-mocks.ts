// Finds the mistakes in mocks that show only once an arm's and a case's are put together.
import { listRequestPatterns } from "../checks/kinds/requests.ts";
import { isLocalProgram, splitCommand } from "../mocks/commands.ts";
import { isRouteMocked, listMockedOrigins, parseRoute } from "../mocks/routes.ts";
import { listUnknownTools } from "../mocks/tool-list.ts";
import { type Check, listLeaves } from "../model/check.ts";
import { type Mocks, mergeMocks } from "../model/mocks.ts";
import type { Trial } from "../model/trial.ts";
import { parseCommands, runsCommand } from "../shell/index.ts";
import { distinct } from "../util/lists.ts";
import type { TrialFile } from "./schema/trial.ts";
import type { Sources } from "./sources.ts";
import { takesCase } from "./vars.ts";
import type { Path } from "./yaml.ts";

export function validateMocks(file: TrialFile, { arms, cases, observe }: Trial, sources: Sources): void {
  const everywhere = new Set<string>();
  cases.forEach((one, index) => {
    const merged = arms.flatMap((arm) => {
      const mocks = takesCase(arm, one) && mergeMocks(arm.mocks, one.mocks);
      if (!mocks) return [];
      const locate = (kind: "tools" | "commands", key: string): Path => {
        const layers = [
          [file.defaults, ["defaults"]],
          [file.arms?.[arm.name], ["arms", arm.name]],
          [file.every_arm, ["every_arm"]],
          [file, []],
        ] as const;
        const [, at = ["cases", index]] = layers.find(([layer]) => layer?.mocks?.[kind]?.[key] !== undefined) ?? [];
        return [...at, "mocks", kind, key];
      };
      reportClashes(mocks, one.stubs, locate, sources);
      for (const check of one.checks) reportMockedTests(check, mocks, locate, sources);
      return mocks;
    });
    const origins = distinct(merged.flatMap((mocks) => listMockedOrigins(mocks)));
    for (const origin of origins) everywhere.add(origin);
    for (const check of one.checks) reportUnmocked(check, origins, ["cases", index, "checks"], sources);
  });
  for (const check of observe) reportUnmocked(check, [...everywhere], ["observe", check.name], sources);
}

function reportClashes(
  mocks: Mocks,
  stubs: Record<string, string>,
  locate: (kind: "tools" | "commands", key: string) => Path,
  sources: Sources,
): void {
  for (const [server, { from }] of Object.entries(mocks.servers))
    for (const { key, message } of from ? [] : listUnknownTools(mocks, server, sources))
      sources.report(locate("tools", key), message);
  for (const key of Object.keys(stubs).length > 0 ? Object.keys(mocks.commands) : []) {
    const [program = ""] = splitCommand(key) ?? [];
    const next = `Remove the stub. A mock with the key "${program}" answers all of its other commands.`;
    if (Object.hasOwn(stubs, program))
      sources.report(locate("commands", key), `"${program}" has both a stub and a mock. ${next}`);
  }
}

/** Hidden tests see the mocks too, so a mock of the command that runs them would decide the check by itself. */
function reportMockedTests(
  check: Check,
  { commands }: Mocks,
  locate: (kind: "commands", key: string) => Path,
  { report }: Sources,
): void {
  for (const [key, responses] of Object.entries(commands)) {
    if (responses.some(({ real }) => real) || responses.every(({ when }) => when)) continue;
    const [program = ""] = splitCommand(key) ?? [];
    // A test may call a mocked service on its way, so such a mock is a mistake only if the check runs nothing else.
    const isDecided = (script: string): boolean | null =>
      (isLocalProgram(program) || runsOnly(script, program)) && runsCommand(script, key);
    const isMocked = listLeaves([check]).some((leaf) => leaf.kind === "command" && isDecided(leaf.command));
    const cause = `this mock would also answer the command of the check "${check.name}", which would then test nothing`;
    if (isMocked) report(locate("commands", key), `${cause}. Remove the mock, or give the check another command.`);
  }
}

function runsOnly(script: string, program: string): boolean {
  const own = parseCommands(script).commands.filter(({ words }) => words[0] !== "cd");
  return own.every(({ words, via }) => words[0] === program && via.length === 0);
}

/** Requests to any other address are tunnelled unread or refused, so a check of them would measure nothing. */
function reportUnmocked(check: Check, origins: readonly string[], at: Path, { report }: Sources): void {
  for (const { route } of listRequestPatterns([check])) {
    const parsed = parseRoute(route);
    if (!parsed || isRouteMocked(parsed, origins)) continue;
    const cause = `the check "${check.name}" can see only requests to a mocked address, and ${parsed.origin} is not one`;
    report(at, `${cause}. Add: mocks: { http: { ${JSON.stringify(route)}: { status: 200 } } }`);
  }
}
