// Compares what a host's reader makes of a recording with what is known to have happened in it.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { MAIN, STREAM } from "../../src/model/event.ts";
import { findEffects } from "../../src/shell/index.ts";
import { TraceBuilder } from "../../src/trace/builder.ts";
import { findExposures } from "../../src/trace/exposure.ts";
import { buildTextIndex } from "../../src/trace/text-index.ts";
import { precedes } from "../../src/trace/trace.ts";

/**
 * Declares the tests of one host's recordings. `skill` is the `{ name, text }` of the skill under test. A recording is
 * `{ name, stream, transcripts, truth, limit }`:
 * - `stream` and `transcripts` are paths.
 * - `truth` has `filesChanged` and any other keys of `factsOf`.
 * - `limit` is for one that cannot show all of its truth: `{ why, shows, outcomes }` gives the facts, and the outcomes
 *   of calls by their number from 1, that stand in its place.
 * - `lacksTranscripts` is for a stream that was recorded without the transcripts which `condense` counts on.
 */
export function testRecordings(host, skill, recordings) {
  const textIndex = buildTextIndex([{ kind: "skill", ...skill }], []);
  const facts = (lines, { truth }) => factsOf(traceOf(host, lines), textIndex, skill.name, truth.filesChanged);

  describe.each(recordings.map((recording) => [recording.name, recording]))(`${host} %s`, (_, recording) => {
    const sources = [[STREAM, recording.stream], ...(recording.transcripts ?? []).map((path) => [path, path])].map(
      ([source, path]) => linesOf(path).map((line) => [line, source]),
    );
    const lines = sources.flat();

    test(recording.limit ? `parses to what it can show: ${recording.limit.why}` : "parses to its ground truth", () => {
      const expected = { unknownLines: 0, strayResults: 0, ...expectedOf(recording) };
      const found = facts(lines, recording);
      expect(Object.fromEntries(Object.keys(expected).map((key) => [key, found[key]]))).toEqual(expected);
    });

    test("parses alike however its sources are mixed, and once it is condensed", () => {
      const { condense = (line) => line } = getHost(host);
      const condensed = lines.map(([line, source]) => [condense(line, source) ?? "", source]);
      const byTurns = sources.flatMap((one) => one.map((line, index) => ({ line, place: index / one.length })));
      const mixed = byTurns.sort((a, b) => a.place - b.place).map(({ line }) => line);
      for (const other of [sources.toReversed().flat(), mixed, ...(recording.lacksTranscripts ? [] : [condensed])]) {
        expect(facts(other, recording)).toEqual(facts(lines, recording));
      }
    });

    test("counts unknown lines, and is not put off by them", () => {
      const strange = ['{"type":"a_kind_from_the_future"}', "not JSON", "[1]", '{"type":"cut sho'];
      const noisy = lines.flatMap(([line, source], index) => [
        [strange[index % strange.length], source],
        [line, source],
      ]);
      expect(facts(noisy, recording)).toEqual({ ...facts(lines, recording), unknownLines: lines.length });
    });

    test("has null for usage once the counts are taken out", () => {
      const dropCounts = (key, value) => (/usage$|tokens$|cost/i.test(key) ? undefined : value);
      const bare = lines.map(([line, source]) => [JSON.stringify(JSON.parse(line, dropCounts)), source]);
      expect(traceOf(host, bare)).toMatchObject({ tokens: null, tokensComplete: false, cost: null });
    });

    test("claims no load and no tokens at any point that the whole does not", () => {
      const whole = facts(lines, recording);
      for (let length = 0; length < lines.length; length++) {
        const part = facts(lines.slice(0, length), recording);
        if (!whole.skillBodyReachedModel) expect(part.skillBodyReachedModel).toBe(false);
        expect(part.tokens?.input ?? 0).toBeLessThanOrEqual(whole.tokens?.input ?? 0);
      }
    });
  });
}

const linesOf = (path) => readFileSync(path, "utf8").split("\n").filter(Boolean);

function traceOf(host, lines) {
  const builder = new TraceBuilder(getHost(host).reader());
  for (const [line, source] of lines) builder.push(line, source);
  return builder.trace();
}

function expectedOf({ truth, limit }) {
  const calls = truth.calls?.map((call, index) => ({ ...call, outcome: limit?.outcomes?.[index + 1] ?? call.outcome }));
  return { ...truth, ...(calls && { calls }), ...limit?.shows };
}

/** A trace in the words of the ground truth. */
function factsOf(trace, textIndex, skill, filesChanged) {
  const load = findExposures(trace, textIndex).find(({ name, state }) => name === skill && state === "reached");
  // A recording has no looks. The files that did change are known, so the edit is the first call that wrote one.
  const changedIn = ({ calls }) =>
    filesChanged.filter((file) => calls.flatMap(writtenBy).some((path) => `/${path}`.endsWith(`/${file}`)));
  const edit = trace.turns.find((turn) => changedIn(turn).length > 0);
  const mainFirst = trace.turns.toSorted((a, b) => Number(b.agent === MAIN) - Number(a.agent === MAIN));
  return {
    calls: mainFirst.flatMap((turn) =>
      turn.calls
        .filter(({ nested }) => !nested)
        .map((call) => ({
          agent: turn.agent === MAIN ? "main" : "child",
          response: turn.number,
          name: call.tool,
          input: call.input,
          outcome: outcomeOf(call, turn),
        })),
    ),
    replies: trace.turns.length,
    skillBodyReachedModel: load !== undefined,
    skillSeenBeforeFirstEdit: edit ? load !== undefined && precedes(load.turn, edit) : null,
    /** Such as "main 1", "child 2" or "prompt". */
    loadedIn: load ? (load.turn ? `${load.subagent ? "child" : "main"} ${load.turn.number}` : "prompt") : null,
    filesChanged: filesChanged.filter((file) => trace.turns.flatMap(changedIn).includes(file)),
    /** Calls that ran, in a turn that never ended: whatever they showed the model would go unseen. */
    unfinishedTurns: trace.turns.filter(({ endedAt, calls }) => endedAt === null && calls.length > 0).length,
    tokens: trace.tokens,
    tokensComplete: trace.tokensComplete,
    /** "ok", the kind of the fault, or null if the host never said that it was done. */
    end: trace.end && (trace.end.fault?.kind ?? "ok"),
    /** What is known before the host gives up. */
    firstNotice: trace.notices[0]?.kind ?? null,
    unknownLines: trace.unknownLines,
    strayResults: trace.strayResults,
  };
}

function writtenBy({ action, outcome }) {
  if (outcome !== "ok") return [];
  return action.kind === "edit" ? action.paths : action.kind === "shell" ? findEffects(action.command).writes : [];
}

/** The ground truth gives a script that ran to its end the outcome of what it called. */
function outcomeOf({ action, outcome }, turn) {
  const worse = action.kind === "script" && turn.calls.find((call) => call.nested && call.outcome !== "ok");
  return outcome === "ok" && worse ? worse.outcome : outcome;
}
