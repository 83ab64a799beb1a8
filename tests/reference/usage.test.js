import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readUsage } from "../../src/features/usage/index.ts";
import { folder } from "../support/folders.js";
import { reference } from "./data.js";

const json = (...path) => JSON.parse(readFileSync(reference(...path), "utf8"));
const usageOf = (...paths) => readUsage(paths, { env: { HOME: folder() } });

test.each(json("data/real-traces/expected.json"))("$file gives its labelled skills and tokens", (label) => {
  const file = reference("data/real-traces", label.file);
  const { transcripts, problems } = usageOf(file);
  const { input_including_cache: input, cache_read: cached, output } = label.usage;
  const host = label.format.split("-")[0];
  expect(transcripts).toEqual([
    { file, host, skills: Object.keys(label.skills_loaded), usage: { input, cached, output } },
  ]);
  expect(problems).toEqual([]);
});

const recorded = Object.entries(json("hosts/claude-codex/traces/index.json").hosts).flatMap(([host, { scenarios }]) =>
  Object.entries(scenarios).map(([name, scenario]) => ({ host, name, ...scenario })),
);

// Claude Code's stream has no sign of a skill that the prompt named.
test.each(recorded.filter(({ host, name }) => `${host} ${name}` !== "claude-code explicit"))(
  "$host $name is one session, with a load only if the body reached the model",
  ({ host, name, stream, skillBodyReachedModel }) => {
    const all = usageOf(reference("hosts/claude-codex/traces", host)).transcripts;
    const files = all.map(({ file }) => file).filter((file) => file.split("/").at(-1).split(".")[0] === name);
    expect(files).toContain(reference("hosts/claude-codex/traces", stream));
    const { sessions, skills, problems } = usageOf(...files);
    expect({ sessions, problems }).toEqual({ sessions: 1, problems: [] });
    // Without a copy of the skill, a read counts though a script kept its output from the model.
    const isRead = skillBodyReachedModel || `${host} ${name}` === "codex shell-read-write";
    expect(skills.some((skill) => skill.name === "greet" && skill.sessions === 1)).toBe(isRead);
  },
);

const isLoad = ({ tool, args, outcome }) =>
  outcome === "ok" && (/skill/.test(tool) || JSON.stringify(args).includes("/greet/SKILL.md"));

test.each(json("hosts/other-hosts/traces/index.json").traces)("$file shows the loads that were made", (trace) => {
  const { transcripts, problems } = usageOf(reference("hosts/other-hosts/traces", trace.file));
  expect(problems).toEqual([]);
  // OpenCode's and Gemini CLI's streams leave out what a sub-agent does.
  const shown = [...trace.calls, ...((/grok|copilot/.test(trace.host) && trace.childCalls) || [])];
  const skills = shown.some(isLoad) ? ["greet"] : [];
  expect(transcripts).toMatchObject([{ host: trace.host.split("-")[0], skills }]);
});
