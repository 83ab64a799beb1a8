// `skill launch`: syncs a role's home, gives the host the role's ambient skills, and runs it there.
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { createUser, getRoleHomesFolder } from "../../../attempt/user.ts";
import type { Host, User } from "../../../hosts/host.ts";
import { allHosts } from "../../../hosts/registry.ts";
import type { Ambient, AmbientSpec } from "../../../hosts/role.ts";
import { type Library, openLibrary } from "../../../library/library.ts";
import { isUrl } from "../../../library/source.ts";
import { findProgram } from "../../../sandbox/toolchains.ts";
import type { Vars } from "../../../skill/ambient.ts";
import { removeFolder } from "../../../snapshot/tree.ts";
import { InputError } from "../../../util/errors.ts";
import { fields, hashJson, mapValues, parseJson, text } from "../../../util/json.ts";
import { distinct } from "../../../util/lists.ts";
import { expandHome, findCheckout, isWithin, listEntries, realPath } from "../../../util/paths.ts";
import { selectAmbientSkills, writeAmbient } from "../ambient.ts";
import { holdHome } from "../sync/locks.ts";
import { syncSkills } from "../sync/sync.ts";
import { type LaunchEnd, runInPlace } from "./command.ts";
import { installHostFiles, makeHomeVariables, mirrorHome } from "./home.ts";

export interface LaunchOptions {
  /** A folder or a git URL. */
  library: string;
  /** No role means all skills. */
  role?: string;
  /** The program, by name or path, and its arguments. */
  command: readonly string[];
  /** Default: one for this library and role, under the user's data folder. */
  home?: string;
  vars?: Vars;
  /** Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** What the user should be told. All of it comes before the program starts. */
  onNote?(note: string): void;
}

const PROMPT_FILE = "prompt.md";
const PROMPT_VARIABLE = "SKILLTRIAL_PROMPT_FILE";
/** This variable holds, as JSON, the earlier values of the variables that carry the prompt. */
const EARLIER = "SKILLTRIAL_EARLIER_ENV";

/** Runs a host as a role, on this process's own streams, and gives how it ended. */
export async function launchHost(options: LaunchOptions): Promise<LaunchEnd> {
  const { role, command, vars = {}, onNote = () => {} } = options;
  const user = createUser(withoutPrompt(options.env ?? process.env));
  const [name = "", ...args] = command;
  const { program, host } = identifyProgram(name, user);
  const library = openLibrary(options.library, user);
  const stored = selectAmbientSkills(library, role, vars);
  const home = realPath(options.home ? expandHome(options.home, user.home) : chooseRoleHome(library, role, user));
  const isOwn = home === realPath(user.home);
  mkdirSync(home, { recursive: true, mode: 0o700 });

  const release = holdHome(home);
  const afterwards: (() => void)[] = [release];
  try {
    const synced = await syncSkills({ library, role, home, env: user.env, hold: release });
    const env: NodeJS.ProcessEnv = {
      ...user.env,
      SKILLTRIAL_LIBRARY: isUrl(options.library) ? options.library : library.location,
      SKILLTRIAL_ROLE: role,
    };
    if (!isOwn) {
      const setUps = allHosts().flatMap((one) => (one.roleHome ? [{ one, ...one.roleHome(user, args) }] : []));
      mirrorHome(
        home,
        user,
        setUps.flatMap(({ apart }) => apart),
      );
      Object.assign(env, makeHomeVariables(home, user));
      // A program that we do not know may start any host.
      for (const setUp of setUps.filter(({ one }) => !host || one === host)) {
        afterwards.push(installHostFiles(home, user, setUp));
        Object.assign(env, setUp.env, host && setUp.lent);
      }
    }

    let supplied: Ambient = { args };
    if (stored.length > 0) {
      const folder = realPath(mkdtempSync(join(user.env.TMPDIR || tmpdir(), "skilltrial-launch-")));
      afterwards.push(() => removeFolder(folder));
      const { prompt } = writeAmbient(stored, vars, folder);
      supplied = supplyPrompt(host, name, { ...createUser(env), text: prompt, folder, args, cwd: process.cwd() });
    }
    const notes = [...synced.notes, ...library.notes, supplied.warning, isOwn ? null : warnOfOwnSkills(user)];
    for (const note of distinct(notes)) onNote(note);
    return await runInPlace(program, supplied.args, { ...env, ...supplied.env });
  } finally {
    for (const step of afterwards) step();
  }
}

/** Finds the program, and which host it is: by its name, or because it is the same file as that host's program. */
function identifyProgram(name: string, { env }: User): { program: string; host?: Host } {
  const program = findProgram(name.includes("/") ? resolve(name) : name, env);
  const names = [name, ...(program ? [realPath(program)] : [])].map((path) =>
    basename(path).replace(/\.(exe|[cm]?js)$/, ""),
  );
  const isProgram = (one: Host): boolean => {
    const found = findProgram(one.program, env);
    return program !== null && found !== null && realPath(found) === realPath(program);
  };
  const host = allHosts().find((one) => names.includes(one.program)) ?? allHosts().find(isProgram);
  if (program) return { program, host };
  const next = host && !name.includes("/") ? `Install it with: ${host.install}` : "Check its name, or give its path.";
  throw new InputError({ place: name || "the command", message: `is not a program that can be run. ${next}` });
}

function chooseRoleHome({ location }: Library, role: string | undefined, user: User): string {
  const title = basename(location, ".git")
    .replace(/[^\w-]+/g, "-")
    .slice(0, 40);
  // No role's name begins with an underscore.
  return join(getRoleHomesFolder(user), `${title}-${hashJson(location).slice(0, 8)}`, role || "_all");
}

function supplyPrompt(host: Host | undefined, name: string, spec: AmbientSpec): Ambient {
  const supplied = host?.ambient?.(spec) ?? {
    args: [...spec.args],
    warning: `${name} is no host that skilltrial can give a prompt to. It must read the ambient skills from $${PROMPT_VARIABLE}.`,
  };
  for (const [path, content] of Object.entries({ [PROMPT_FILE]: spec.text, ...supplied.files }))
    writeFileSync(join(spec.folder, path), content);
  const env = { ...supplied.env, [PROMPT_VARIABLE]: join(spec.folder, PROMPT_FILE) };
  const earlier = mapValues(env, (_, variable) => spec.env[variable] ?? null);
  return { ...supplied, env: { ...env, [EARLIER]: JSON.stringify(earlier) } };
}

/** An agent may launch another, which must not get the first one's prompt. */
function withoutPrompt({ [EARLIER]: earlier = "", ...env }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...env, ...mapValues(fields(parseJson(earlier)), (value) => text(value) || undefined) };
}

/**
 * Warns if the user's own skills could pass for the project's. Hosts look for those up to the repository's root, and
 * outside a repository in every folder above.
 */
function warnOfOwnSkills({ home }: User): string | null {
  const [cwd, own] = [process.cwd(), realPath(home)];
  const isExposed = isWithin(cwd, own) && isWithin(own, findCheckout(cwd) ?? own);
  const hasSkills = allHosts().some(({ skills }) =>
    listEntries(join(own, skills.folder)).some(({ name }) => name[0] !== "."),
  );
  return isExposed && hasSkills
    ? "This folder is in your home and is no git repository, so a host may take your own skills for the project's. To prevent that, run `git init` here."
    : null;
}
