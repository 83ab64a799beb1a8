// Builds a run's timeline from its record and whatever is left of its evidence.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { describeBlocked, summarizeBlocked } from "../../analysis/blocked.ts";
import { listConversationNotes } from "../../analysis/conversations.ts";
import { listMockNotes } from "../../analysis/mocks.ts";
import { describeReusedRun } from "../../analysis/reuse.ts";
import { listTakers } from "../../analysis/skills.ts";
import { type Evidence, findScoredAttempt, readEvidence } from "../../attempt/evidence.ts";
import { buildWorkspaceTree } from "../../attempt/layout.ts";
import { describePaths } from "../../checks/calls/commands.ts";
import { findToolAnswer, listMockCalls, type PlacedMockCall } from "../../checks/calls/mock-calls.ts";
import { allHosts, getHost } from "../../hosts/registry.ts";
import { describeMockCall } from "../../mocks/unmatched.ts";
import { MAIN } from "../../model/event.ts";
import type { Job } from "../../model/job.ts";
import { formatRunName, type RunRecord } from "../../model/record.ts";
import { createRunFinder } from "../../results/find-run.ts";
import { attemptFolder, type Results, runFolder } from "../../results/read.ts";
import { hashTrackedTexts, joinUserTexts, prepareTrackedTexts } from "../../score/tracked-texts.ts";
import { readChange } from "../../snapshot/change.ts";
import { diffChange } from "../../snapshot/diff.ts";
import { InputStore } from "../../snapshot/inputs.ts";
import { formatQuestions } from "../../trace/conversation.ts";
import { findExposures } from "../../trace/exposure.ts";
import { type Call, findAnswerTurn, findMainTurnNumber, type Trace } from "../../trace/trace.ts";
import { InputError } from "../../util/errors.ts";
import { hashJson } from "../../util/json.ts";
import { distinct, groupByValue } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { plural } from "../../util/text.ts";
import { clipTimeline } from "./clip.ts";
import { explainChecks, shortenExplanations } from "./explain.ts";
import { describeExpected, type PlacedMark, placeMarks, type TimelineEvidence } from "./marks.ts";
import type { FileChange, Timeline, TimelineCall, TimelineReply } from "./model.ts";
import { makePairReader } from "./pairs.ts";
import { ENDINGS } from "./words.ts";

/** `run` is an id, the start of one, or `case.arm.host.N`. Long texts are clipped unless `full`. */
export function readTimeline(results: Results, run: string, { full = false }: { full?: boolean } = {}): Timeline {
  const record = createRunFinder(results, { byPrefix: true })(run.trim());
  if (typeof record === "string") throw new InputError({ place: shortPath(results.folder), message: record });
  const timeline = makeTimelineReader(results, full ? { diffs: Number.POSITIVE_INFINITY } : {})(record);
  return full ? timeline : clipTimeline(shortenExplanations(timeline));
}

/** This is more diffs than a clipped timeline shows. Comparing every file that a build left would only waste time. */
const MOST_DIFFS = 50;

interface ReaderOptions {
  /** The folder's snapshots, if they have been read already. */
  inputs?: InputStore;
  /** How many changed files of a run are compared. */
  diffs?: number;
  /** From this time on, no more evidence is read. */
  deadline?: number;
}

