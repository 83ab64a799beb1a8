// Turns a Harbor task's Dockerfile into the commands of a `setup`, or says what in it needs a container.

import { basename, dirname, join, posix, relative } from "node:path";
import { parseCommands } from "../../../shell/index.ts";
import { InputError } from "../../../util/errors.ts";
import { distinct } from "../../../util/lists.ts";
import { isFolder, isWithin, shortPath } from "../../../util/paths.ts";
import { clip, shellQuote } from "../../../util/text.ts";
import { isGlob, listMatchingPaths } from "../locate.ts";
import { expandArguments, type Instruction, parseDockerfile, parseJsonForm } from "./dockerfile.ts";
import { adaptScript, formatExports, installUv, PATH_VARIABLE } from "./scripts.ts";

export interface Image {
  /** Shell commands, which find the environment's files in `$context`. */
  steps: string[];
  workdir: string | null;
  variables: Record<string, string>;
  /** The variables that name the skills' folders, which only the tests and the solution find there. */
  skillVariables: Record<string, string>;
  /** The absolute paths that it fills, all of which the workspace must hold. */
  uses: { path: string; place: string }[];
  /** Where it copies the skills: each path in the container, with its source. */
  skillCopies: Map<string, string>;
  /** The hosts that it downloads from. */
  downloads: { host: string; place: string }[];
  losses: { place: string; what: string }[];
}

export function refuseForContainer(place: string, cause: string): never {
  throw new InputError({ place, message: `needs a container: ${cause}.` });
}

/** These hold only an operating system or a language, for which this machine's own can stand. */
const PLAIN_IMAGE =
  /^((docker\.io\/)?(library\/)?(ubuntu|debian|alpine|buildpack-deps|python|node|golang|rust|ruby|gcc|maven|openjdk|eclipse-temurin)|ghcr\.io\/laude-institute\/t-bench\/(python|ubuntu)[\w-]*)([:@]|$)/;
export const isPlainImage = (name: string): boolean => PLAIN_IMAGE.test(name);
const UV_IMAGE = /^ghcr\.io\/astral-sh\/uv(?::([\d.]+$)?|$)/;
const HOST_SKILLS = /\/\.[\w$-]+\/skills?(\/|$)/;
const CHANGES_SYSTEM =
  /^(user(add|mod)|adduser|groupadd|addgroup|dpkg|systemctl|service|ldconfig|locale-gen|update-\w[\w-]*|add-apt-repository|conda|mamba)$/;
/** A command may name these without the workspace having to hold them. */
const NOT_FILLED = /^\/(dev|proc|tmp|logs|s?bin|usr\/(s?bin|share)|var\/(lib|cache)\/(apt|apk|dnf|yum))(\/|$)/;
/** Every run has these already, or has its own. */
const OWN_VARIABLES = /^(DEBIAN_FRONTEND|HOME|TMPDIR|VIRTUAL_ENV|LANG|LC_ALL|PIP_BREAK_SYSTEM_PACKAGES)$/;

export function isSkillPath(path: string, { skillCopies }: Image): boolean {
  return HOST_SKILLS.test(path) || [...skillCopies.keys()].some((copy) => isWithin(path, copy));
}

/** Lists the absolute paths in a text that lie in the folders where containers keep a task's files. */
export function listMentionedPaths(text: string): string[] {
  const tops = "root|app|workspace|workdir|outputs?|inputs?|data|results?|home|opt|srv|mnt|etc|var|usr|tmp";
  const found = text.match(new RegExp(String.raw`(?<![\w./~$})\]*-])/(?:${tops})(?![\w-])(?:/[\w.@+-]+)*`, "g"));
  return distinct((found ?? []).map((path) => posix.normalize(path.replace(/\.+$/, "")).replace(/\/$/, "")));
}

/** Throws an InputError if the Dockerfile needs a container, or has a mistake. */
export function readImage(file: string, source: string): Image {
  const reader = new ImageReader(dirname(file));
  const instructions = parseDockerfile(source);
  if (!instructions.some(({ name }) => name === "FROM"))
    throw new InputError({ place: shortPath(file), message: "has no FROM line. Add one, such as FROM ubuntu:24.04." });
  for (const instruction of instructions) reader.read(instruction, `${shortPath(file)}:${instruction.line}`);
  return reader.image;
}

export function buildEmptyImage(): Image {
  return {
    steps: [],
    workdir: null,
    variables: {},
    skillVariables: {},
    uses: [],
    skillCopies: new Map(),
    downloads: [],
    losses: [],
  };
}

class ImageReader {
  readonly image = buildEmptyImage();
  readonly #context: string;
  /** The values of ARG and ENV, as later instructions see them. */
  readonly #values: Record<string, string> = { PATH: PATH_VARIABLE, HOME: "/root" };
  #hasBase = false;
  #place = "";

  constructor(context: string) {
    this.#context = context;
  }

