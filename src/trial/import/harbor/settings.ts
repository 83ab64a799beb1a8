// Reads a Harbor task's task.toml and its Compose file, and refuses the settings that need a container.
import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../../../util/errors.ts";
import { fields, isFields } from "../../../util/json.ts";
import { loadOnDemand } from "../../../util/on-demand.ts";
import { isFile, shortPath } from "../../../util/paths.ts";
import { oneOrMore, seconds } from "../../../util/schema-values.ts";
import { clip, escapeRegExp, joinSome } from "../../../util/text.ts";
import { readDataFile } from "../../data-file.ts";
import type { Suite } from "../suite.ts";
import { anything, getChild, type SourceValue } from "../values.ts";
import { refuseForContainer } from "./image.ts";

const loadToml = loadOnDemand<typeof import("smol-toml")>("smol-toml");

const ignoring = <Key extends string>(...keys: Key[]): Record<Key, typeof anything> =>
  Object.fromEntries(keys.map((key) => [key, anything])) as Record<Key, typeof anything>;
const env = z.record(z.string().regex(/^[A-Za-z_]\w*$/, "must be a variable's name"), z.string()).optional();
const network = {
  network_mode: z.enum(["public", "no-network", "allowlist"]).optional(),
  allowed_hosts: oneOrMore(z.string()).optional(),
};

/** A key that is not here is listed as not carried over. These follow Harbor 0.25. */
const TOP = z.object(
  ignoring(
    "version",
    "schema_version",
    "task",
    "metadata",
    "source",
    "steps",
    "agent",
    "verifier",
    "environment",
    "solution",
  ),
);
const AGENT = z.object({ timeout_sec: seconds.optional(), ...network });
const VERIFIER = z.object({
  timeout_sec: seconds.optional(),
  env,
  ...network,
  ...ignoring("environment", "environment_mode"),
});
const SOLUTION = z.object({ env });
const RESOURCES = ["cpus", "memory", "memory_mb", "storage", "storage_mb"] as const;
const ENVIRONMENT = z.object({
  build_timeout_sec: seconds.optional(),
  workdir: z.string().startsWith("/").optional(),
  docker_image: z.string().optional(),
  allow_internet: z.boolean().optional(),
  gpus: z.number().optional(),
  env,
  ...network,
  ...ignoring(...RESOURCES, "os", "gpu_types", "tpu", "mcp_servers", "healthcheck", "skills_dir"),
});

export interface TaskSettings {
  agent: z.infer<typeof AGENT>;
  verifier: z.infer<typeof VERIFIER>;
  environment: z.infer<typeof ENVIRONMENT>;
  solution: z.infer<typeof SOLUTION>;
  metadata: Record<string, unknown>;
  place(...keys: string[]): string;
}

/** Throws an InputError if the file has mistakes, or the task needs a container. */
export function readTaskSettings(file: string, source: string, id: string, suite: Suite): TaskSettings {
  const top = parseToml(shortPath(file), source);
  // Harbor passes over a key that it does not know, even one that looks like a misspelling.
  const read = <T extends z.ZodObject>(schema: T, key?: string): z.infer<T> => {
    const { value = {}, place } = key ? getChild(top, key) : top;
    const given = Object.entries(fields(value));
    for (const [name] of given.filter(([one]) => !Object.hasOwn(schema.shape, one)))
      suite.lose(place([name]), `the key "${clip(name, 60)}".`, id);
    const known = isFields(value)
      ? Object.fromEntries(given.filter(([one]) => Object.hasOwn(schema.shape, one)))
      : value;
    return suite.read(schema, { value: known, place }, id) ?? ({} as z.infer<T>);
  };
  const { steps, metadata } = read(TOP);
  const settings: TaskSettings = {
    agent: read(AGENT, "agent"),
    verifier: read(VERIFIER, "verifier"),
    environment: read(ENVIRONMENT, "environment"),
    solution: read(SOLUTION, "solution"),
    metadata: fields(metadata),
    place: (...keys) => top.place(keys),
  };
  suite.mistakes.throwIfAny();
  const { environment, verifier, place } = settings;
  if (steps) throw new InputError({ place: place("steps"), message: "has several steps, and a case has one task." });
  const needs = {
    gpus: environment.gpus && "it asks for a GPU",
    tpu: environment.tpu && "it asks for a TPU",
    os: /^windows$/i.test(String(environment.os)) && "it runs on Windows",
    healthcheck: environment.healthcheck && "it waits for a service to start",
    mcp_servers: [environment.mcp_servers ?? []].flat().length > 0 && "its MCP servers run in one",
  };
  for (const [key, cause] of Object.entries(needs))
    if (cause) refuseForContainer(place("environment", key), String(cause));
  if (verifier.environment || verifier.environment_mode === "separate")
    refuseForContainer(
      place("verifier", verifier.environment ? "environment" : "environment_mode"),
      "its tests run in an image of their own",
    );
  const limit = RESOURCES.find((key) => key in environment);
  if (limit)
    suite.lose(place("environment", limit), "the container's CPUs, memory and disk: a run has its usual limits.", id);
  return settings;
}

/** The parser keeps no positions, so a key's line is found by searching after its table's heading. */
function parseToml(name: string, source: string): SourceValue {
  const { parse, TomlError } = loadToml();
  const lines = source.split("\n");
  const place: SourceValue["place"] = (keys) => {
    const line = keys.reduce<number>((from, key) => {
      const names = new RegExp(String.raw`^\s*(\[+\s*)?([\w-]+\.)*"?${escapeRegExp(String(key))}"?\s*[=.\]]`);
      return Math.max(
        from,
        lines.findIndex((text, index) => index >= from && names.test(text)),
      );
    }, 0);
    return `${name}:${line + 1}`;
  };
  try {
    return { value: parse(source), place };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    throw new InputError({ place: `${name}:${error.line}`, message: `is not valid TOML: ${cause}. Mend that line.` });
  }
}

/** Harbor calls the agent's container `main`. A file that has only that one changes how it is started. */
export function checkCompose(environment: string, id: string, suite: Suite): void {
  const file = ["yaml", "yml"].map((end) => join(environment, `docker-compose.${end}`)).find(isFile);
  if (!file) return;
  const { value, place } = readDataFile(file, shortPath(file));
  const others = Object.keys(fields(fields(value).services)).filter((name) => name !== "main");
  if (others.length > 0)
    refuseForContainer(place(["services"]), `it starts the services ${clip(joinSome(others), 100)}`);
  suite.lose(place(["services", "main"]), "the Compose file, with its variables and volumes.", id);
  suite.withheld.add(file);
}