/** The reader never throws: whatever it cannot read becomes a note in the timeline. */
export function makeTimelineReader(results: Results, options: ReaderOptions = {}): (record: RunRecord) => Timeline {
  const { folder, manifest } = results;
  const readPairs = makePairReader(results);
  const { diffs = MOST_DIFFS, deadline = Number.POSITIVE_INFINITY } = options;
  const inputs = options.inputs ?? new InputStore(join(folder, "inputs"));
  const cases = new Map(manifest.trial.cases.map((one) => [one.id, one]));
  const withPrompt = cacheLast(hashTrackedTexts, (job) => prepareTrackedTexts(job, getHost(job.host.host), inputs));
  const watched = cacheLast(hashJson, (job) => withPrompt(job)(joinUserTexts(job)));
  const readStartTree = cacheLast(hashTrackedTexts, (job) => buildWorkspaceTree(job, getHost(job.host.host), inputs));

  return (record) => {
    const blocked = summarizeBlocked([record], manifest.trial);
    const notes = blocked ? [describeBlocked(blocked)] : [];
    notes.push(...listConversationNotes([record], manifest.trial));
    notes.push(...listMockNotes([record]));
    if (record.reused) notes.push(describeReusedRun(record.reused));
    if (record.evidence === "transcript")
      notes.push("This run was scored from the host's own transcript, since its model traffic could not be read.");
    const tried = <T>(lack: string, read: () => T): T | null => {
      try {
        return read();
      } catch {
        notes.push(lack);
        return null;
      }
    };
    const one = cases.get(record.case);
    const expectation = one?.expectation ?? null;
    const arm = manifest.trial.arms.find(({ name }) => name === record.arm);
    const host = manifest.trial.hosts.find(({ name }) => name === record.host)?.host ?? record.host;
    const cause = !existsSync(attemptFolder(folder, record.id, record.attempts))
      ? "These results hold no evidence of this run"
      : allHosts().some(({ name }) => name === host)
        ? `The evidence in ${relative(folder, runFolder(folder, record.id))} is damaged`
        : `The host "${host}" is not registered here, and only it can read the evidence`;
    const isLate = Date.now() > deadline;
    if (isLate) notes.push("The batch was interrupted, so only the record is here. `skilltrial show` has the turns.");
    const evidence = isLate
      ? null
      : tried(`${cause}, so only its record is shown.`, () => {
          const path = attemptFolder(folder, record.id, findScoredAttempt(folder, record));
          return { path, ...readEvidence(path) };
        });
    let seen: TimelineEvidence | null = null;
    let diff: FileChange[] | null = null;
    if (evidence) {
      const { trace, outcome, looks, path } = evidence;
      // After a rescore, the record answers to the trial's present skill and expectation, and not to the job's.
      const subject = one?.skill && one.skill.name !== evidence.job.subject?.name ? one.skill : evidence.job.subject;
      const job = { ...evidence.job, expectation, subject };
      const needsTexts = record.pages.length > 0 || record.skills.some(({ subagent }) => subagent);
      const list = needsTexts && tried("The stored inputs are damaged, so pages have no turn.", () => watched(job));
      const exposures = list ? findExposures(trace, list.textIndex) : [];
      const required = list ? list.required : new Set<string>();
      seen = { trace, outcome, looks, exposures, required, paths: describePaths(job) };
      diff = tried("There is no diff: the change, or the workspace that it began with, is not stored whole.", () => {
        const change = readChange(path, readStartTree(job));
        const texts = diffChange({ ...change, edits: change.edits.slice(0, diffs) }).map(({ text }) => text);
        return change.edits.map((edit, index) => ({ ...edit, text: stripHeader(texts[index] ?? "", edit.path) }));
      });
      const turns = findMainTurnNumber(trace, trace.turns.at(-1) ?? null);
      if (turns !== record.turns)
        notes.push(
          `The record counts ${plural(record.turns, "turn")} and the evidence ${turns}, so it may be damaged.`,
        );
    }
    const pairs = readPairs(record);
    const takers =
      one?.skill && record.should_trigger ? listTakers(record, one.skill.name, manifest.trial.routers) : [];
    const asked = [...(one?.checks ?? []), ...(manifest.trial.observe ?? [])];
    const explanations = tried("The stored checks are damaged, so they are not explained.", () =>
      explainChecks(record, asked),
    );
    return {
      name: formatRunName(record),
      record,
      prompt: tidy(evidence?.job.prompt ?? one?.prompt ?? "") || null,
      expected: one ? describeExpected(one, arm) : null,
      ...buildTurns(evidence, placeMarks(record, expectation, seen)),
      diff,
      stderr: (record.status === "error" && tidy(evidence?.stderr ?? "")) || null,
      notes,
      ...(takers.length > 0 && { taken_by: takers }),
      ...(pairs.length > 0 && { pairs }),
      ...(explanations?.length && { explanations }),
    };
  };
}

