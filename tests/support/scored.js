import { describePaths } from "../../src/checks/calls/commands.ts";
import { applyChecks } from "../../src/checks/evaluate.ts";
import { buildTree, makeFileEntry } from "../../src/snapshot/tree.ts";
import { resolveChecks, resolveObservations } from "../../src/trial/checks.ts";
import { Sources } from "../../src/trial/sources.ts";
import { END, shell, traceOf, turn } from "./traces.js";

const report = (_, message) => {
  throw new Error(message);
};
const context = { sources: new Sources("/nowhere", "/nowhere", report), report };
export const tree = (files) =>
  buildTree(Object.entries(files).map(([path, text]) => makeFileEntry(path, Buffer.from(text))));
const START = { "src/a.js": "one\ntwo\nthree\n", "README.md": "Read me.\n" };
export const sh = (command, outcome = "ok", output = "") => ({ ...shell(output, command), outcome });
export const edit = (path, outcome = "ok") => ({ action: { kind: "edit", paths: [path] }, outcome });

/**
 * Scores a made-up run. Each of `calls` has a turn of its own. `start` is its workspace by path, and `files` are what it
 * wrote, with null for a file that it deleted. Any other option replaces that field of the `CheckContext`.
 */
export function score(
  checks,
  {
    calls = [],
    files = {},
    start = START,
    answer = "Done.",
    over = true,
    observe = {},
    timedOut = false,
    ...more
  } = {},
) {
  const ending = [turn(1000), { type: "text", agent: "main", text: answer }, END];
  const trace = traceOf(
    ...calls.map((call, index) => turn(10 * (index + 1), [call].flat())),
    over && !timedOut ? ending : [],
  );
  const kindOf = (path) => (files[path] === null ? "deleted" : path in start ? "modified" : "added");
  const edits = Object.keys(files).map((path) => ({ path, change: kindOf(path) }));
  const final = Object.fromEntries(Object.entries({ ...start, ...files }).filter(([, text]) => text !== null));
  const change = () => ({ start: tree(start), final: tree(final), edits, lost: [] });
  const resolved = resolveChecks(
    checks.map((check) => [check, []]),
    context,
  );
  const opinions = resolved.flatMap((check) => check.of ?? [check]).filter(({ kind }) => kind === "judge");
  const run = {
    ...{ trace, change, looks: [], skills: [], subject: "greet", seconds: 3, usd: null, isOver: over, isWhole: true },
    places: { workspace: "/w", home: "/h", tmp: "/tmp" },
    paths: describePaths({ subject: null, skills: [] }, "/w"),
    home: () => tree({}),
    grades: new Map(opinions.map((one) => [one, { pass: one.question === "yes?", detail: "" }])),
    ...more,
  };
  return applyChecks(resolved, resolveObservations(observe, [{ checks: resolved }], context), run, timedOut);
}
export const passes = (check, run) => score([check], run).pass;