  read(instruction: Instruction, place: string): void {
    const { name, rest } = instruction;
    const words = name === "RUN" ? [] : expandArguments(rest, this.#values);
    this.#place = place;
    if (name === "FROM") this.#readBase(words[0] ?? "");
    else if (name === "WORKDIR") this.#enter(this.#resolve(words.join(" ")));
    else if (name === "ENV" || name === "ARG") this.#readVariables(name, words);
    else if (name === "COPY" || name === "ADD") this.#readCopy(instruction, words);
    else if (name === "RUN") this.#readRun(instruction);
    else if (name === "ENTRYPOINT" && words.length > 0)
      this.#refuse(`its ENTRYPOINT starts ${clip(words.join(" "), 60)}`);
    else if (name === "USER") this.#lose("USER: everything runs as you.");
    // Harbor replaces CMD, and the others do not change the files.
    else if (!/^(CMD|ENTRYPOINT|LABEL|MAINTAINER|EXPOSE|VOLUME|SHELL|STOPSIGNAL|HEALTHCHECK|ONBUILD)$/.test(name))
      throw new InputError({
        place,
        message: `${clip(name, 40)} is no Dockerfile instruction. Mend or remove the line.`,
      });
  }

  #readBase(base: string): void {
    if (this.#hasBase) this.#refuse("it is built in several stages");
    if (!isPlainImage(base)) this.#refuse(`it starts from the image ${clip(base, 80)}`);
    this.#hasBase = true;
    this.#lose(`the image ${clip(base, 80)}: runs have this machine's programs, at their versions.`);
    if (/\bpython/.test(base))
      this.image.steps.push(
        'command -v python || { mkdir -p ~/.local/bin && ln -s "$(command -v python3)" ~/.local/bin/python; }',
      );
  }

  #enter(folder: string): void {
    this.image.workdir = folder;
    if (folder !== "/") this.image.steps.push(`mkdir -p ${shellQuote(folder)} 2>/dev/null || true`);
  }