/** Converts a trace's turns and calls to the form in which a timeline shows them. */
function buildTurns(
  evidence: Evidence | null,
  marks: readonly PlacedMark[],
): Pick<Timeline, "marks" | "turns" | "user_ending" | "answer"> {
  const turns = evidence?.trace.turns ?? [];
  const last = evidence && findAnswerTurn(evidence.trace);
  const subagents = distinct(turns.map(({ agent }) => agent)).filter((agent) => agent !== MAIN);
  const mocked = groupByValue(evidence ? listMockCalls(evidence.trace) : [], ({ turn }) => turn);
  const listMarks = (wanted: unknown): Timeline["marks"] =>
    marks.filter(({ turn }) => turn === wanted).map(({ kind, text }) => ({ kind, text }));
  const { replies = [], ending, detail } = evidence?.trace.conversation ?? {};
  const scripted = evidence?.job.conversation?.replies.length ?? 0;
  const listReplies = (number: number): TimelineReply[] =>
    replies.flatMap(({ turn, text, via }, index) =>
      turn === number ? { text: tidy(text), via, simulated: index >= scripted } : [],
    );
  return {
    user_ending: ending
      ? [ENDINGS[ending], ending !== "failed" && detail].filter(Boolean).join(" Their reason: ")
      : null,
    marks: listMarks(null),
    turns: turns.map((turn) => ({
      subagent: turn.agent === MAIN ? null : subagents.indexOf(turn.agent) + 1,
      number: turn.number,
      dropped: turn.dropped,
      text: tidy(turn.text),
      is_answer: turn === last,
      calls: [
        ...turn.calls.map((call) => buildCall(call, evidence?.trace)),
        ...(mocked.get(turn) ?? []).flatMap(buildMockCall),
      ],
      marks: listMarks(turn),
      replies: turn.agent === MAIN ? listReplies(turn.number) : [],
    })),
    answer: last ? tidy(last.text) : null,
  };
}

function buildCall(call: Call, trace: Trace | undefined): TimelineCall {
  const { tool, action, nested, outcome, background, output } = call;
  return {
    tool,
    kind: action.kind,
    input: tidy(describeInput(call)),
    nested,
    ...(trace && findToolAnswer(call, trace) && { mocked: true }),
    outcome: background && outcome === "ok" ? "background" : (outcome ?? "unanswered"),
    output: tidy(output),
  };
}

/** Builds the line for a mocked command or request. A mocked tool's call is already among the turn's own. */
function buildMockCall({ mock }: PlacedMockCall): TimelineCall[] {
  if (mock.kind === "tool") return [];
  const ending =
    mock.status === undefined ? "the real program" : `${mock.kind === "http" ? "status" : "exit code"} ${mock.status}`;
  const answer = mock.answered ? `Answered by "${mock.mock}", with ${ending}.` : "No mock answered it.";
  const hasFailed = !mock.answered || (mock.status ?? 0) >= (mock.kind === "http" ? 400 : 1);
  const input = [describeMockCall(mock, Number.POSITIVE_INFINITY), mock.kind === "http" ? mock.body : ""].join("\n");
  return [
    {
      tool: "mock",
      kind: "other",
      input: tidy(input),
      nested: true,
      outcome: hasFailed ? "failed" : "ok",
      output: answer,
    },
  ];
}

function describeInput({ action, input }: Call): string {
  if (action.kind === "shell") return action.command;
  if (action.kind === "read") return action.path;
  if (action.kind === "skill") return action.name;
  if (action.kind === "question") return formatQuestions(action.questions);
  if (action.kind === "edit" && action.paths.length > 0) return action.paths.join(", ");
  return typeof input === "string" ? input : JSON.stringify(input ?? {});
}

const tidy = (text: string): string => text.replaceAll("\r\n", "\n").trimEnd().replace(/^\n+/, "");

/** Removes a file diff's two header lines. Each may hold the path, which may itself hold a newline. */
function stripHeader(text: string, path: string): string {
  const header = text.indexOf("\n+++ ", text.startsWith("--- /dev/null") ? 0 : path.length);
  const named = text.startsWith("\n+++ /dev/null", header) ? "/dev/null" : `b/${path}`;
  return text.slice(header + `\n+++ ${named}\n`.length, -1);
}

/** Caches the last result. A cell's runs are read one after another and share a job, so one entry is enough. */
function cacheLast<T extends object>(keyOf: (job: Job) => string, make: (job: Job) => T): (job: Job) => T {
  let last: { key: string; value?: T } | undefined;
  return (job) => {
    const key = keyOf(job);
    if (last?.key !== key) {
      // The key is stored first, so that if `make` throws, the cell's other runs are spared the same slow failure.
      last = { key };
      last.value = make(job);
    }
    if (last.value === undefined) throw new Error("The stored inputs cannot be read.");
    return last.value;
  };
}