  #readVariables(kind: string, words: readonly string[]): void {
    const [first = "", ...more] = words;
    for (const pair of kind === "ENV" && !first.includes("=") ? [`${first}=${more.join(" ")}`] : words) {
      const [, name, given] = /^([A-Za-z_]\w*)=(.*)$/s.exec(pair) ?? [];
      if (!name || given === undefined) continue;
      // Programs outside the workspace come from this machine, and those in the home are on PATH already.
      const isOwn = (folder: string): boolean => !/^\/(usr|s?bin|opt|root\/\.)|\/\.?venv\//.test(folder);
      const value = name === "PATH" ? distinct([...given.split(":").filter(isOwn), PATH_VARIABLE]).join(":") : given;
      this.#values[name] = value;
      if (OWN_VARIABLES.test(name) || value === PATH_VARIABLE) continue;
      const namesSkills = value.split(":").some((path) => isSkillPath(path, this.image));
      if (namesSkills && kind === "ENV") this.image.skillVariables[name] = value;
      if (namesSkills || /^\/(usr|opt|etc)\//.test(value)) {
        this.#lose(`the agent's variable ${name}, which names a folder of the container.`);
        continue;
      }
      this.image.steps.push(...formatExports({ [name]: value }));
      if (kind === "ENV") this.image.variables[name] = value;
    }
  }

  #readCopy({ name, flags, documents }: Instruction, words: readonly string[]): void {
    const uv = UV_IMAGE.exec(flags.from ?? "");
    if (uv) return void this.image.steps.push(installUv(uv[1]));
    if (flags.from) this.#refuse(`it copies files from the image ${clip(flags.from, 80)}`);
    if (words.length < 2)
      throw new InputError({ place: this.#place, message: `${name} needs a source and a destination.` });
    const target = this.#resolve(words.at(-1) ?? "");
    const isIntoFolder = /(^|\/)\.?$/.test(words.at(-1) ?? "") || words.length > 2;
    const makeFolder = `mkdir -p ${shellQuote(isIntoFolder ? target : dirname(target))}`;
    const [document] = documents;
    if (document)
      this.#fill(target, `${makeFolder} && printf '%s\\n' ${shellQuote(document.body)} > ${shellQuote(target)}`);
    for (const source of document ? [] : words.slice(0, -1).flatMap((word) => this.#findSources(word))) {
      const [from, to] = [`"$context"/${shellQuote(relative(this.#context, source) || ".")}`, shellQuote(target)];
      if (isWithin(source, join(this.#context, "skills")) || HOST_SKILLS.test(target))
        this.image.skillCopies.set(
          isIntoFolder && !isFolder(source) ? posix.join(target, basename(source)) : target,
          source,
        );
      else if (isFolder(source)) this.#fill(target, `mkdir -p ${to} && cp -a ${from}/. ${to}`);
      else if (name === "ADD" && /\.(tar|tgz|tar\.(gz|bz2|xz))$/.test(source))
        this.#fill(target, `mkdir -p ${to} && tar -xf ${from} --no-same-owner -C ${to}`);
      else {
        const setMode = flags.chmod ? `chmod ${shellQuote(flags.chmod)} ${from} && ` : "";
        this.#fill(target, `${setMode}${makeFolder} && cp -a ${from} ${to}`);
      }
    }
  }

  #findSources(word: string): string[] {
    if (word.includes("://")) this.#refuse(`it has Docker download ${clip(word, 80)}`);
    // As in Docker, no source lies above the environment's folder.
    const parts = posix.resolve("/", word).split("/").filter(Boolean);
    const found = listMatchingPaths(this.#context, parts);
    if (found.length > 0 || isGlob(word)) return found.filter((path) => path !== join(this.#context, "Dockerfile"));
    throw new InputError({
      place: this.#place,
      message: `${clip(word, 80)} is not in ${shortPath(this.#context)}. Check the path.`,
    });
  }

  #readRun({ rest, documents }: Instruction): void {
    const [first] = documents;
    const withDocuments = [rest, ...documents.flatMap(({ body, end }) => [body, end])].join("\n");
    const given =
      first && /^<<\S+$/.test(rest) ? first.body : (parseJsonForm(rest)?.map(shellQuote).join(" ") ?? withDocuments);
    // Packages go into the run's home, which takes the place of a virtual environment in the system's folders.
    const script = adaptScript(given)
      .replace(/python[\d.]* -m venv \/opt\/[\w.-]+/g, "true")
      .replace(/\/opt\/\.?venv\/bin\/(?=pip|python)/g, "");
    const commands = parseCommands(script).commands.map(({ words }) => words);
    const packages = commands.flatMap((words) => {
      const verb = words[0] === "true" ? words.findIndex((word) => /^(install|add)$/.test(word)) : -1;
      return verb < 0 ? [] : words.slice(verb + 1).filter((word) => !word.startsWith("-"));
    });
    if (packages.length > 0)
      this.#lose(
        `installing system packages, so this machine must have what the task uses of: ${clip(packages.join(", "), 400)}.`,
      );
    const doing = commands.filter(([program]) => program !== "true");
    if (commands.length > 0 && doing.length === 0) return;
    const isInSkills = (path: string): boolean => isSkillPath(path, this.image);
    if (doing.length > 0 && doing.every(([program]) => program === "mkdir") && !/[$*{]|\bcd\b/.test(script)) {
      const folders = doing.flatMap(([, ...words]) => words.filter((word) => !word.startsWith("-")));
      for (const folder of folders.map((word) => this.#resolve(word)))
        if (!isInSkills(folder) && !/^\/(logs|tests|solution|usr\/local\/bin)(\/|$)/.test(folder))
          this.#fill(folder, `mkdir -p ${shellQuote(folder)}`);
      return;
    }
    if (HOST_SKILLS.test(script) || listMentionedPaths(script).some(isInSkills)) {
      this.#lose("a RUN that works on the skills' folders: each skill is installed as it is.");
      return;
    }
    this.#checkRun(script, doing);
    const shell = /^#!.*python/.test(script) ? "python3" : "bash";
    this.image.steps.push(`(cd ${shellQuote(this.image.workdir ?? "/")} && ${shell} -c ${shellQuote(script)})`);
  }

  /** Records what a RUN needs besides the package registries, and refuses one that changes the system. */
  #checkRun(script: string, commands: readonly string[][]): void {
    const place = this.#place;
    const changing = commands.find(([program = ""]) => CHANGES_SYSTEM.test(program));
    if (changing) this.#refuse(`it changes the system with ${changing[0]}`);
    if (/playwright install(-deps| .*--with-deps)/.test(script))
      this.#refuse("it installs a browser's system libraries");
    if (/\b(curl|wget) [^|;&\n]*\| *(sudo +)?(env +\S+ +)?(ba)?sh\b/.test(script))
      this.#refuse("it installs a program with a downloaded script");
    for (const path of listMentionedPaths(script)) if (!NOT_FILLED.test(path)) this.image.uses.push({ path, place });
    if (/\b(curl|wget|git clone|index-url|git\+https)\b/.test(script)) {
      const known = script.replace(/\$\{?(\w+)\}?/g, (whole, name: string) => this.#values[name] ?? whole);
      for (const [, host = ""] of known.matchAll(/https?:\/\/([\w.-]+)/g)) this.image.downloads.push({ host, place });
    }
    if (/\bgit (clone|init|commit)\b/.test(script)) this.#lose("the history of a git repository that a RUN makes.");
  }

  #fill(path: string, command: string): void {
    if (!isWithin(path, "/tmp")) this.image.uses.push({ path, place: this.#place });
    this.image.steps.push(command);
  }

  #resolve(path: string): string {
    return posix.resolve(this.image.workdir ?? "/", path);
  }

  #lose(what: string): void {
    this.image.losses.push({ place: this.#place, what });
  }

  #refuse(cause: string): never {
    return refuseForContainer(this.#place, cause);
  }
}
